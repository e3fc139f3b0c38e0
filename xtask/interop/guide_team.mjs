// What the guide for a team takes for granted: an OpenID provider, two hosted servers, and people.

import assert from "node:assert/strict";
import { once } from "node:events";
import http from "node:http";
import { fileURLToPath } from "node:url";

import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";

import { launch, newVisitor, signIn, submit } from "./browser.mjs";
import { freePort } from "./guide_reader.mjs";
import { addressOf, start } from "./igctl.mjs";
import { authProvider } from "./oauth_memory.mjs";

const SECRET = "the-secret-from-your-provider";
const PEOPLE = { ada: { groups: ["editors", "agent-admins"] }, bo: { groups: ["staff"] } };

function startScript(name, ...args) {
  const script = fileURLToPath(new URL(name, import.meta.url));
  return addressOf(start(process.execPath, [script, ...args], process.env));
}

/** Starts a hosted server with a provider of its own, at which one account exists. */
async function startHosted(account) {
  const port = await freePort();
  const resources = { [`http://127.0.0.1:${port}/mcp`]: "read write" };
  const issuer = await startScript("provider.mjs", JSON.stringify({ people: { [account]: {} }, resources }));
  return { issuer, url: await startScript("oauth_server.mjs", String(port), issuer) };
}

/** Gives the official client only `url`, and signs `name` in when it asks for a browser. */
async function connect(url, name, page, redirectUri) {
  const opened = [];
  const options = { authProvider: authProvider(redirectUri, opened) };
  const newClient = () => new Client({ name: "assistant", version: "1" });
  const first = new StreamableHTTPClientTransport(url, options);
  await assert.rejects(newClient().connect(first));
  await page.goto(opened[0]);
  await signIn(page, name);
  await submit(page, "Allow");
  await first.finishAuth(new URL(page.url()).searchParams);

  const client = newClient();
  await client.connect(new StreamableHTTPClientTransport(url, options));
  return client;
}

const call = async (client, name) => (await client.callTool({ name, arguments: {} })).content[0].text;
const toolsOf = async (client) => (await client.listTools()).tools.map((tool) => tool.name).sort().join(", ");

export async function team(reader, guide) {
  const gateway = `http://127.0.0.1:${await reader.movePort(8080)}`;
  const admin = `http://127.0.0.1:${await reader.movePort(8090)}`;
  const redirect_uris = [gateway, admin].map((origin) => `${origin}/oauth/callback`);
  const clients = [{ client_id: "igctl", client_secret: SECRET, redirect_uris }];
  const [company, crm, wiki] = await Promise.all([
    startScript("provider.mjs", JSON.stringify({ clients, people: PEOPLE })),
    startHosted("team-account"),
    startHosted("ada-at-wiki"),
  ]);
  reader.addresses.push(
    ["https://id.example", company],
    ["https://mcp.crm.example", crm.url],
    ["https://mcp.wiki.example", wiki.url],
  );

  const landing = http.createServer((_request, response) => response.end("You can close this tab."));
  await once(landing.listen(0, "127.0.0.1"), "listening");
  const redirectUri = `http://127.0.0.1:${landing.address().port}/callback`;
  const browser = await launch();
  const tabs = { ada: await newVisitor(browser), bo: await newVisitor(browser) };
  const assistants = {};

  // `igctl login` prints its link, and waits until somebody has followed it.
  reader.onLine = async (line) => {
    if (line.startsWith(`${crm.issuer}/`)) {
      const page = await newVisitor(browser);
      await page.goto(line);
      await signIn(page, "team-account");
    }
  };
  const signsIn = (name) => async () => {
    assistants[name] = await connect(new URL(`${gateway}/mcp`), name, tabs[name], redirectUri);
    return toolsOf(assistants[name]);
  };
  const actions = {
    "signs in as Ada": signsIn("ada"),
    "signs in as Bo": signsIn("bo"),
    "connects Ada's wiki account": async () => {
      const [link] = (await call(assistants.ada, "wiki__connect_account")).match(/http\S+\/oauth\/connect\/\S+/);
      await tabs.ada.goto(link);
      await signIn(tabs.ada, "ada-at-wiki");
      const crmAnswer = await call(assistants.ada, "crm__whoami");
      return `crm__whoami: ${crmAnswer}\nwiki__whoami: ${await call(assistants.ada, "wiki__whoami")}`;
    },
    "opens the console as Ada": async () => {
      const page = await newVisitor(browser);
      await page.goto(`${admin}/console/`);
      await page.getByRole("link", { name: "Sign in" }).click();
      await signIn(page, "ada");
      await page.getByRole("cell", { name: "wiki.whoami" }).first().waitFor();
    },
    "finds that only Bo is shut out": async () => {
      assert.match(await call(assistants.bo, "crm__whoami"), /kill switch/);
      assert.equal(await call(assistants.ada, "crm__whoami"), "signed in as team-account");
    },
  };
  await reader.follow(guide, actions).finally(() => browser.close());
}
