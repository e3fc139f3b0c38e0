// One gateway with its own TLS and tokens of three seconds: the official clients, MCP's
// conformance suite, and what a reload of the settings changes.

import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, readFileSync, readdirSync, writeFileSync } from "node:fs";
import { createServer } from "node:net";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";

import * as harness from "./signin_harness.mjs";
import { python, typescript } from "./signin_sdks.mjs";

const { allow, assertRefused, authorization, call, check, eventually, gateway, newTokens } =
  harness;
const { note, redirectUri, refresh, register, resource, serve, settings, statusOf, visit } =
  harness;
const TOKEN_LIFETIME_MS = 3000;

const documents = await serve(
  (request, response) => {
    const client_id = documents + request.url.replace("/impostor", "/client");
    // Like a desktop program's, its loopback address names no port.
    const document = {
      client_id,
      client_name: "Published app",
      redirect_uris: ["http://127.0.0.1/callback"],
    };
    const status = request.url === "/moved.json" ? 302 : 200;
    response.writeHead(status, { "content-type": "application/json", location: "/client.json" });
    response.end(JSON.stringify(document));
  },
  { tls: true },
);
const clientMetadataUrl = `${documents}/client.json`;

const clients = {
  "Python, modern": () => python({ modern: true }),
  "Python, legacy": () => python({ modern: false }),
  "TypeScript, modern": () => typescript({ modern: true }),
  "TypeScript, legacy": () => typescript({ modern: false }),
  "TypeScript, with a metadata document": () => typescript({ modern: true, clientMetadataUrl }),
};
const conversations = [];
for (const [name, connect] of Object.entries(clients)) {
  await check(`${name}: from a 401 to a tool call`, async () => {
    const client = await connect();
    const conversation = { name, client };
    conversations.push(conversation);
    conversation.text = (await client.call("read_text_file", { path: note })).text;
    assert.match(conversation.text, /^Write to \[EMAIL_\w+\]$/);
    assert.equal(
      client.opened[0].includes(encodeURIComponent(clientMetadataUrl)),
      name.includes("document"),
    );
  });
}

await sleep(TOKEN_LIFETIME_MS);
for (const { name, client, text } of conversations) {
  await check(
    `${name}: a placeholder outlasts its token, with no second visit to the browser`,
    async () => {
      const path = join(settings.files, `${name}.txt`);
      const written = await client.call("write_file", { path, content: text });
      assert.ok(!written.isError, written.text);
      assert.equal(readFileSync(path, "utf8"), readFileSync(note, "utf8"));
      assert.equal(client.opened.length, 1);
    },
  );
  await client.close();
}

await check("TypeScript, over HTTP+SSE: from a 401 to a tool call", async () => {
  const client = await typescript({ modern: false, url: `${gateway}/sse` });
  assert.match((await client.call("read_text_file", { path: note })).text, /^Write to /);
  await client.close();
});

async function freePort() {
  const server = createServer();
  await once(server.listen(0, "127.0.0.1"), "listening");
  const { port } = server.address();
  await once(server.close(), "close");
  return port;
}

await check("the conformance suite's authorization-server scenarios", async () => {
  const port = await freePort();
  const { client_id } = await register({ redirect_uris: [`http://127.0.0.1:${port}/callback`] });
  const results = mkdtempSync(join(settings.files, "conformance-"));
  const flags = [
    "--url",
    gateway,
    "--client-id",
    client_id,
    "--resource",
    resource,
    "--port",
    port,
    "-o",
    results,
  ];
  const suite = spawn(process.execPath, [settings.conformance, "authorization", ...flags]);
  try {
    for await (const line of createInterface({ input: suite.stdout })) {
      if (line.startsWith(`${gateway}/oauth/authorize`)) {
        await allow(line);
      }
    }
  } finally {
    suite.kill();
  }
  const files = readdirSync(results, { recursive: true }).filter((file) =>
    file.endsWith("checks.json"),
  );
  const checks = files.flatMap((file) => JSON.parse(readFileSync(join(results, file))));
  assert.deepEqual(checks.map(({ id, status }) => `${id} ${status}`).sort(), [
    "authorization-code-grant SUCCESS",
    "authorization-server-metadata SUCCESS",
    "authorization-server-metadata-cimd SUCCESS",
  ]);
});

await check(
  "a metadata document names its publisher, and must name itself without a redirect",
  async () => {
    const { page } = await visit(authorization(clientMetadataUrl).url);
    assert.match(
      await page.innerText("main"),
      new RegExp(`Publisher\\s+${new URL(documents).host}`),
    );
    for (const [path, reason] of [
      ["/impostor.json", /another client_id/],
      ["/moved.json", /cannot be fetched/],
    ]) {
      const { response } = await visit(authorization(documents + path).url);
      assert.equal(response.status(), 400);
      assert.match(await page.innerText("main"), reason);
    }
  },
);

const { client_id: clientId } = await register();
const original = readFileSync(settings.config, "utf8");

/** Changes the settings. Switching `registration` shows when the gateway has taken them up. */
async function reload(changed, { registration }) {
  writeFileSync(
    settings.config,
    changed.replace("[signin]", `[signin]\nregistration = ${registration}`),
  );
  await eventually(async () => {
    const metadata = await (
      await fetch(`${gateway}/.well-known/oauth-authorization-server`)
    ).json();
    assert.equal("registration_endpoint" in metadata, registration);
  });
}

await check(
  "a refresh takes up a changed profile and keeps its budget, and ends without one",
  async () => {
    let ada = await newTokens(clientId);
    const bob = await newTokens(clientId, "bob");
    for (let calls = 0; calls < 2; calls++) {
      ada = await refresh(clientId, ada);
      assert.match(await call(ada), /^Write to/);
    }
    assert.match(
      await harness.igctl("audit", "tail"),
      /admin\/sign-in +sign-in of bob@corp.example through Notes app/,
    );
    const changed = original
      .replace('"read_*", "write_file"', '"read_*"')
      .replace('["auditors"]', '["others"]');
    await reload(changed, { registration: false });
    assertRefused(await register(), "invalid_request", /signin.registration/);
    assertRefused(await refresh(clientId, bob), "invalid_grant", /no profile/);

    ada = await refresh(clientId, ada);
    assert.match(
      await call(ada, "write_file", { path: note, content: "" }),
      /^refused.*tool_allow/,
    );
    assert.match(await call(ada), /^Write to/);
    assert.match(await call(ada), /^refused.*max_calls/);
  },
);

async function revealStatus({ reveal_key }) {
  const headers = { authorization: `Bearer ${reveal_key}`, "content-type": "application/json" };
  return (
    await fetch(`${gateway}/v1/reveal`, { method: "POST", headers, body: '{"text":"hello"}' })
  ).status;
}

const strict = original.replace(
  "[signin]",
  "[signin]\nlifetime_s = 3\nmax_registrations = 2\nregistration_lifetime_s = 4",
);
const isRegistered = async ({ client_id }) =>
  (await fetch(authorization(client_id).url, { redirect: "manual" })).status === 303;

await check("a sign-in ends by itself, and registrations are bounded and expire", async () => {
  await reload(strict, { registration: true });
  const allowed = await register();
  const first = await newTokens(allowed.client_id);
  const tokens = await refresh(allowed.client_id, first);
  assert.equal(await statusOf(tokens), 200);
  assert.equal(await revealStatus(tokens), 200);

  const flood = [await register(), await register(), await register()];
  assert.deepEqual(await Promise.all([allowed, ...flood].map(isRegistered)), [
    true,
    false,
    true,
    true,
  ]);

  await sleep(4000);
  assert.equal(await statusOf(tokens), 401);
  assert.equal(await revealStatus(tokens), 403);
  assert.deepEqual(await Promise.all([allowed, ...flood].map(isRegistered)), [
    false,
    false,
    false,
    false,
  ]);
  // This error makes a client register again.
  assertRefused(await refresh(allowed.client_id, tokens), "invalid_client");
  assertRefused(await refresh(clientId, tokens), "invalid_grant", /has ended/);
});

await check("a registration needs redirect addresses that keep a code safe", async () => {
  for (const redirect_uris of [
    [],
    ["http://app.example/cb"],
    ["javascript:alert(1)"],
    [`${redirectUri}#x`],
  ]) {
    assertRefused(await register({ redirect_uris }), "invalid_redirect_uri");
  }
  assertRefused(await register({ redirect_uris: "x" }), "invalid_client_metadata");
  assertRefused(
    await register({ client_name: "x".repeat(100_000) }),
    "invalid_request",
    /longer than/,
  );
});

await check("one address can register only so often", async () => {
  await reload(original, { registration: false });
  await reload(original.replace("[signin]", "[signin]\nregistrations_per_min = 1"), {
    registration: true,
  });
  // A new minute may begin among these.
  const answers = [await register(), await register(), await register()];
  assert.ok(answers.some((answer) => answer.status === 429));
});

await harness.finish();
