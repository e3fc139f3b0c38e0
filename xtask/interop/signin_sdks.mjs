// The official clients, each given only the gateway's URL. Each function returns a way to call a
// tool, and how often the client has asked for a browser.

import { spawn } from "node:child_process";
import { createInterface } from "node:readline";

import {
  Client,
  SSEClientTransport,
  StreamableHTTPClientTransport,
} from "@modelcontextprotocol/client";

import { authProvider } from "./oauth_memory.mjs";
import { allow, redirectUri, resource, settings } from "./signin_harness.mjs";

export async function typescript({ modern, url = resource, clientMetadataUrl }) {
  const opened = [];
  const options = { authProvider: authProvider(redirectUri, opened, clientMetadataUrl) };
  const Transport = url.endsWith("/sse") ? SSEClientTransport : StreamableHTTPClientTransport;
  const negotiation = { versionNegotiation: { mode: modern ? "auto" : "legacy" } };
  const newClient = () => new Client({ name: "interop", version: "1" }, negotiation);

  // The first attempt meets the 401, and ends by asking for a browser.
  const first = new Transport(new URL(url), options);
  const failure = await newClient()
    .connect(first)
    .catch((error) => error);
  if (opened.length === 0) {
    throw failure ?? new Error("it connected without signing in");
  }
  await first.finishAuth(await allow(opened[0]));
  const client = newClient();
  await client.connect(new Transport(new URL(url), options));

  async function call(name, args) {
    const result = await client.callTool({ name, arguments: args });
    return { text: result.content[0].text, isError: result.isError };
  }
  return { call, opened, close: () => client.close() };
}

export function python({ modern }) {
  const opened = [];
  const [program, ...args] = settings.python;
  const child = spawn(program, [...args, JSON.stringify({ url: resource, modern })], {
    stdio: ["pipe", "pipe", "inherit"],
  });
  const lines = createInterface({ input: child.stdout })[Symbol.asyncIterator]();

  async function call(name, args) {
    child.stdin.write(`${JSON.stringify({ name, arguments: args })}\n`);
    for (;;) {
      const { value } = await lines.next();
      if (value === undefined) {
        throw new Error("the Python client has ended");
      }
      const line = JSON.parse(value);
      if (!line.open) {
        return line;
      }
      opened.push(line.open);
      await allow(line.open);
    }
  }
  return { call, opened, close: () => child.kill() };
}
