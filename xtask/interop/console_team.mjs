// A team with two tenants signs in to the console on the admin port, through a real OpenID provider.

import assert from "node:assert/strict";
import { createHmac } from "node:crypto";
import { once } from "node:events";
import net from "node:net";
import { join } from "node:path";

import { launch, signIn } from "./browser.mjs";
import { igctl, openScreen, press, runSteps, sees } from "./console_stage.mjs";
import { start, startGateway, startShop, watchedVisitor } from "./console_stage.mjs";

const SECRET = "a made-up secret of the console's client";
const JWT_SECRET = "thirty-two bytes of made-up secret";

async function freePort() {
  const server = net.createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address();
  await once(server.close(), "close");
  return port;
}

const adminPort = await freePort();
const origin = `http://127.0.0.1:${adminPort}`;
const provider = {
  clients: [
    { client_id: "console", client_secret: SECRET, redirect_uris: [`${origin}/oauth/callback`] },
  ],
  people: {
    rita: { groups: ["reviewers"], org: "north" },
    adam: { groups: ["admins"], org: "north" },
    gwen: { groups: ["platform"], org: "south" },
    otto: { groups: ["sales"], org: "north" },
  },
};
const providerArgs = [join(import.meta.dirname, "provider.mjs"), JSON.stringify(provider)];
const [issuer] = (await start(process.execPath, providerArgs, [/Listening on (\S+)\s/])).found;
const gateway = await startGateway(await startShop(), {
  adminPort,
  env: { INTENTGATE_OPENID_CLIENT_SECRET: SECRET, INTENTGATE_JWT_SECRET: JWT_SECRET },
  settings: `openid = { issuer = "${issuer}", client_id = "console", tenant_claim = "org" }
    jwt = { issuer = "${issuer}", audience = "https://gate.example/mcp", tenant_claim = "org" }
    tools."shop.refund".call = "verified"
    console = { url = "${origin}", reviewers = "reviewers", admins = "admins", global_admins = "platform" }`,
});
const browser = await launch();

const waiting = {};
for (const tenant of ["north", "south"]) {
  const token = await igctl("mint", "--subject", `${tenant}-bot`, "--tenant", tenant);
  await gateway.send(token, "tools/list");
  await gateway.call(token, "shop.refund", { eur: 500 });
  const record = await igctl("audit", "tail", "--json", "-n", "1", "--decision", "escalate");
  waiting[tenant] = JSON.parse(record);
}

function jwtOf(sub, org) {
  const claims = { iss: issuer, aud: "https://gate.example/mcp", exp: 4e9, sub, org };
  const encode = (part) => Buffer.from(JSON.stringify(part)).toString("base64url");
  const signed = `${encode({ alg: "HS256" })}.${encode(claims)}`;
  return `${signed}.${createHmac("sha256", JWT_SECRET).update(signed).digest("base64url")}`;
}

async function visit(name, fragment = "") {
  const page = await watchedVisitor(browser, [origin, issuer]);
  await page.goto(gateway.entrance + fragment);
  await page.getByRole("link", { name: "Sign in" }).click();
  await signIn(page, name);
  return page;
}

/** Makes a request that the page offers no button for, with the page's own session. */
function ask(page, route, body) {
  const send = async ([route, body]) => {
    const headers = { "x-console-key": localStorage.getItem("console-key") };
    const method = body ? "POST" : "GET";
    return (await fetch(`api/${route}`, { method, headers, body: JSON.stringify(body) })).status;
  };
  return page.evaluate(send, [route, body]);
}

await runSteps(browser, {
  async "no one-time link is printed, and a person in no group is turned away"() {
    assert.equal(gateway.entrance, `${origin}/console/`);
    const page = await visit("otto");
    await sees(page, "You cannot use this console");
    await page.goto(gateway.entrance);
    await page.getByRole("link", { name: "Sign in" }).waitFor();
  },

  async "a reviewer follows a link to an approval, and decides under their own name"() {
    const id = waiting.north.pending_id;
    const page = await visit("rita", `#/approvals/${id}`);
    await sees(page, "Reviewer · north", "north-bot");
    assert.ok(page.url().endsWith(id));
    assert.equal(await page.getByRole("article").count(), 1);

    const decision = { decision: "approve", decided_by: "somebody else" };
    assert.equal(await ask(page, `approvals/${waiting.south.pending_id}/decide`, decision), 404);
    assert.equal(await ask(page, `approvals/${waiting.south.pending_id}/reveal`, {}), 404);
    assert.equal(await ask(page, `approvals/${id}/decide`, decision), 200);
    await sees(page.getByRole("article"), "Approved", /^rita/);
    const record = await igctl("audit", "tail", "--json", "--tool", "admin/approvals/approve");
    assert.match(JSON.parse(record).decided_by, /^rita/);

    await openScreen(page, "Tokens");
    await sees(page, "This is for admins");
    assert.equal(await ask(page, "tokens"), 403);
    for (const route of ["mint", "revoke", "kill-switch", "tools/accept"]) {
      assert.equal(await ask(page, route, {}), 403, route);
    }
    assert.deepEqual(page.faults, []);
  },

  async "a tenant's admin sees and halts that tenant alone"() {
    const page = await visit("adam");
    await sees(page, "north-bot", "Waiting 1");
    assert.ok(!(await page.content()).includes("south"));
    await openScreen(page, "Tokens");
    await sees(page, "north-bot");
    assert.ok(!(await page.content()).includes("south"));

    assert.equal(await ask(page, `audit/${waiting.south.id}`), 404);
    assert.equal(await ask(page, "audit/histogram?tenant=south"), 403);
    assert.equal(await ask(page, "servers"), 403);
    assert.equal(await ask(page, "mint", { subject: "spy", tenant: "south" }), 403);
    assert.equal(await ask(page, "kill-switch", { scope: "global" }), 403);
    await press(page, "Kill switch");
    await page.getByLabel("Halt").selectOption("A whole tenant");
    await press(page.getByRole("dialog"), "Halt");
    await sees(page, "Calls are refused for the tenant north");
    await press(page, "Release");
    await sees(page, "Released the tenant north");

    await igctl("kill-switch", "engage", "--tenant", "north");
    assert.equal(await ask(page, "kill-switch/release", { scope: "tenant" }), 403);
    assert.deepEqual(page.faults, []);
  },

  async "an admin of all tenants sees both"() {
    const page = await visit("gwen");
    await sees(page, "Admin · all tenants", "north-bot", "south-bot", "Waiting 2");
  },

  async "a person cannot approve their own call, or reveal one that is over"() {
    const page = await visit("gwen");
    await sees(page, "Admin · all tenants");
    const { error } = await gateway.call(jwtOf("gwen", "south"), "shop.refund", { eur: 500 });
    const route = `approvals/${error.data.pending_id}`;
    assert.equal(await ask(page, `${route}/decide`, { decision: "approve" }), 403);
    assert.equal(await ask(page, `${route}/reveal`, {}), 200);
    assert.equal(await ask(page, `${route}/decide`, { decision: "reject" }), 200);
    assert.equal(await ask(page, `${route}/reveal`, {}), 409);

    await igctl("console", "--sign-out", "gwen");
    assert.equal(await ask(page, "approvals"), 401);
  },
});
