// A service exchanges the provider's JWT for a token (RFC 8693).

import assert from "node:assert/strict";
import { setTimeout as sleep } from "node:timers/promises";

import * as harness from "./signin_harness.mjs";

const {
  assertRefused,
  call,
  check,
  eventually,
  headerOf,
  igctl,
  post,
  resource,
  settings,
  statusOf,
} = harness;

async function jwtOf(service, audience = resource) {
  const response = await fetch(`${settings.issuer}/token`, {
    method: "POST",
    headers: { authorization: `Basic ${btoa(`${service}:secret`)}` },
    body: new URLSearchParams({ grant_type: "client_credentials", resource: audience }),
  });
  const answer = await response.json();
  assert.ok(answer.access_token, answer.error_description);
  return answer.access_token;
}

function exchange(subject_token, changes = {}) {
  const grant_type = "urn:ietf:params:oauth:grant-type:token-exchange";
  const subject_token_type = "urn:ietf:params:oauth:token-type:jwt";
  return post("/oauth/token", {
    grant_type,
    subject_token,
    subject_token_type,
    resource,
    ...changes,
  });
}

export async function checkServices() {
  await check("a service exchanges its JWT, and its budget and placeholders carry on", async () => {
    const jwt = await jwtOf("nightly");
    const answers = await Promise.all(Array.from({ length: 4 }, () => exchange(jwt)));
    assert.equal(new Set(answers.map((answer) => headerOf(answer).jti)).size, 1);
    const [first] = answers;
    assert.equal(first.issued_token_type, "urn:ietf:params:oauth:token-type:access_token");
    assert.equal(first.refresh_token, undefined);
    assert.ok(first.expires_in <= 120, "the token outlasts its JWT");

    const text = await call(first);
    assert.match(text, /^Write to \[EMAIL_/);
    const second = await exchange(await jwtOf("nightly"));
    assert.deepEqual([await call(second), await call(second)], [text, text]);
    assert.match(await call(await exchange(await jwtOf("nightly"))), /^refused.*max_calls/);
  });

  await check(
    "only the operator ends a service's sign-in, and its earlier JWTs stay refused",
    async () => {
      const jwt = await jwtOf("nightly");
      const unused = await jwtOf("nightly");
      const tokens = await exchange(jwt);
      assertRefused(
        await post("/oauth/revoke", { token: tokens.access_token }),
        "unsupported_token_type",
      );
      await igctl("revoke", "--jti", headerOf(tokens).jti);
      await eventually(async () =>
        assert.deepEqual([await statusOf(tokens), await statusOf(tokens)], [401, 401]),
      );
      assertRefused(await exchange(unused), "invalid_request", /newer JWT/);
      await sleep(1000);
      assert.match(await call(await exchange(await jwtOf("nightly"))), /^Write to/);
      assertRefused(await exchange(jwt), "invalid_request", /newer JWT/);
    },
  );

  await check(
    "a JWT that is forged, revoked, for another audience or in no profile is refused",
    async () => {
      const jwt = await jwtOf("nightly");
      const stranger = await jwtOf("stranger");
      const forged = [...jwt.split(".").slice(0, 2), stranger.split(".")[2]].join(".");
      assertRefused(await exchange(forged), "invalid_request", /AUTH_INVALID/);
      assertRefused(
        await exchange(await jwtOf("nightly", "https://other.example/mcp")),
        "invalid_request",
        /AUTH_INVALID/,
      );
      assertRefused(await exchange(stranger), "invalid_request", /no profile/);
      assertRefused(
        await exchange(jwt, { resource: "https://other.example/mcp" }),
        "invalid_target",
      );
      assertRefused(
        await exchange((await exchange(jwt)).access_token),
        "invalid_request",
        /not a JWT/,
      );

      await igctl("revoke", `--jti=${JSON.parse(Buffer.from(jwt.split(".")[1], "base64url")).jti}`);
      await eventually(async () =>
        assertRefused(await exchange(jwt), "invalid_request", /revoked/),
      );
    },
  );
}
