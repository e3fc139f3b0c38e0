// What the console's tests run against: a shop's tool server, a gateway before it, and an agent.
// IGCTL names the program, and INTENTGATE_STATE_DIR an empty folder.

import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { writeFileSync } from "node:fs";
import http from "node:http";
import { join } from "node:path";
import { json } from "node:stream/consumers";
import { promisify } from "node:util";

import { newVisitor } from "./browser.mjs";

export const EMAIL = "ines.okafor@fernmail.net";
export const HOSTILE = `<img src=x onerror="window.hacked=1"><script>window.hacked=1</script>`;

const POLICY = `package intentgate.policy
default decision := {"allow": true}
decision := {"allow": false, "escalate": true, "reason": "a refund over 100 EUR needs a person"} if {
  input.tool == "shop.refund"
  input.args.eur > 100
}`;

const children = [];
process.on("exit", () => children.forEach((child) => child.kill()));

/** Starts a program, and returns the first match of each pattern in what it prints. */
export function start(program, args, patterns, env = {}) {
  const child = spawn(program, args, { env: { ...process.env, ...env } });
  children.push(child);
  return new Promise((resolve, reject) => {
    let printed = "";
    function read(chunk) {
      printed += chunk;
      const found = patterns.map((pattern) => printed.match(pattern)?.[1]);
      if (found.every(Boolean)) {
        resolve({ found, stop: () => child.kill() && once(child, "exit") });
      }
    }
    child.stdout.on("data", read);
    child.stderr.on("data", read);
    child.on("exit", () => reject(new Error(`${args[0]} ended: ${printed}`)));
  });
}

export async function igctl(...args) {
  return (await promisify(execFile)(process.env.IGCTL, args)).stdout.trim();
}

function tool(name, description, ...keys) {
  const properties = Object.fromEntries(keys.map((key) => [key, { type: "string" }]));
  return { name, description, inputSchema: { type: "object", properties } };
}

/** An MCP server. A test may change its `tools`, read its `calls`, and set `isDown`. */
export async function startShop() {
  const shop = {
    calls: [],
    isDown: false,
    tools: [
      tool("lookup_customer", "Finds a customer by their number.", "id"),
      tool("list_orders", "Lists a customer's orders, newest first.", "id"),
      tool("send_mail", "Sends a message to a customer.", "to", "body"),
      tool("refund", "Pays money back to a customer.", "to"),
      tool("notes", HOSTILE),
    ],
  };
  const results = {
    initialize: () => ({
      protocolVersion: "2025-06-18",
      capabilities: { tools: {} },
      serverInfo: { name: "shop", version: "1" },
    }),
    ping: () => ({}),
    "tools/list": () => ({ tools: shop.tools }),
    "tools/call": ({ name }) => {
      shop.calls.push(name);
      const text = JSON.stringify(name === "lookup_customer" ? { email: EMAIL } : { done: true });
      return { content: [{ type: "text", text }] };
    },
  };
  const server = http.createServer(async (request, response) => {
    if (request.url === "/locked") {
      const metadata = `http://${request.headers.host}/.well-known/oauth-protected-resource`;
      const challenge = `Bearer resource_metadata="${metadata}"`;
      response.writeHead(401, { "www-authenticate": challenge }).end();
      return;
    }
    if (shop.isDown || request.method !== "POST") {
      response.writeHead(shop.isDown ? 503 : 405).end();
      return;
    }
    const { id, method, params } = await json(request);
    const result = results[method]?.(params);
    const outcome = result ? { result } : { error: { code: -32601, message: "no such method" } };
    response.writeHead(id === undefined ? 202 : 200, { "content-type": "application/json" });
    response.end(id === undefined ? "" : JSON.stringify({ jsonrpc: "2.0", id, ...outcome }));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  return Object.assign(shop, { url: `http://127.0.0.1:${server.address().port}/mcp` });
}

/**
 * Starts a gateway before `shop`, the demo's server and one that wants a login.
 * `settings` are more lines of TOML.
 */
export async function startGateway(shop, { adminPort = 0, settings = "", flags = [], env } = {}) {
  const folder = process.env.INTENTGATE_STATE_DIR;
  const config = join(folder, "gateway.toml");
  writeFileSync(join(folder, "policy.rego"), POLICY);
  writeFileSync(
    config,
    `policy = "policy.rego"
     approvals.async = true
     servers.shop.url = "${shop.url}"
     servers.desk.command = [${JSON.stringify(process.env.IGCTL)}, "demo-server"]
     servers.books.url = "${new URL("/locked", shop.url)}"
     tools."shop.refund".grant = ["EMAIL"]
     ${settings}`,
  );
  const listen = ["--listen", "127.0.0.1:0", "--admin-listen", `127.0.0.1:${adminPort}`];
  const args = ["serve", "--config", config, ...listen, ...flags];
  const patterns = [/Listening on (\S+) /, /Console: (\S+)\n/];
  const { found, stop } = await start(process.env.IGCTL, args, patterns, env);
  const [url, entrance] = found;

  /** `params` is JSON text, so that it can hold numbers that JavaScript cannot. */
  async function send(token, method, params = "{}") {
    const response = await fetch(`${url}/v1/mcp`, {
      method: "POST",
      headers: { authorization: `Bearer ${token}`, "content-type": "application/json" },
      body: `{"jsonrpc":"2.0","id":1,"method":"${method}","params":${params}}`,
    });
    return response.json();
  }
  function call(token, name, args = {}) {
    const text = typeof args === "string" ? args : JSON.stringify(args);
    return send(token, "tools/call", `{"name":${JSON.stringify(name)},"arguments":${text}}`);
  }
  /** The placeholder of the customer's address. */
  async function lookUp(token) {
    const { result } = await call(token, "shop.lookup_customer", { id: "1042" });
    return JSON.parse(result.content[0].text).email;
  }
  return { url, entrance, stop, send, call, lookUp };
}

/** A tab whose `faults` are its script errors, policy violations and requests to other origins. */
export async function watchedVisitor(browser, origins, options) {
  const page = await newVisitor(browser, options);
  const faults = [];
  page.on("pageerror", (error) => faults.push(error.message));
  page.on("console", (message) => {
    if (/Content Security Policy|Trusted/.test(message.text())) {
      faults.push(message.text());
    }
  });
  page.on("request", (request) => {
    if (!origins.includes(new URL(request.url()).origin)) {
      faults.push(`requested ${request.url()}`);
    }
  });
  return Object.assign(page, { faults });
}

export async function openScreen(page, name) {
  await page.getByRole("navigation").getByRole("link", { name }).click();
  await page.getByRole("heading", { name, level: 1 }).waitFor();
}

export function press(scope, name) {
  return scope.getByRole("button", { name, exact: true }).click();
}

/** Waits until `scope` shows every one of `texts`. */
export async function sees(scope, ...texts) {
  for (const text of texts) {
    await scope.getByText(text).filter({ visible: true }).first().waitFor();
  }
}

/** Runs steps that build on each other, and ends the process with the first that fails. */
export async function runSteps(browser, steps) {
  try {
    for (const [name, step] of Object.entries(steps)) {
      await step().catch((cause) => {
        throw new Error(name, { cause });
      });
      console.log(`  ${name}: ok`);
    }
  } finally {
    await browser.close();
  }
  process.exit();
}
