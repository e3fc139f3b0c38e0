// Runs `igctl` as a user does, with a state folder of its own.

import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, dirname, join } from "node:path";
import { createInterface } from "node:readline";

const children = new Set();
const folders = [];
process.on("exit", () => {
  children.forEach((child) => child.kill("SIGKILL"));
  folders.forEach((folder) => rmSync(folder, { recursive: true, force: true, maxRetries: 5 }));
});
process.on("SIGTERM", () => process.exit(1));

/** Starts a program that ends with this one at the latest. Its `log` holds its standard error. */
export function start(program, args, env) {
  const child = spawn(program, args, { env });
  children.add(child);
  child.log = "";
  child.stderr.on("data", (chunk) => (child.log += chunk));
  child.ended = once(child, "close").then(([code]) => code);
  return child;
}

/** Waits until a server has logged its address, and returns that. */
export async function addressOf(child) {
  for (;;) {
    const [, url] = child.log.match(/^Listening on (\S+)\s/m) ?? [];
    if (url) {
      return url;
    }
    const event = await Promise.race([once(child.stderr, "data"), child.ended]);
    assert(Array.isArray(event), `it did not start: ${child.log}`);
  }
}

export class Igctl {
  /** `program` must be named `igctl`. */
  constructor(program, variables = {}) {
    this.program = program;
    this.folder = mkdtempSync(join(tmpdir(), "igctl oauth "));
    folders.push(this.folder);
    const inherited = Object.entries(process.env).filter(([name]) => !name.startsWith("INTENTGATE_"));
    this.env = {
      ...Object.fromEntries(inherited),
      PATH: `${dirname(program)}${delimiter}${process.env.PATH}`,
      INTENTGATE_STATE_DIR: join(this.folder, "state"),
      ...variables,
    };
  }

  file(name, text) {
    const path = join(this.folder, name);
    writeFileSync(path, text);
    return path;
  }

  start(args, variables = {}) {
    return start(this.program, args, { ...this.env, ...variables });
  }

  /** Runs a command that must succeed, and returns all that it printed. */
  async run(...args) {
    const child = this.start(args);
    let output = "";
    child.stdout.on("data", (chunk) => (output += chunk));
    assert.equal(await child.ended, 0, child.log);
    return { output: output.trim(), log: child.log };
  }

  async serve(config, address = "127.0.0.1:0") {
    const child = this.start(["serve", "--listen", address, "--config", config]);
    child.url = await addressOf(child);
    return child;
  }

  /** Pastes the command that `error` names into a shell, and has `browse` open its link. */
  async logIn(error, browse) {
    const [, command] = error.match(/`(igctl login [^`]+)`/) ?? assert.fail(`no command in: ${error}`);
    const child = start("sh", ["-c", `exec ${command} --no-browser`], this.env);
    for await (const link of createInterface({ input: child.stdout })) {
      await browse(link);
    }
    assert.equal(await child.ended, 0, child.log);
  }
}

/** Runs the checks in order, and prints a line of JSON for each. One that fails ends the run. */
export async function report(checks) {
  for (const [name, check] of Object.entries(checks)) {
    try {
      console.log(JSON.stringify({ name, note: (await check()) ?? null }));
    } catch (error) {
      console.log(JSON.stringify({ name, error: String(error.stack ?? error) }));
      return 1;
    }
  }
  return 0;
}
