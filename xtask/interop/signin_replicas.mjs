// Two gateways that share Redis, behind a balancer that sends each request to the other one.

import assert from "node:assert/strict";
import https from "node:https";

import { checkPages } from "./signin_pages.mjs";
import { check, finish, gateway, note, serve, settings } from "./signin_harness.mjs";
import { typescript } from "./signin_sdks.mjs";
import { checkServices } from "./signin_services.mjs";
import { checkTokens } from "./signin_tokens.mjs";

let requests = 0;
await serve(
  (request, response) => {
    const replica = settings.replicas[requests++ % settings.replicas.length];
    const onward = https.request(replica + request.url, {
      method: request.method,
      headers: request.headers,
    });
    onward.on("response", (answer) =>
      answer.pipe(response.writeHead(answer.statusCode, answer.headers)),
    );
    onward.on("error", (error) => response.destroy(error));
    request.pipe(onward);
  },
  { tls: true, port: Number(new URL(gateway).port) },
);

await check("TypeScript, modern: from a 401 to a tool call", async () => {
  const client = await typescript({ modern: true });
  const first = await client.call("read_text_file", { path: note });
  assert.match(first.text, /^Write to \[EMAIL_\w+\]$/);
  assert.deepEqual(await client.call("read_text_file", { path: note }), first);
  await client.close();
});
await checkPages();
await checkTokens();
await checkServices();
await finish();
