// Codes, refreshes and revocations, and what a token may do.

import assert from "node:assert/strict";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";

import * as harness from "./signin_harness.mjs";

const { assertEnded, assertRefused, call, check, gateway, headerOf, igctl, newCode, newTokens } =
  harness;
const { post, redirectUri, refresh, register, settings, statusOf } = harness;
const GRACE_MS = 2000;

async function checkCodes(clientId, otherId) {
  await check("a wrong verifier, redirect address, client or resource gets no token", async () => {
    const mistakes = [
      { code_verifier: "x".repeat(43) },
      { redirect_uri: `${redirectUri}/` },
      { client_id: otherId },
    ];
    for (const mistake of mistakes) {
      const form = await newCode(clientId);
      assertRefused(
        await post("/oauth/token", { ...form, ...mistake }),
        "invalid_grant",
        /verifier|another/,
      );
      assertRefused(await post("/oauth/token", form), "invalid_grant", /used/);
    }
    const form = { ...(await newCode(clientId)), resource: "https://other.example/mcp" };
    assertRefused(await post("/oauth/token", form), "invalid_target");
    assertRefused(await post("/oauth/token", { grant_type: "password" }), "unsupported_grant_type");
  });

  await check("a replayed code is refused, and ends the sign-in that it began", async () => {
    const form = await newCode(clientId);
    const tokens = await post("/oauth/token", form);
    assertRefused(
      await post("/oauth/token", { ...form, code_verifier: "x".repeat(43) }),
      "invalid_grant",
    );
    assert.deepEqual([await statusOf(tokens), await statusOf(tokens)], [200, 200]);
    assertRefused(await post("/oauth/token", form), "invalid_grant");
    await assertEnded(clientId, tokens);
  });

  await check("of eight requests at once with one code, one gets tokens", async () => {
    const form = await newCode(clientId);
    const answers = await Promise.all(Array.from({ length: 8 }, () => post("/oauth/token", form)));
    assert.equal(answers.filter((answer) => answer.status === 200).length, 1);
  });

  await check("a code is redeemed without the parameters that OAuth 2.1 leaves out", async () => {
    const form = { ...(await newCode(clientId)), redirect_uri: "", resource: "" };
    assert.equal((await post("/oauth/token", form)).status, 200);
  });

  await check("a client that has a secret must present it", async () => {
    const { client_id, client_secret } = await register({
      token_endpoint_auth_method: "client_secret_basic",
    });
    const basic = { authorization: `Basic ${btoa(`${client_id}:${client_secret}`)}` };
    const { refresh_token } = await post("/oauth/token", await newCode(client_id), basic);
    const form = { grant_type: "refresh_token", client_id, refresh_token };
    assertRefused(await post("/oauth/token", form), "invalid_client");
    assertRefused(
      await post("/oauth/token", { ...form, client_secret: "wrong" }),
      "invalid_client",
    );
    assertRefused(
      await post("/oauth/revoke", { client_id, token: refresh_token }),
      "invalid_client",
    );
    assert.equal((await post("/oauth/token", { ...form, client_secret })).status, 200);
  });
}

async function checkRefreshes(clientId, otherId) {
  await check("a token has its person's profile", async () => {
    const ada = await newTokens(clientId);
    assert.match(await call(ada, "list_allowed_directories", {}), /^refused.*tool_allow/);
    assert.match(
      await call(ada, "write_file", { path: "/elsewhere/x", content: "" }),
      /^refused.*argument/,
    );
    assert.ok(ada.expires_in > 800 && ada.expires_in < 900 && headerOf(ada).sub === "ada");

    const bob = await newTokens(clientId, "bob");
    assert.match(await call(bob), /^Write to/);
    assert.match(
      await call(bob, "write_file", { path: join(settings.files, "x"), content: "" }),
      /^refused/,
    );
    assert.deepEqual([bob.reveal_key, bob.memory_signing_key], [undefined, undefined]);
  });

  await check("budgets, placeholders and memory carry on across refreshes", async () => {
    const first = await newTokens(clientId);
    const text = await call(first);
    // A token that is made in another second has another expiry.
    await sleep(1000);
    const second = await refresh(clientId, first);
    assert.notEqual(second.access_token, first.access_token);
    assert.deepEqual([await call(second), await call(first)], [text, text]);
    assert.match(await call(await refresh(clientId, second)), /^refused.*max_calls/);
    assert.ok(first.memory_signing_key && second.memory_signing_key === first.memory_signing_key);
    assert.equal(headerOf(second).jti, headerOf(first).jti);

    const headers = {
      authorization: `Bearer ${first.reveal_key}`,
      "content-type": "application/json",
    };
    const revealed = await fetch(`${gateway}/v1/reveal`, {
      method: "POST",
      headers,
      body: JSON.stringify({ text }),
    });
    assert.equal((await revealed.json()).text, "Write to grace@navy.example");
    assert.notEqual(await call(await newTokens(clientId)), text);
  });

  await check(
    "one refresh sent several times at once keeps the sign-in, and a later replay ends it",
    async () => {
      const first = await newTokens(clientId);
      const answers = await Promise.all(Array.from({ length: 6 }, () => refresh(clientId, first)));
      assert.deepEqual(
        answers.map((answer) => answer.status),
        Array(6).fill(200),
      );
      assert.equal(new Set(answers.map((answer) => answer.refresh_token)).size, 1);
      assert.notEqual(answers[0].refresh_token, first.refresh_token);
      await sleep(GRACE_MS);
      assert.equal(await statusOf(answers[0]), 200);
      assertRefused(await refresh(clientId, first), "invalid_grant", /used before/);
      await assertEnded(clientId, answers[0]);
    },
  );

  await check(
    "a refresh token whose successor has been used ends the sign-in at once",
    async () => {
      const first = await newTokens(clientId);
      const third = await refresh(clientId, await refresh(clientId, first));
      assertRefused(await refresh(clientId, first), "invalid_grant", /used before/);
      await assertEnded(clientId, third);
    },
  );

  await check(
    "another client's or a forged refresh token is refused, and ends nothing",
    async () => {
      const tokens = await newTokens(clientId);
      assertRefused(await refresh(otherId, tokens), "invalid_grant", /another client/);
      const forged = { refresh_token: tokens.refresh_token.replace(".0.", ".1.") };
      assertRefused(await refresh(clientId, forged), "invalid_grant", /unknown/);
      assert.equal(await statusOf({ access_token: tokens.refresh_token }), 401);
      assert.equal((await refresh(clientId, tokens)).status, 200);
    },
  );
}

async function checkRevocations(clientId) {
  const revokers = {
    "a client revokes its refresh token": (tokens) =>
      post("/oauth/revoke", { client_id: clientId, token: tokens.refresh_token }),
    "a client revokes its access token": (tokens) =>
      post("/oauth/revoke", { client_id: clientId, token: tokens.access_token }),
    "the operator revokes an access token": (tokens) =>
      igctl("revoke", "--token", tokens.access_token),
    "the operator revokes an id": (tokens) => igctl("revoke", "--jti", headerOf(tokens).jti),
  };
  for (const [name, revoke] of Object.entries(revokers)) {
    await check(`${name}, and all tokens of the sign-in end`, async () => {
      const first = await newTokens(clientId);
      const child = {
        access_token: (await igctl("attenuate", first.access_token, "--max-calls", "1")).trim(),
      };
      const second = await refresh(clientId, first);
      assert.equal(await statusOf(child), 200);
      await revoke(second);
      await assertEnded(clientId, second);
      assert.deepEqual([await statusOf(first), await statusOf(child)], [401, 401]);
    });
  }

  await check(
    "a narrowed token cannot end its sign-in, and an access token cannot be renewed",
    async () => {
      const tokens = await newTokens(clientId);
      const token = (await igctl("attenuate", tokens.access_token, "--ttl", "1m")).trim();
      assertRefused(
        await post("/oauth/revoke", { client_id: clientId, token }),
        "unsupported_token_type",
      );
      assert.equal(
        (await post("/oauth/revoke", { client_id: clientId, token: "unknown" })).status,
        200,
      );
      await assert.rejects(igctl("mint", "--renew", tokens.access_token), /only from signing in/);
      assert.equal(await statusOf(tokens), 200);
    },
  );

  await check("the operator finds a sign-in in the list of tokens", async () => {
    const { jti } = headerOf(await newTokens(clientId, "bob"));
    const lines = (await igctl("tokens", "list", "--json"))
      .split("\n")
      .filter((line) => line.includes(jti));
    assert.equal(lines.length, 1);
    assert.match(lines[0], /sign-in of bob@corp.example through Notes app, profile audit/);
  });
}

export async function checkTokens() {
  const { client_id: clientId } = await register();
  const { client_id: otherId } = await register();
  await checkCodes(clientId, otherId);
  await checkRefreshes(clientId, otherId);
  await checkRevocations(clientId);
}
