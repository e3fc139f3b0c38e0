// The client that MCP's conformance suite tests: `igctl serve --stdio`, with an agent in front of it
// and an operator who runs `igctl login` whenever an error says to.
//
// Usage: conformance_client.mjs IGCTL SERVER_URL. It prints "as expected" if the job was done, or
// was refused for the reason that the scenario is about.

import assert from "node:assert/strict";
import { randomBytes } from "node:crypto";
import { createInterface } from "node:readline";

import { Igctl } from "./igctl.mjs";

const MAX_LOGINS = 5;
const REFUSALS = {
  "auth/iss-normalized": /comes from another authorization server/,
  "auth/iss-supported-missing": /does not name its issuer/,
  "auth/iss-unexpected": /comes from another authorization server/,
  "auth/iss-wrong-issuer": /comes from another authorization server/,
  "auth/metadata-issuer-mismatch": /claims to be of another issuer/,
  "auth/resource-mismatch": /which is not this server/,
  // Its server answers 403 three times and then 410, which leads the gateway to try `initialize`.
  "auth/scope-retry-limit": /HTTP 403|HTTP 410|initialize failed/,
};
const ARGUMENTS = { add_numbers: { a: 2, b: 3 }, valid_tool: { region: "north" } };

const [program, url] = process.argv.slice(2);
const scenario = process.env.MCP_CONFORMANCE_SCENARIO;
const version = process.env.MCP_CONFORMANCE_PROTOCOL_VERSION;
const context = JSON.parse(process.env.MCP_CONFORMANCE_CONTEXT ?? "{}");
const isModern = version >= "2026";
const client = { name: "agent", version: "1" };
const capabilities = { elicitation: { form: {} } };

function settings() {
  const oauth = {
    grant: scenario.startsWith("auth/client-credentials") ? "client_credentials" : undefined,
    client_id: context.client_id,
    client_secret: context.client_secret,
    private_key: context.private_key_pem,
    client_metadata_url:
      scenario === "auth/basic-cimd" ? "https://conformance-test.local/client-metadata.json" : undefined,
  };
  const given = Object.entries(oauth).filter(([, value]) => value !== undefined);
  const lines = given.map(([key, value]) => `oauth.${key} = ${JSON.stringify(value)}\n`);
  return `[servers.tested]\nurl = "${url}"\n${lines.join("")}`;
}

const igctl = new Igctl(program, { INTENTGATE_MASTER_KEY: randomBytes(32).toString("base64") });
const { output: token } = await igctl.run("mint", "--subject", "bot");
const config = igctl.file("gateway.toml", settings());
const gateway = igctl.start(["serve", "--stdio", "--config", config], { INTENTGATE_TOKEN: token });

const waiting = new Map();
const send = (message) => gateway.stdin.write(`${JSON.stringify({ jsonrpc: "2.0", ...message })}\n`);
createInterface({ input: gateway.stdout }).on("line", (line) => {
  const message = JSON.parse(line);
  if (message.method === "elicitation/create") {
    send({ id: message.id, result: fillIn(message.params) });
  } else if (!message.method) {
    waiting.get(message.id)(message);
  }
});

/** Accepts a form with its defaults, and ticks every other box. */
function fillIn({ requestedSchema }) {
  const fields = Object.entries(requestedSchema.properties);
  return { action: "accept", content: Object.fromEntries(fields.map(([name, it]) => [name, it.default ?? true])) };
}

async function request(method, params = {}) {
  const _meta = {
    "io.modelcontextprotocol/protocolVersion": version,
    "io.modelcontextprotocol/clientInfo": client,
    "io.modelcontextprotocol/clientCapabilities": capabilities,
  };
  const id = waiting.size;
  const reply = new Promise((resolve) => waiting.set(id, resolve));
  send({ id, method, params: isModern ? { ...params, _meta } : params });
  const stopped = gateway.ended.then(() => ({ error: { message: `the gateway ended: ${gateway.log}` } }));
  const { result, error } = await Promise.race([reply, stopped]);
  if (error || result.isError) {
    throw new Error(error?.message ?? result.content[0].text);
  }
  if (result.resultType !== "input_required") {
    return result;
  }
  const answers = Object.entries(result.inputRequests).map(([key, asked]) => [key, fillIn(asked.params)]);
  const inputResponses = Object.fromEntries(answers);
  return request(method, { ...params, inputResponses, requestState: result.requestState });
}

async function useEverything() {
  const { tools } = await request("tools/list");
  if (scenario === "json-schema-ref-no-deref") {
    // Its server only lists a tool, and takes no call.
    return assert.equal(tools.length, 1);
  }
  for (const call of context.toolCalls ?? tools.map(({ name }) => ({ name, arguments: ARGUMENTS[name] ?? {} }))) {
    await request("tools/call", call);
  }
  if (scenario === "http-standard-headers") {
    const [{ uri }] = (await request("resources/list")).resources;
    await request("resources/read", { uri });
    const [{ name }] = (await request("prompts/list")).prompts;
    await request("prompts/get", { name });
  }
}

async function work() {
  if (!isModern) {
    await request("initialize", { protocolVersion: version, clientInfo: client, capabilities });
    send({ method: "notifications/initialized" });
  }
  for (let logins = 0; ; logins++) {
    try {
      return await useEverything();
    } catch (error) {
      if (!error.message.includes("`igctl login") || logins === MAX_LOGINS) {
        throw error;
      }
      // The suite's provider asks nothing, so following its redirect is all that a browser does.
      await igctl.logIn(error.message, (link) => fetch(link));
    }
  }
}

await (scenario in REFUSALS ? assert.rejects(work, REFUSALS[scenario]) : work());
gateway.stdin.end();
assert.equal(await gateway.ended, 0, gateway.log);
console.log("as expected");
process.exit(0);
