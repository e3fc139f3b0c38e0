// The Chromium on the PATH, driven by Playwright.

import { createHash, X509Certificate } from "node:crypto";
import { existsSync, readFileSync } from "node:fs";
import { delimiter, join } from "node:path";

import { chromium } from "playwright-core";

const TIMEOUT_MS = 20_000;
const QUIET_FLAGS = [
  "--disable-background-networking",
  "--disable-component-update",
  "--disable-gpu",
  "--disable-quic",
  "--disable-sync",
  "--no-first-run",
];

function findChromium() {
  const candidates = process.env.PATH.split(delimiter).map((folder) => join(folder, "chromium"));
  const found = candidates.find((path) => existsSync(path));
  if (!found) {
    throw new Error("chromium is not on the PATH");
  }
  return found;
}

function keyHash(certificateFile) {
  const { publicKey } = new X509Certificate(readFileSync(certificateFile));
  return createHash("sha256")
    .update(publicKey.export({ type: "spki", format: "der" }))
    .digest("base64");
}

/** Starts a browser. `trust` lists the files of the servers' certificates that it should accept. */
export function launch({ trust = [] } = {}) {
  const trusted = `--ignore-certificate-errors-spki-list=${trust.map(keyHash).join(",")}`;
  return chromium.launch({ executablePath: findChromium(), args: [...QUIET_FLAGS, trusted] });
}

/** A tab with cookies of its own, as on another person's machine. `options` are Playwright's. */
export async function newVisitor(browser, options = {}) {
  const context = await browser.newContext(options);
  context.setDefaultTimeout(TIMEOUT_MS);
  return context.newPage();
}

/** Fills in the login page of `provider.mjs`, and returns the response that the browser ends at. */
export async function signIn(page, name) {
  await page.getByLabel("Name").fill(name);
  return submit(page, "Sign in");
}

/** Presses a form's button, and returns the response that the browser ends at. */
export async function submit(page, button) {
  const pressed = page.getByRole("button", { name: button, exact: true });
  const [response] = await Promise.all([page.waitForNavigation(), pressed.click()]);
  return response;
}
