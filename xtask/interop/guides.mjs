// Follows the pages of `docs/guides`, and plays the people and the hosted services that they need.
//
// Usage: guides.mjs SETTINGS_JSON [PAGE...], with `igctl`, the repository's `root`, a `python` that
// has the pinned packages, and cargo's `target` folder. Without a page, it follows them all.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { copyFileSync, readdirSync, readFileSync } from "node:fs";
import { homedir } from "node:os";
import { delimiter, dirname, join } from "node:path";

import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";

import { Reader } from "./guide_reader.mjs";
import { team } from "./guide_team.mjs";
import { addressOf, report, start } from "./igctl.mjs";

const { igctl, root, python, target } = JSON.parse(process.argv[2]);
const folder = join(root, "docs/guides");

const npmSetting = (name) => execFileSync("npm", ["config", "get", name], { encoding: "utf8" }).trim();

/** The reader has a new home folder, but keeps this user's tools and downloads. */
const tools = {
  PATH: [dirname(python), dirname(process.execPath), process.env.PATH].join(delimiter),
  CARGO_HOME: process.env.CARGO_HOME ?? join(homedir(), ".cargo"),
  CARGO_TARGET_DIR: target,
  RUSTUP_HOME: process.env.RUSTUP_HOME ?? join(homedir(), ".rustup"),
  npm_config_cache: npmSetting("cache"),
  npm_config_registry: npmSetting("registry"),
};

async function desktop(reader, page) {
  let client;
  const call = async (name, args) => (await client.callTool({ name, arguments: args })).content[0].text;
  const path = () => join(reader.folder, "settings.env");
  const read = () => call("read_text_file", { path: path() });
  const actions = {
    "restarts the client": async () => {
      await client?.close();
      const { command, args, env } = JSON.parse(readFileSync(join(reader.folder, ".mcp.json"))).mcpServers.igctl;
      client = new Client({ name: "desktop", version: "1" });
      const options = { command, args, env: { ...reader.env, ...env }, cwd: reader.folder, stderr: "ignore" };
      await client.connect(new StdioClientTransport(options));
    },
    "asks to read the file": read,
    "asks to change the port": async () => {
      const content = (await read()).replace("PORT=3000", "PORT=4000");
      return call("write_file", { path: path(), content });
    },
    "quits the client": () => client.close(),
  };
  await reader.follow(page, actions).finally(() => client?.close());
}

async function support(reader, page) {
  const record = join(reader.home, "requests");
  const env = { ...process.env, PYTHONPATH: join(root, "xtask/interop"), PROVIDER_KEY: "the-key-of-the-provider" };
  const provider = await addressOf(start(python, ["-m", "model_provider", record], env));
  reader.addresses.push(["https://api.openai.com", provider]);
  reader.env.OPENAI_API_KEY = env.PROVIDER_KEY;
  await reader.movePort(8080);
  await reader.follow(page, {
    "looks at what the provider received": () => {
      const received = readFileSync(record, "utf8");
      assert.match(received, /delivered to \[EMAIL_/);
      assert.doesNotMatch(received, /Okafor|fernmail/i);
      return received.match(/Has [^"]+/)[0];
    },
  });
}

async function service(reader, page) {
  reader.env.IGCTL_SOURCE = root;
  await reader.movePort(3000);
  await reader.follow(page, {
    "takes the workspace's versions": () => copyFileSync(join(root, "Cargo.lock"), join(reader.folder, "Cargo.lock")),
  });
}

async function deploy(reader, page) {
  await reader.movePort(8443);
  await reader.movePort(9443);
  await reader.follow(page);
}

const GUIDES = {
  "deploy.md": deploy,
  "desktop-agent.md": desktop,
  "rust-service.md": service,
  "support-agent.md": support,
  "team.md": team,
};
assert.deepEqual(readdirSync(folder).sort(), Object.keys(GUIDES), "each page needs an entry in GUIDES");

const chosen = process.argv.length > 3 ? process.argv.slice(3) : Object.keys(GUIDES);
let failed = 0;
for (const name of chosen) {
  failed |= await report({ [name]: () => GUIDES[name](new Reader(igctl, tools), join(folder, name)) });
}
process.exit(failed);
