// The official TypeScript client, driven line by line as `xtask/src/interop/client.rs` describes.
//
// Usage: mcp_client.mjs SETTINGS_JSON [COMMAND ARGS...], with a token in INTENTGATE_TOKEN.
// Given a command, it starts that and speaks stdio, as a desktop client does.

import { createInterface } from "node:readline";

import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";

const TIMEOUT_MS = 20_000;
const METHODS = {
  "tools/list": "listTools",
  "tools/call": "callTool",
  "resources/list": "listResources",
  "resources/read": "readResource",
  "prompts/list": "listPrompts",
  "prompts/get": "getPrompt",
};

const [settings, command, ...args] = process.argv.slice(2);
const { url, modern, elicited, sampled } = JSON.parse(settings);

const client = new Client(
  { name: "interop", version: "1" },
  {
    capabilities: { elicitation: {}, sampling: {} },
    versionNegotiation: { mode: modern ? "auto" : "legacy" },
  },
);
client.setRequestHandler("elicitation/create", () => elicited);
client.setRequestHandler("sampling/createMessage", () => sampled);

async function perform({ method, params }) {
  let progress = 0;
  const options = { timeout: TIMEOUT_MS, onprogress: () => progress++ };
  try {
    const result = await client[METHODS[method]](params, options);
    return { Ok: { result, progress, version: client.getNegotiatedProtocolVersion() } };
  } catch (error) {
    return { Err: `${error} (${error.code})` };
  }
}

const headers = { Authorization: `Bearer ${process.env.INTENTGATE_TOKEN}` };
await client.connect(
  command
    ? new StdioClientTransport({ command, args, env: process.env })
    : new StreamableHTTPClientTransport(new URL(url), { requestInit: { headers } }),
);
for await (const line of createInterface({ input: process.stdin })) {
  console.log(JSON.stringify(await perform(JSON.parse(line))));
}
await client.close();
