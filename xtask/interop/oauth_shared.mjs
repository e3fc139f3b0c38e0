// One login, shared by two replicas, at a provider whose tokens last seconds and rotate.
//
// Usage: oauth_shared.mjs SETTINGS_JSON, with `igctl`, `issuer`, `hosted` and the replicas' `variables`.

import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";

import { launch, newVisitor, signIn } from "./browser.mjs";
import { Igctl, report } from "./igctl.mjs";

const REVISION = "2026-07-28";
const LOAD_MS = 8000;
const CALLERS = 8;

const { igctl: program, issuer, hosted, variables } = JSON.parse(process.argv[2]);
const operator = new Igctl(program, variables);
const config = operator.file(
  "gateway.toml",
  `[servers.crm]
url = "${hosted}/mcp"

[servers.robot]
url = "${hosted}/mcp"
oauth = { grant = "client_credentials", client_id = "robot", client_secret = "\${ROBOT_SECRET}" }
`,
);
const robot = { ROBOT_SECRET: "robot-secret" };
const replicas = [new Igctl(program, { ...variables, ...robot }), new Igctl(program, { ...variables, ...robot })];
const gateways = await Promise.all(replicas.map((replica) => replica.serve(config)));
const { output: token } = await operator.run("mint", "--subject", "bot");
const browser = await launch();

const get = async (url) => (await fetch(url)).json();

/** The text of the result or of the error. */
async function call(gateway, name) {
  const headers = {
    accept: "application/json",
    authorization: `Bearer ${token}`,
    "content-type": "application/json",
    "mcp-method": "tools/call",
    "mcp-name": name,
    "mcp-protocol-version": REVISION,
  };
  const _meta = { "io.modelcontextprotocol/protocolVersion": REVISION, "io.modelcontextprotocol/clientCapabilities": {} };
  const body = JSON.stringify({ jsonrpc: "2.0", id: 1, method: "tools/call", params: { name, arguments: {}, _meta } });
  const response = await fetch(`${gateway.url}/mcp`, { method: "POST", headers, body });
  const { result, error } = await response.json();
  return error?.message ?? result.content[0].text;
}

async function expectEverywhere(name, pattern) {
  for (const gateway of gateways) {
    assert.match(await call(gateway, name), pattern);
  }
}

async function logInAs(name, error) {
  await operator.logIn(error, async (link) => {
    const page = await newVisitor(browser);
    await page.goto(link);
    assert.match(await (await signIn(page, name)).text(), /You are logged in/);
  });
}

const failed = await report({
  "a server that needs a login names the command, and stops no other": async () => {
    await expectEverywhere("crm__whoami", /`igctl login crm --config /);
    await expectEverywhere("robot__whoami", /^signed in as robot$/);
  },
  "both replicas use a login at once": async () => {
    await logInAs("ada", await call(gateways[0], "crm__whoami"));
    await expectEverywhere("crm__whoami", /^signed in as ada$/);
  },
  "tokens expire under load, and each is refreshed once": async () => {
    const before = await get(`${issuer}/counts`);
    const end = Date.now() + LOAD_MS;
    let calls = 0;
    const caller = async (gateway) => {
      for (; Date.now() < end; calls++) {
        assert.equal(await call(gateway, "crm__whoami"), "signed in as ada");
      }
    };
    await Promise.all(gateways.flatMap((gateway) => Array.from({ length: CALLERS }, () => caller(gateway))));
    const after = await get(`${issuer}/counts`);
    const refreshes = after.refresh_token - (before.refresh_token ?? 0);
    // A token of 3 s is refreshed after 1.3 to 1.75 s. Two replicas that each did so would double that.
    assert(refreshes >= 3 && refreshes <= 7, `${refreshes} refreshes`);
    assert.equal(after.failed, undefined);
    assert.equal((await get(`${hosted}/seen`)).expired, 0);
    await expectEverywhere("robot__whoami", /^signed in as robot$/);
    return `${calls} calls, ${refreshes} refreshes`;
  },
  "a token reaches no agent, log or file": async () => {
    await expectEverywhere("crm__debug", /^saw \[BLOCKED_SECRET\] here$/);
    const [header] = (await get(`${hosted}/seen`)).lastToken.split(".");
    const files = [operator, ...replicas].flatMap(({ folder }) => {
      const entries = readdirSync(folder, { recursive: true, withFileTypes: true });
      return entries.filter((entry) => entry.isFile()).map((entry) => join(entry.parentPath, entry.name));
    });
    for (const text of [...gateways.map(({ log }) => log), ...files.map((file) => readFileSync(file, "latin1"))]) {
      assert(!text.includes(header) && !text.includes(robot.ROBOT_SECRET));
    }
  },
  "a wider scope takes a login, or comes by itself to a client with credentials": async () => {
    await expectEverywhere("robot__publish", /^published by robot$/);
    const error = await call(gateways[0], "crm__publish");
    assert.match(error, /wants the scope write/);
    await logInAs("bo", error);
    await expectEverywhere("crm__publish", /^published by bo$/);
    await expectEverywhere("crm__whoami", /^signed in as bo$/);
    assert.equal((await get(`${hosted}/seen`)).crossed, 0);
  },
  "the login outlasts a restart": async () => {
    gateways.forEach((gateway) => gateway.kill());
    await Promise.all(gateways.map((gateway) => gateway.ended));
    await sleep(3000);
    gateways.splice(0, 2, ...(await Promise.all(replicas.map((replica) => replica.serve(config)))));
    await Promise.all(gateways.map(async (it) => assert.equal(await call(it, "crm__whoami"), "signed in as bo")));
    assert.equal((await get(`${issuer}/counts`)).failed, undefined);
  },
  "both replicas heed a logout": async () => {
    const { log } = await operator.run("logout", "crm", "--config", config);
    assert.equal(log, "Logged out of crm.\n");
    await expectEverywhere("crm__whoami", /`igctl login crm /);
  },
});
await browser.close();
process.exit(failed);
