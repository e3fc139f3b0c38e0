// The Servers screen: each tool server's health, login and tools, and the changes to review.

import { get } from "../lib/api.js";
import { h, showList, showOne } from "../lib/dom.js";
import { clock, countOf } from "../lib/format.js";
import { keepFresh } from "../lib/live.js";
import { callout, command, empty, facts, heading, pill } from "../lib/widgets.js";
import { changeCard } from "./change.js";

/** @returns {Promise<ChangedTool[]>} */
export async function changedTools() {
  return (await get("tools")).changed;
}

/** @param {Visit} visit */
export function serversScreen({ operator, signal }) {
  const title = heading("Servers", "The tool servers behind the gateway, and what they offer.");
  if (operator.tenant !== null) {
    const advice =
      "All tenants share the servers, so only people who see all tenants look after them.";
    return [
      title,
      h("div", { class: "card" }, empty("servers", "Not part of your tenant", advice)),
    ];
  }

  const changes = h("div", { class: "stack" });
  const review = h(
    "section",
    { class: "stack", hidden: true },
    h("h2", {}, "Waiting for review"),
    changes,
  );
  keepFresh(signal, changedTools, (changed) => {
    const keyOf = (/** @type {ChangedTool} */ it) => JSON.stringify([it.server, it.tool]);
    showList(changes, changed, keyOf, (change) => changeCard(change, operator));
    review.hidden = changed.length === 0;
  });

  const servers = h("div", { class: "stack" });
  const advice = h("div", {}, h("p", { class: "muted" }, "Asking the gateways…"));
  keepFresh(signal, loadServers, (reports) => {
    showList(servers, reports, (report) => report.key, serverCard);
    showOne(advice, reports.length === 0, noGateway);
  });
  return [title, review, h("section", { class: "stack" }, h("h2", {}, "Status"), advice, servers)];
}

/** One report for each server of each gateway that runs. */
async function loadServers() {
  /** @type {{gateways: GatewayStatus[]}} */
  const { gateways } = await get("servers");
  return gateways.flatMap(({ id, started_at, servers }) =>
    servers.map(({ name, transport, problem, login, tools }) => {
      const gateway = gateways.length > 1 ? `gateway ${id}, since ${clock(started_at)}` : "";
      return { key: `${id} ${name}`, gateway, name, transport, problem, login, tools };
    }),
  );
}

/** @param {Awaited<ReturnType<typeof loadServers>>[number]} server */
function serverCard({ gateway, name, transport, problem, login, tools }) {
  const offered = tools.filter((tool) => tool.state === "offered").length;
  const traits = [transport === "stdio" ? "Local process" : "HTTP", gateway].filter(Boolean);
  const title = h(
    "div",
    {},
    h("h3", {}, name || "Tool server"),
    h("p", { class: "muted" }, traits.join(" · ")),
  );
  return h(
    "article",
    { class: "card server" },
    h("header", {}, title, healthPill(problem, login)),
    login && loginState(login),
    login?.state !== "needs_login" && problem !== null && callout("bad", h("p", {}, problem)),
    tools.length > 0 &&
      h(
        "details",
        {},
        h("summary", {}, `${offered} of ${countOf(tools.length, "tool")} offered`),
        h("ul", { class: "tools" }, tools.map(toolItem)),
      ),
  );
}

/** @param {Login} login */
function loginState(login) {
  switch (login.state) {
    case "needs_login":
      return callout("warn", h("p", {}, "On the gateway's machine, run:"), command(login.command));
    case "logged_in":
      return facts([
        ["Logged in at", login.issuer],
        ["Scopes", login.scopes.join(", ")],
        ["Needs another login for", login.missing_scopes.join(", ")],
        ["Until", login.ends_at !== null && clock(login.ends_at * 1000)],
      ]);
    case "per_user":
      return facts([["People who have logged in", String(login.people)]]);
    default:
      return facts([["Login", "unknown, because the store does not answer"]]);
  }
}

/**
 * @param {string | null} problem
 * @param {Login | null} login
 */
function healthPill(problem, login) {
  if (login?.state === "needs_login") {
    return pill("warn", "Needs a login");
  }
  if (login?.state === "per_user") {
    return pill("info", "Each person logs in");
  }
  return problem === null ? pill("good", "Healthy") : pill("bad", "Not answering");
}

/** @param {ServerStatus["tools"][number]} tool */
function toolItem({ name, description, state }) {
  return h(
    "li",
    {},
    h(
      "p",
      {},
      h("code", {}, name),
      state === "withheld" && pill("warn", "Withheld"),
      state === "left_out" && pill("plain", "Left out"),
    ),
    h("p", { class: "muted" }, description),
  );
}

function noGateway() {
  const advice = "Start one on the same state as this console. Its servers then appear here.";
  return h(
    "div",
    { class: "card" },
    empty("servers", "No gateway is running", advice, command("igctl serve -- COMMAND")),
  );
}
