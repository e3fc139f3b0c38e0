// Follows a page of `docs/guides` as its reader would, in an empty home folder.
//
// | On the page                  | The reader                                                  |
// | an `sh` block                | runs it in one shell that lasts for the whole page          |
// | a block with `title="NAME"`  | saves it as that file, in the shell's working folder        |
// | `<!-- reader: ACTION -->`    | does what the text before it asks, such as use a browser    |
// | a `text` block               | finds its lines, in order, in the output of the step before |

import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { copyFileSync, mkdirSync, mkdtempSync, readFileSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import net from "node:net";
import { tmpdir } from "node:os";
import { delimiter, join } from "node:path";
import { createInterface } from "node:readline";

const STEP = /^```(?<language>\w+)(?: title="(?<file>.+)")?\n(?<text>[^]*?)^```$|^<!-- reader: (?<action>.+) -->$/gm;
const END_OF_STEP = "the step has ended in ";
const STEP_TIMEOUT_MS = 15 * 60_000;

/** What differs from run to run: `...` stands for any text, and an id or a time for any other. */
const VARYING = [
  [/\\\.\\\.\\\./g, ".*"],
  [/_[0-9a-f]{10}\b/g, "_[0-9a-f]{10}"],
  [/\d{4}-\d\d-\d\dT\S+/g, "\\S+"],
  [/ +/g, " +"],
];

export async function freePort() {
  const server = net.createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address();
  await once(server.close(), "close");
  return port;
}

function patternOf(line) {
  const literal = line.trim().replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");
  const pattern = VARYING.reduce((text, [part, any]) => text.replace(part, any), literal);
  return new RegExp(`^${pattern}$`);
}

/** Whether each line of `shown` is a line of `output`, in the same order. */
function shows(output, shown) {
  const missing = shown.split("\n").filter(Boolean).map(patternOf);
  for (const line of output.split("\n")) {
    if (missing[0]?.test(line.trim())) {
      missing.shift();
    }
  }
  return missing.length === 0;
}

export class Reader {
  /** Gets each line that a command prints, while the command still runs. */
  onLine = async () => {};
  /** Pairs of an address on the page and the one on loopback that takes its place. */
  addresses = [];

  /** `igctl` is installed as a copy, so that it can find nothing beside itself. */
  constructor(igctl, variables) {
    this.home = realpathSync(mkdtempSync(join(tmpdir(), "guide-")));
    this.folder = this.home;
    const bin = join(this.home, "bin");
    mkdirSync(bin);
    copyFileSync(igctl, join(bin, "igctl"));
    const inherited = Object.entries(process.env).filter(([name]) => !/^(INTENTGATE|OPENAI|XDG)_/.test(name));
    this.env = { ...Object.fromEntries(inherited), ...variables, HOME: this.home, BROWSER: "true" };
    this.env.PATH = `${bin}${delimiter}${this.env.PATH}`;
  }

  /** Gives the page a free port in place of this one of loopback, and returns it. */
  async movePort(port) {
    const free = await freePort();
    this.addresses.push([`127.0.0.1:${port}`, `127.0.0.1:${free}`]);
    return free;
  }

  /** Takes every step of the page. An action may return text, which counts as its output. */
  async follow(path, actions = {}) {
    const written = readFileSync(path, "utf8");
    const page = this.addresses.reduce((text, [from, to]) => text.replaceAll(from, to), written);
    const faults = [];
    let output = "";
    this.#openShell();
    try {
      for (const { groups } of page.matchAll(STEP)) {
        const { language, file, text, action } = groups;
        if (action) {
          output = await actions[action]();
        } else if (file) {
          writeFileSync(join(this.folder, file), text);
        } else if (language === "sh") {
          output = await this.run(text);
        } else if (language !== "text") {
          assert.fail(`nothing tries this block of ${language}:\n${text}`);
        } else if (!shows(output, text)) {
          faults.push(`The page shows:\n${text}but the step gave:\n${output}`);
        }
      }
    } catch (error) {
      faults.push(error.stack);
    } finally {
      await this.#leave();
    }
    assert(faults.length === 0, faults.join("\n\n"));
  }

  /** Runs commands that must all succeed, and returns what they printed. */
  async run(commands) {
    const timer = setTimeout(() => this.#stopShell(), STEP_TIMEOUT_MS);
    this.shell.stdin.write(`{ ${commands}\n} </dev/null; printf '\\n%s\\n' "${END_OF_STEP}$PWD"\n`);
    let output = "";
    try {
      for (;;) {
        const { value: line } = await this.lines.next();
        assert(line !== undefined, `These commands failed:\n${commands}They printed:\n${output}`);
        if (line.startsWith(END_OF_STEP)) {
          this.folder = line.slice(END_OF_STEP.length);
          return output;
        }
        output += `${line}\n`;
        await this.onLine(line);
      }
    } finally {
      clearTimeout(timer);
    }
  }

  /** The shell leads a process group, so that what a page has left running ends with it. */
  #openShell() {
    this.shell = spawn("bash", ["-e", "-o", "pipefail"], { cwd: this.home, env: this.env, detached: true });
    this.closed = once(this.shell, "close");
    this.shell.on("exit", () => this.#stopShell());
    this.lines = createInterface({ input: this.shell.stdout })[Symbol.asyncIterator]();
    this.shell.stdin.write("exec 2>&1\n");
  }

  #stopShell() {
    try {
      process.kill(-this.shell.pid, "SIGKILL");
    } catch (error) {
      assert.equal(error.code, "ESRCH");
    }
  }

  async #leave() {
    this.#stopShell();
    await this.closed;
    rmSync(this.home, { recursive: true, force: true, maxRetries: 5 });
  }
}
