// What a person sees in the browser, and what is refused there.

import assert from "node:assert/strict";
import { join } from "node:path";

import { newVisitor, signIn, submit } from "./browser.mjs";
import * as harness from "./signin_harness.mjs";

const {
  authorization,
  browser,
  check,
  clientOrigin,
  gateway,
  redirectUri,
  register,
  serve,
  settings,
  visit,
} = harness;

/** Saves the page as a desktop and a phone show it, if a folder is named for that. */
async function screenshot(page, name) {
  const folder = process.env.SCREENSHOTS;
  for (const [colorScheme, width] of folder
    ? [
        ["light", 900],
        ["dark", 360],
      ]
    : []) {
    await page.emulateMedia({ colorScheme });
    await page.setViewportSize({ width, height: 640 });
    await page.screenshot({ path: join(folder, `${name}-${colorScheme}.png`), fullPage: true });
  }
}

/** Posts a form from the page that is open, whatever its origin. */
async function postFrom(page, fields) {
  const posting = page.evaluate(
    ([action, fields]) => {
      const form = Object.assign(document.createElement("form"), { method: "post", action });
      for (const [name, value] of Object.entries(fields)) {
        form.append(Object.assign(document.createElement("input"), { name, value }));
      }
      document.body.append(form);
      form.submit();
    },
    [`${gateway}/oauth/consent`, fields],
  );
  const [response] = await Promise.all([page.waitForNavigation(), posting]);
  return response.status();
}

export async function checkPages() {
  const { client_id: clientId } = await register();

  await check("the consent page names the client, the person and what it may do", async () => {
    const { page } = await visit(authorization(clientId).url);
    await page.reload();
    const text = await page.innerText("main");
    const expected = [
      "Notes app",
      "ada@corp.example",
      "Not verified",
      new URL(redirectUri).host,
      "start with “read_”",
    ];
    for (const words of [
      ...expected,
      "“write_file”",
      `under ${settings.files}`,
      "At most 3 calls in all",
      "1 day",
    ]) {
      assert.ok(text.includes(words), `${words} is not in ${text}`);
    }
    // The style sheet applies only if the content security policy has its hash.
    assert.equal(
      await page.locator("main").evaluate((main) => getComputedStyle(main).borderTopStyle),
      "solid",
    );
    await screenshot(page, "consent");
    await submit(page, "Allow");
    const { code, ...rest } = Object.fromEntries(new URL(page.url()).searchParams);
    assert.ok(code);
    assert.deepEqual(rest, { state: "a state & more", iss: gateway });
  });

  await check("consent is asked again, and a denial gives no code", async () => {
    const { page } = await visit(authorization(clientId).url);
    await submit(page, "Deny");
    const answer = new URL(page.url()).searchParams;
    assert.deepEqual(
      [answer.get("error"), answer.get("code"), answer.get("iss")],
      ["access_denied", null, gateway],
    );
  });

  await check("a client's name stays text", async () => {
    const client_name = `</title><img src=x>"><button>Allow</button>\u202e${"W".repeat(200)}`;
    const { page } = await visit(authorization((await register({ client_name })).client_id).url);
    assert.match(await page.innerText("h1"), /<img src=x>"><button>Allow<\/button>\\u202eW{1,80}”/);
    assert.deepEqual(
      [await page.locator("img").count(), await page.locator("button").count()],
      [0, 2],
    );
    await screenshot(page, "hostile");
  });

  await check("a person with no profile gets no code", async () => {
    const { page, response } = await visit(authorization(clientId).url, "eve");
    assert.equal(response.status(), 403);
    assert.equal(await page.locator("button").count(), 0);
    await screenshot(page, "no-profile");
    assert.equal(
      new URL(await page.getAttribute("a", "href")).searchParams.get("error"),
      "access_denied",
    );
  });

  await check("a person whom the provider turns down is told so", async () => {
    const { page, response } = await visit(authorization(clientId).url, "nobody");
    assert.equal(response.status(), 403);
    assert.match(await page.innerText("main"), /access_denied/);
    await screenshot(page, "turned-down");
  });

  await check("a wrong client or redirect address is never redirected to", async () => {
    const wrong = [
      `${redirectUri}/`,
      `${redirectUri}?x=1`,
      `${clientOrigin}/other`,
      redirectUri.replace("127.0.0.1", "localhost"),
      null,
    ];
    const urls = wrong.map((redirect_uri) => authorization(clientId, { redirect_uri }).url);
    urls.push(
      authorization("unknown").url,
      `${authorization(clientId).url}&redirect_uri=${clientOrigin}`,
    );
    for (const url of urls) {
      const response = await fetch(url, { redirect: "manual" });
      assert.deepEqual([response.status, response.headers.get("location")], [400, null], url);
    }
  });

  await check("a request without PKCE, or for another resource, is refused", async () => {
    const cases = [
      [{ code_challenge: null }, "invalid_request"],
      [{ code_challenge: "short" }, "invalid_request"],
      [{ code_challenge_method: "plain" }, "invalid_request"],
      [{ code_challenge_method: null }, "invalid_request"],
      [{ response_type: "token" }, "unsupported_response_type"],
      [{ resource: `${clientOrigin}/mcp` }, "invalid_target"],
      [{ resource: `${gateway}/other` }, "invalid_target"],
    ];
    for (const [changes, error] of cases) {
      const response = await fetch(authorization(clientId, changes).url, { redirect: "manual" });
      assert.equal(new URL(response.headers.get("location")).searchParams.get("error"), error);
    }
    const site = "https://app.example/cb";
    const { client_id } = await register({ redirect_uris: [site] });
    const { url } = authorization(client_id, { redirect_uri: site, response_type: "token" });
    assert.equal((await fetch(url, { redirect: "manual" })).status, 400);
  });

  await check(
    "a metadata document is not fetched from an address that is not allowed",
    async () => {
      let requests = 0;
      const site = await serve((_request, response) => response.end(String(++requests)), {
        tls: true,
      });
      assert.equal((await fetch(authorization(`${site}/client.json`).url)).status, 400);
      assert.equal(requests, 0);
    },
  );

  await check("a forged consent is refused, and a real one counts once", async () => {
    const { page } = await visit(authorization(clientId).url);
    const consentUrl = page.url();
    const fields = { id: await page.getAttribute("[name=id]", "value"), decision: "allow" };

    // This site differs only by its port, so the browser sends the cookie along.
    const otherTab = await page.context().newPage();
    await otherTab.goto(await serve((_request, response) => response.end("hello"), { tls: true }));
    assert.equal(await postFrom(otherTab, fields), 403);
    await otherTab.goto(consentUrl);
    assert.equal(await postFrom(otherTab, { ...fields, id: "guessed" }), 403);

    const stranger = (await visit(authorization(clientId).url, "bob")).page;
    assert.equal((await stranger.goto(consentUrl)).status(), 403);
    assert.equal(await postFrom(stranger, fields), 403);
    await screenshot(stranger, "not-open");

    const cookies = await page.context().cookies(gateway);
    await otherTab.goto(consentUrl);
    await submit(page, "Allow");
    assert.ok(new URL(page.url()).searchParams.has("code"));
    await page.context().addCookies(cookies);
    assert.equal((await submit(otherTab, "Allow")).status(), 403);
    await otherTab.close();
  });

  await check("a login that someone else opens signs nobody in", async () => {
    const begun = await fetch(authorization(clientId).url, { redirect: "manual" });
    const victim = await newVisitor(browser);
    await victim.goto(begun.headers.get("location"));
    assert.equal((await signIn(victim, "ada")).status(), 400);
    assert.match(await victim.innerText("main"), /another browser/);
    await victim.context().close();
    assert.equal(
      (await fetch(`${gateway}/oauth/callback?code=x&state=e30.forged`, { redirect: "manual" }))
        .status,
      400,
    );
  });
}
