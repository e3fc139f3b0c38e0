// npm's oidc-provider on loopback, with a login page that asks only for a name.
//
// Usage: provider.mjs SETTINGS_JSON. Every setting is optional.
//   clients    Clients as oidc-provider takes them: client_id, client_secret, redirect_uris, ...
//   people     Each person's claims by name, as in {"ada": {"groups": ["support"]}}.
//   resources  The scopes of each resource indicator, as in {"https://a.example/mcp": "read write"}.
//              Their access tokens are JWTs, with the claims of the person or of `people[client_id]`.
//   ttl        Lifetimes in seconds, as in {"AccessToken": 2}.
//   tls        The files {"cert", "key"}, to serve HTTPS.
//   port       By default, a free one.
//
// Clients may also register themselves. Refresh tokens rotate, and using one twice ends its grant.
// GET /counts tells how many token requests of each grant type succeeded, and how many "failed".

import { generateKeyPairSync, randomBytes } from "node:crypto";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import http from "node:http";
import https from "node:https";
import { text } from "node:stream/consumers";

import Provider, { errors } from "oidc-provider";

const HOUR = 3600;
const LOGIN_PAGE = `<!doctype html><title>Company login</title>
<form method="post"><input name="login" aria-label="Name"><button>Sign in</button></form>`;

const settings = JSON.parse(process.argv[2] ?? "{}");
const { clients = [], people = {}, resources = {}, ttl = {}, tls, port = 0 } = settings;

const server = tls
  ? https.createServer({ cert: readFileSync(tls.cert), key: readFileSync(tls.key) })
  : http.createServer();
await once(server.listen(port, "127.0.0.1"), "listening");
const issuer = `${tls ? "https" : "http"}://127.0.0.1:${server.address().port}`;

function resourceServer(_context, resource) {
  if (!(resource in resources)) {
    throw new errors.InvalidTarget();
  }
  return { scope: resources[resource], audience: resource, accessTokenFormat: "jwt" };
}

function findAccount(_context, name) {
  const claims = { sub: name, name, email: `${name}@corp.example`, ...people[name] };
  return { accountId: name, claims: () => claims };
}

const { privateKey } = generateKeyPairSync("rsa", { modulusLength: 2048 });
const lifetimes = [
  "AccessToken",
  "ClientCredentials",
  "Grant",
  "IdToken",
  "Interaction",
  "RefreshToken",
  "Session",
];
const provider = new Provider(issuer, {
  clients,
  clientDefaults: { grant_types: ["authorization_code", "refresh_token"] },
  claims: {
    openid: ["sub"],
    email: ["email"],
    profile: ["name", "org", "roles"],
    groups: ["groups"],
  },
  // Browsers share cookies among the ports of a host, and there may be several providers.
  cookies: {
    keys: [randomBytes(32).toString("hex")],
    names: { session: `session${server.address().port}` },
  },
  jwks: { keys: [privateKey.export({ format: "jwk" })] },
  features: {
    clientCredentials: { enabled: true },
    devInteractions: { enabled: false },
    registration: { enabled: true },
    resourceIndicators: {
      enabled: true,
      getResourceServerInfo: resourceServer,
      useGrantedResource: () => true,
    },
    revocation: {
      enabled: true,
      allowedPolicy: (_context, client, token) => token.clientId === client.clientId,
    },
  },
  findAccount,
  extraTokenClaims: (_context, token) => people[token.accountId ?? token.clientId],
  issueRefreshToken: (_context, client) => client.grantTypeAllowed("refresh_token"),
  rotateRefreshToken: true,
  expiresWithSession: () => false,
  clockTolerance: 0,
  ttl: { ...Object.fromEntries(lifetimes.map((kind) => [kind, HOUR])), ...ttl },
  // The built-in page would load a font from the Internet.
  renderError: (context, error) => {
    context.body = error;
  },
});

const counts = {};
const count = (name) => (counts[name] = (counts[name] ?? 0) + 1);
provider.on("grant.success", (context) => count(context.oidc.params.grant_type));
provider.on("grant.error", () => count("failed"));

/** Grants whatever the client has asked for, as a company's provider does for its own programs. */
async function consent({ session, params, prompt, grantId }) {
  const grant = grantId
    ? await provider.Grant.find(grantId)
    : new provider.Grant({ accountId: session.accountId, clientId: params.client_id });
  grant.addOIDCScope(prompt.details.missingOIDCScope ?? []);
  for (const [resource, scopes] of Object.entries(prompt.details.missingResourceScopes ?? {})) {
    grant.addResourceScope(resource, scopes);
  }
  return { consent: { grantId: await grant.save() } };
}

async function login(request) {
  const name = new URLSearchParams(await text(request)).get("login");
  if (!Object.hasOwn(people, name)) {
    return { error: "access_denied", error_description: "no such person" };
  }
  return { login: { accountId: name } };
}

async function interact(request, response) {
  const details = await provider.interactionDetails(request, response);
  if (details.prompt.name !== "login") {
    await provider.interactionFinished(request, response, await consent(details));
  } else if (request.method === "POST") {
    await provider.interactionFinished(request, response, await login(request));
  } else {
    response.writeHead(200, { "content-type": "text/html" }).end(LOGIN_PAGE);
  }
}

const serveProvider = provider.callback();
server.on("request", (request, response) => {
  if (request.url.startsWith("/interaction/")) {
    interact(request, response).catch((error) => response.writeHead(400).end(String(error)));
  } else if (request.url === "/counts") {
    response.writeHead(200, { "content-type": "application/json" }).end(JSON.stringify(counts));
  } else {
    serveProvider(request, response);
  }
});
console.error(`Listening on ${issuer}`);
