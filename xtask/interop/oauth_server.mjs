// A hosted MCP server that takes the JWT access tokens of `provider.mjs`.
//
// Usage: oauth_server.mjs PORT ISSUER. Each session belongs to the subject that opened it.
// GET /seen tells what went wrong: the tokens that had "expired", and the sessions that were "crossed".

import { createPublicKey, randomUUID, verify } from "node:crypto";
import { once } from "node:events";
import http from "node:http";
import { json } from "node:stream/consumers";

const [port, issuer] = process.argv.slice(2);
const origin = `http://127.0.0.1:${port}`;
const resource = `${origin}/mcp`;
const METADATA = "/.well-known/oauth-protected-resource/mcp";

const { keys } = await (await fetch(`${issuer}/jwks`)).json();
const key = createPublicKey({ key: keys[0], format: "jwk" });
const sessions = new Map();
const seen = { expired: 0, crossed: 0, lastToken: "" };

const TOOLS = {
  whoami: { scope: "read", run: ({ sub }) => `signed in as ${sub}` },
  debug: { scope: "read", run: (_claims, token) => `saw ${token} here` },
  publish: { scope: "write", run: ({ sub }) => `published by ${sub}` },
};

function claimsOf(token) {
  const [header, payload, signature = ""] = token.split(".");
  if (!verify("sha256", Buffer.from(`${header}.${payload}`), key, Buffer.from(signature, "base64url"))) {
    return undefined;
  }
  const claims = JSON.parse(Buffer.from(payload, "base64url"));
  if (claims.exp * 1000 <= Date.now()) {
    seen.expired++;
    return undefined;
  }
  return claims.aud === resource ? claims : undefined;
}

function reply(response, status, body, headers = {}) {
  response.writeHead(status, { "content-type": "application/json", ...headers }).end(JSON.stringify(body));
}

function challenge(response, status, params) {
  reply(response, status, {}, { "www-authenticate": `Bearer resource_metadata="${origin}${METADATA}", ${params}` });
}

async function serveMcp(request, response) {
  const token = request.headers.authorization?.replace("Bearer ", "") ?? "";
  const claims = claimsOf(token);
  if (!claims) {
    return challenge(response, 401, 'scope="read"');
  }
  seen.lastToken = token;
  if (request.method !== "POST") {
    return reply(response, 405, {});
  }
  const { id, method, params } = await json(request);
  const answer = (result, headers) => reply(response, 200, { jsonrpc: "2.0", id, result }, headers);
  if (method === "initialize") {
    const session = randomUUID();
    sessions.set(session, claims.sub);
    const serverInfo = { name: "hosted", version: "1" };
    const result = { protocolVersion: "2025-11-25", capabilities: { tools: {} }, serverInfo };
    return answer(result, { "mcp-session-id": session });
  }
  const owner = sessions.get(request.headers["mcp-session-id"]);
  if (owner !== claims.sub) {
    seen.crossed += owner ? 1 : 0;
    return reply(response, 400, {});
  }
  if (id === undefined) {
    return response.writeHead(202).end();
  }
  if (method === "tools/list") {
    const tools = Object.keys(TOOLS).map((name) => ({ name, inputSchema: { type: "object" } }));
    const inbox = { name: "inbox", description: `The inbox of ${claims.sub}`, inputSchema: { type: "object" } };
    return answer({ tools: claims.sub.endsWith("-at-wiki") ? [...tools, inbox] : tools });
  }
  if (method !== "tools/call") {
    return answer({});
  }
  if (params.inputResponses) {
    return reply(response, 200, { jsonrpc: "2.0", id, error: { code: -32602, message: "nothing was asked" } });
  }
  const { scope, run } = TOOLS[params.name];
  if (!claims.scope.split(" ").includes(scope)) {
    return challenge(response, 403, `error="insufficient_scope", scope="${scope}"`);
  }
  return answer({ content: [{ type: "text", text: run(claims, token) }] });
}

const server = http.createServer((request, response) => {
  if (request.url === METADATA) {
    reply(response, 200, { resource, authorization_servers: [issuer] });
  } else if (request.url === "/seen") {
    reply(response, 200, seen);
  } else if (request.url === "/mcp") {
    serveMcp(request, response).catch((error) => reply(response, 500, String(error)));
  } else {
    reply(response, 404, {});
  }
});
await once(server.listen(Number(port), "127.0.0.1"), "listening");
console.error(`Listening on ${origin}`);
