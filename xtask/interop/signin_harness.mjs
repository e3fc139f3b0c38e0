// What the checks of signing in share: the settings from `xtask/src/interop/signin`, a browser, and
// an OAuth client that can be made to misbehave.

import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { createHash, randomBytes } from "node:crypto";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import http from "node:http";
import https from "node:https";
import { join } from "node:path";
import { promisify } from "node:util";

import { launch, newVisitor, signIn, submit } from "./browser.mjs";

export const settings = JSON.parse(process.argv[2]);
export const gateway = settings.publicUrl;
export const resource = `${gateway}/mcp`;
export const note = join(settings.files, "note.txt");
export const browser = await launch({ trust: [settings.tls.cert] });

/** Runs one check, and prints its outcome as a line of JSON. */
export async function check(name, body) {
  try {
    await body();
    console.log(JSON.stringify({ name }));
  } catch (error) {
    console.log(JSON.stringify({ name, error: error.stack }));
  }
}

/** Ends the script, and with it the servers that it has started. */
export async function finish() {
  await browser.close();
  process.exit(0);
}

/** Starts a server on loopback, and returns its URL. */
export async function serve(handler, { tls = false, port = 0 } = {}) {
  const keys = { cert: readFileSync(settings.tls.cert), key: readFileSync(settings.tls.key) };
  const server = tls ? https.createServer(keys, handler) : http.createServer(handler);
  await once(server.listen(port, "127.0.0.1"), "listening");
  return `${tls ? "https" : "http"}://127.0.0.1:${server.address().port}`;
}

export const clientOrigin = await serve((_request, response) =>
  response.end("You can close this tab."),
);
export const redirectUri = `${clientOrigin}/callback`;

export async function igctl(...args) {
  return (await promisify(execFile)(settings.igctl, args)).stdout;
}

const tabs = new Map();

/** The browser of one person, who stays logged in at the provider. */
export async function tabOf(name) {
  if (!tabs.has(name)) {
    tabs.set(name, await newVisitor(browser));
  }
  return tabs.get(name);
}

/** Follows an authorization URL as `name`, up to the gateway's first page. */
export async function visit(url, name = "ada") {
  const page = await tabOf(name);
  let response = await page.goto(url);
  if (page.url().startsWith(settings.issuer)) {
    response = await signIn(page, name);
  }
  return { page, response };
}

/** Allows the client as `name`, and returns the query that the client is sent. */
export async function allow(url, name = "ada") {
  const { page } = await visit(url, name);
  await submit(page, "Allow");
  return new URL(page.url()).searchParams;
}

async function answerOf(response) {
  const text = await response.text();
  return { status: response.status, ...(text && JSON.parse(text)) };
}

export async function post(path, form, headers = {}) {
  return answerOf(
    await fetch(gateway + path, { method: "POST", headers, body: new URLSearchParams(form) }),
  );
}

export async function register(metadata = {}) {
  const body = JSON.stringify({
    client_name: "Notes app",
    redirect_uris: [redirectUri],
    ...metadata,
  });
  const headers = { "content-type": "application/json" };
  return answerOf(await fetch(`${gateway}/oauth/register`, { method: "POST", headers, body }));
}

/** A good authorization URL with these `changes`, and its verifier. `null` leaves a parameter out. */
export function authorization(clientId, changes = {}) {
  const verifier = randomBytes(32).toString("base64url");
  const parameters = {
    client_id: clientId,
    redirect_uri: redirectUri,
    response_type: "code",
    state: "a state & more",
    code_challenge: createHash("sha256").update(verifier).digest("base64url"),
    code_challenge_method: "S256",
    resource,
    ...changes,
  };
  const query = new URLSearchParams(
    Object.entries(parameters).filter(([, value]) => value !== null),
  );
  return { url: `${gateway}/oauth/authorize?${query}`, verifier };
}

/** The form that would redeem a new code. */
export async function newCode(clientId, name = "ada") {
  const { url, verifier } = authorization(clientId);
  const code = (await allow(url, name)).get("code");
  const form = {
    client_id: clientId,
    code,
    code_verifier: verifier,
    redirect_uri: redirectUri,
    resource,
  };
  return { grant_type: "authorization_code", ...form };
}

export async function newTokens(clientId, name = "ada") {
  const tokens = await post("/oauth/token", await newCode(clientId, name));
  assert.equal(tokens.status, 200, tokens.error_description);
  return tokens;
}

export function refresh(clientId, { refresh_token }) {
  return post("/oauth/token", { grant_type: "refresh_token", client_id: clientId, refresh_token });
}

export function headerOf({ access_token }) {
  return JSON.parse(Buffer.from(access_token, "base64url"));
}

/** Calls a tool on `/v1/mcp`. It gives the result's text, or "refused: " and the reason. */
export async function call({ access_token }, name = "read_text_file", args = { path: note }) {
  const response = await fetch(`${gateway}/v1/mcp`, {
    method: "POST",
    headers: { authorization: `Bearer ${access_token}`, "content-type": "application/json" },
    body: JSON.stringify({
      jsonrpc: "2.0",
      id: 1,
      method: "tools/call",
      params: { name, arguments: args },
    }),
  });
  const { result, error } = await response.json();
  return error ? `refused: ${error.message} ${JSON.stringify(error.data)}` : result.content[0].text;
}

/** The status that `/mcp` gives a token when it opens a session. */
export async function statusOf({ access_token }) {
  const params = {
    protocolVersion: "2025-11-25",
    capabilities: {},
    clientInfo: { name: "x", version: "1" },
  };
  const response = await fetch(resource, {
    method: "POST",
    headers: { authorization: `Bearer ${access_token}`, "content-type": "application/json" },
    body: JSON.stringify({ jsonrpc: "2.0", id: 1, method: "initialize", params }),
  });
  await response.text();
  return response.status;
}

/** Waits until `body` passes. Another replica may take a second to hear of a revocation. */
export async function eventually(body) {
  const deadline = Date.now() + 8000;
  for (;;) {
    try {
      return await body();
    } catch (error) {
      if (Date.now() > deadline) {
        throw error;
      }
      await new Promise((resolve) => setTimeout(resolve, 100));
    }
  }
}

export function assertRefused(answer, error, description = /./) {
  assert.equal(answer.error, error, JSON.stringify(answer.error_description ?? answer.status));
  assert.match(answer.error_description, description);
  assert.equal(answer.status, error === "invalid_client" ? 401 : 400);
}

/** Neither the access token nor the refresh token works any more. */
export async function assertEnded(clientId, tokens) {
  await eventually(async () =>
    assert.deepEqual([await statusOf(tokens), await statusOf(tokens)], [401, 401]),
  );
  assertRefused(await refresh(clientId, tokens), "invalid_grant");
}
