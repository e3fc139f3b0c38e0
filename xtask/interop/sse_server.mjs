// The TypeScript SDK's server on the HTTP+SSE transport. Of its tools, only `sound` is well defined.

import { createServer } from "node:http";

import { Server } from "@modelcontextprotocol/sdk/server/index.js";
import { SSEServerTransport } from "@modelcontextprotocol/sdk/server/sse.js";
import { CallToolRequestSchema, ListToolsRequestSchema } from "@modelcontextprotocol/sdk/types.js";

const object = (properties) => ({ type: "object", properties });
const TOOLS = [
  { name: "sound", inputSchema: object({}) },
  { name: "nulls", description: null, annotations: null, inputSchema: object(null) },
  { name: "any", inputSchema: object({ value: true }) },
  { name: "header", inputSchema: object({ size: { type: "number", "x-mcp-header": "A size" } }) },
  { name: "dangling", inputSchema: object({}), outputSchema: object({ a: { $ref: "#/$defs/a" } }) },
];
const CONTENT = [
  { type: "text", text: "over HTTP+SSE" },
  { type: "resource_link", uri: "file:///report", name: "report" },
];

const transports = new Map();

async function connect(response) {
  const server = new Server({ name: "sse", version: "1" }, { capabilities: { tools: {} } });
  server.setRequestHandler(ListToolsRequestSchema, () => ({ tools: TOOLS }));
  server.setRequestHandler(CallToolRequestSchema, () => ({ content: CONTENT }));
  const transport = new SSEServerTransport("/messages", response);
  transports.set(transport.sessionId, transport);
  await server.connect(transport);
}

const listener = createServer(async (request, response) => {
  const url = new URL(request.url, "http://127.0.0.1");
  const transport = transports.get(url.searchParams.get("sessionId"));
  if (request.method === "GET" && url.pathname === "/sse") {
    await connect(response);
  } else if (transport) {
    await transport.handlePostMessage(request, response);
  } else {
    response.writeHead(404).end();
  }
});
listener.listen(0, "127.0.0.1", () => {
  console.error(`Listening on http://127.0.0.1:${listener.address().port}`);
});
