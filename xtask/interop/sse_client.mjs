// A TypeScript client on the HTTP+SSE transport, driven as `xtask/src/interop/client.rs` describes.
//
// Usage: sse_client.mjs PACKAGE URL, with a token in INTENTGATE_TOKEN. PACKAGE is a 1.x SDK.

import { createInterface } from "node:readline";

import { EventSource } from "eventsource";

const [sdk, url] = process.argv.slice(2);
const { Client } = await import(`${sdk}/client/index.js`);
const { SSEClientTransport } = await import(`${sdk}/client/sse.js`);

// The first SDKs have no option for a header, and expect a browser's EventSource.
let version;
const plainFetch = globalThis.fetch;
globalThis.EventSource = EventSource;
globalThis.fetch = (target, init) => {
  version ??= JSON.parse(init?.body ?? "{}").params?.protocolVersion;
  const headers = new Headers(init?.headers);
  headers.set("authorization", `bearer ${process.env.INTENTGATE_TOKEN}`);
  return plainFetch(target, { ...init, headers });
};

const client = new Client({ name: "interop", version: "1" }, { capabilities: {} });
await client.connect(new SSEClientTransport(new URL(url)));
for await (const line of createInterface({ input: process.stdin })) {
  const { method, params } = JSON.parse(line);
  try {
    const result = await (method === "tools/list" ? client.listTools() : client.callTool(params));
    console.log(JSON.stringify({ Ok: { result, progress: 0, version } }));
  } catch (error) {
    console.log(JSON.stringify({ Err: `${error}` }));
  }
}
await client.close();
