// People sign in to a gateway, and each connects their own account to one hosted server.
//
// Usage: oauth_people.mjs SETTINGS_JSON, with `igctl`, `port`, `hosted` and the `company`'s issuer.
// At the hosted server's provider, each person's account has another name than at the company.

import assert from "node:assert/strict";
import { createHash, randomBytes } from "node:crypto";
import { once } from "node:events";
import http from "node:http";

import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";

import { launch, newVisitor, signIn, submit } from "./browser.mjs";
import { Igctl, report } from "./igctl.mjs";

const { igctl: program, port, hosted, company } = JSON.parse(process.argv[2]);
const origin = `http://127.0.0.1:${port}`;
const igctl = new Igctl(program, { INTENTGATE_OPENID_CLIENT_SECRET: "gateway-secret" });
const config = igctl.file(
  "gateway.toml",
  `public_url = "${origin}"
openid = { issuer = "${company}", client_id = "gateway" }
servers.wiki = { url = "${hosted}/mcp", per_user = true }
servers.demo.command = [${JSON.stringify(program)}, "demo-server"]

[[signin.profiles]]
name = "guests"
subjects = ["guest"]
tools = ["demo.*"]

[[signin.profiles]]
name = "staff"
everyone = true
tools = ["wiki.who*", "wiki.publish", "wiki.debug", "wiki.inbox"]
`,
);
await igctl.serve(config, `127.0.0.1:${port}`);
const replica = await igctl.serve(config);
const browser = await launch();

const landing = http.createServer((_request, response) => response.end("signed in"));
await once(landing.listen(0, "127.0.0.1"), "listening");
const redirect_uri = `http://127.0.0.1:${landing.address().port}/callback`;

async function post(path, body, headers) {
  return (await fetch(`${origin}${path}`, { method: "POST", body, headers })).json();
}

/** Signs `name` in to the gateway, in a browser of their own. */
async function person(name) {
  const metadata = { client_name: "Assistant", redirect_uris: [redirect_uri], token_endpoint_auth_method: "none" };
  const { client_id } = await post("/oauth/register", JSON.stringify(metadata), { "content-type": "application/json" });
  const code_verifier = randomBytes(32).toString("base64url");
  const code_challenge = createHash("sha256").update(code_verifier).digest("base64url");
  const common = { client_id, redirect_uri, resource: `${origin}/mcp` };
  const query = { ...common, response_type: "code", code_challenge, code_challenge_method: "S256" };
  const page = await newVisitor(browser);
  await page.goto(`${origin}/oauth/authorize?${new URLSearchParams(query)}`);
  await signIn(page, name);
  await submit(page, "Allow");
  const code = new URL(page.url()).searchParams.get("code");
  const exchange = new URLSearchParams({ ...common, grant_type: "authorization_code", code, code_verifier });
  return { page, token: (await post("/oauth/token", exchange)).access_token };
}

async function assistant(token, { url = origin, modern = false, onLink } = {}) {
  const options = {
    capabilities: onLink ? { elicitation: { url: {} } } : {},
    versionNegotiation: { mode: modern ? "auto" : "legacy" },
  };
  const client = new Client({ name: "assistant", version: "1" }, options);
  if (onLink) {
    client.setRequestHandler("elicitation/create", onLink);
  }
  client.changes = 0;
  client.changed = new Promise((resolve) => {
    client.setNotificationHandler("notifications/tools/list_changed", () => resolve(client.changes++));
  });
  const requestInit = { headers: { Authorization: `Bearer ${token}` } };
  await client.connect(new StreamableHTTPClientTransport(new URL(`${url}/mcp`), { requestInit }));
  return client;
}

const call = async (client, name) => (await client.callTool({ name, arguments: {} })).content[0].text;
const linkIn = (text) => (text.match(/http\S+\/oauth\/connect\/\S+/) ?? assert.fail(`no link in: ${text}`))[0];
const wikiTools = async (client) => (await client.listTools()).tools.map((it) => it.name).filter((it) => /^wiki/.test(it));

async function connect({ page }, link, account) {
  await page.goto(link);
  assert.match(await (await signIn(page, account)).text(), /Your account is connected/);
}

const [ada, bo, cy, guest] = await Promise.all(["ada", "bo", "cy", "guest"].map(person));
ada.client = await assistant(ada.token);

const failed = await report({
  "a person who has not connected is given a link": async () => {
    assert.deepEqual(await wikiTools(ada.client), ["wiki__connect_account"]);
    ada.link = linkIn(await call(ada.client, "wiki__connect_account"));
    assert.equal(linkIn(await call(ada.client, "wiki__whoami")), ada.link);
    assert.deepEqual(await wikiTools(await assistant(guest.token)), []);
  },
  "a link that someone else opens is refused": async () => {
    const response = await bo.page.goto(ada.link);
    assert.equal(response.status(), 403);
    assert.match(await response.text(), /This link is for someone else/);
    linkIn(await call(ada.client, "wiki__whoami"));
  },
  "the provider's page cannot be passed on": async () => {
    const asked = ada.page.waitForRequest((request) => request.url().includes("oauth%2Fconnect%2Fwiki%2Fcallback"));
    await ada.page.goto(ada.link);
    const victim = await newVisitor(browser);
    await victim.goto((await asked).url());
    const response = await signIn(victim, "bo-at-wiki");
    assert.equal(response.status(), 403);
    assert.match(await response.text(), /begun in another browser/);
    // Its code is of no use to the person who began it, either.
    assert.equal((await ada.page.goto(response.url())).status(), 403);
    linkIn(await call(ada.client, "wiki__whoami"));
  },
  "its own person connects, and only their client hears of it": async () => {
    const bystander = await assistant(cy.token);
    await connect(ada, ada.link, "ada-at-wiki");
    await ada.client.changed;
    assert.equal(await call(ada.client, "wiki__whoami"), "signed in as ada-at-wiki");
    assert.deepEqual(await wikiTools(ada.client), ["wiki__whoami", "wiki__debug", "wiki__publish", "wiki__inbox"]);
    assert.deepEqual(await wikiTools(bystander), ["wiki__connect_account"]);
    assert.equal(bystander.changes, 0);
  },
  "a modern client is asked to open the link, and its call goes on": async () => {
    let connecting;
    const onLink = ({ params }) => {
      connecting = connect(bo, params.url, "bo-at-wiki");
      return { action: "accept" };
    };
    bo.client = await assistant(bo.token, { url: replica.url, modern: true, onLink });
    assert.equal(await call(bo.client, "wiki__whoami"), "signed in as bo-at-wiki");
    await connecting;
  },
  "a legacy client is told that it must open the link": async () => {
    const client = await assistant(cy.token, { onLink: () => assert.fail("it is told by an error") });
    const error = await call(client, "wiki__whoami").then(assert.fail, (error) => error);
    assert.equal(error.code, -32042);
    assert.equal(error.data.elicitations[0].url, linkIn(error.message));
    assert.notEqual(error.data.elicitations[0].url, ada.link);
  },
  "two people call at once, each under their own grant and session": async () => {
    const clients = [
      [ada.client, "ada"],
      [bo.client, "bo"],
      [await assistant(ada.token, { url: replica.url, modern: true }), "ada"],
      [await assistant(bo.token), "bo"],
    ];
    const caller = async ([client, name]) => {
      for (let round = 0; round < 25; round++) {
        assert.equal(await call(client, "wiki__whoami"), `signed in as ${name}-at-wiki`);
      }
    };
    await Promise.all(clients.map(caller));
    assert.equal((await (await fetch(`${hosted}/seen`)).json()).crossed, 0);
    assert.equal(await call(ada.client, "wiki__debug"), "saw [BLOCKED_SECRET] here");
  },
  "a tool that is described to each person in their own way serves both, once accepted": async () => {
    const inboxOf = async ({ client }) => (await client.listTools()).tools.find((it) => it.name === "wiki__inbox");
    assert.equal(await inboxOf(bo), undefined);
    await igctl.run("tools", "accept", "wiki.inbox");
    assert.equal((await inboxOf(bo)).description, "The inbox of bo-at-wiki");
    assert.equal((await inboxOf(ada)).description, "The inbox of ada-at-wiki");
  },
  "a wider scope takes the link again": async () => {
    assert.match(await (await ada.page.goto(linkIn(await call(ada.client, "wiki__publish")))).text(), /is connected/);
    assert.equal(await call(ada.client, "wiki__publish"), "published by ada-at-wiki");
  },
  "a minted token with a person's name gets no one's grant": async () => {
    const { output: token } = await igctl.run("mint", "--subject", "ada");
    await assert.rejects(call(await assistant(token), "wiki__whoami"), /not a person who has signed/);
  },
  "one person is logged out, and the other stays": async () => {
    await igctl.run("logout", "wiki", "--config", config, "--person", "ada");
    linkIn(await call(ada.client, "wiki__whoami"));
    assert.equal(await call(bo.client, "wiki__whoami"), "signed in as bo-at-wiki");
    const { log } = await igctl.run("logout", "wiki", "--config", config, "--everyone");
    assert.equal(log, "Logged out of wiki.\n");
    linkIn(await call(await assistant(bo.token), "wiki__whoami"));
  },
});
await browser.close();
process.exit(failed);
