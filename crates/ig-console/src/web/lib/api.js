// Requests to the console's server.

import { parseExactly } from "./json.js";

// This half of the session's secret is kept where no other port of the host can read it.
const KEY = "console-key";

/** @typedef {Record<string, string | number | boolean | null | undefined>} Query */

/**
 * @param {string} method
 * @param {string} path
 * @param {unknown} [body]
 * @returns {Promise<any>}
 */
async function request(method, path, body) {
  const headers = {
    "content-type": "application/json",
    "x-console-key": localStorage.getItem(KEY) ?? "",
  };
  const response = await fetch(path, { method, headers, body: JSON.stringify(body) }).catch(() => {
    throw new Error("the console's server does not answer");
  });
  if (response.status === 401 && path.startsWith("api/")) {
    localStorage.removeItem(KEY);
    location.reload();
  }
  const isJson = response.headers.get("content-type")?.startsWith("application/json");
  const reply = isJson ? parseExactly(await response.text()) : undefined;
  if (!response.ok || !reply) {
    throw new Error(reply?.error ?? `the server answered with status ${response.status}`);
  }
  return reply;
}

/**
 * Reads from the admin API. Empty parameters are left out.
 * @param {string} route
 * @param {Query} query
 */
export function get(route, query = {}) {
  const given = Object.entries(query).filter(([, value]) => value);
  const params = new URLSearchParams(given.map(([name, value]) => [name, String(value)]));
  return request("GET", `api/${route}?${params}`);
}

/**
 * @param {string} route
 * @param {object} body
 */
export function post(route, body = {}) {
  return request("POST", `api/${route}`, body);
}

/** @returns {Promise<Session>} */
export function currentSession() {
  return request("GET", "session");
}

/** @param {string} ticket */
export async function startSession(ticket) {
  const { key } = await request("POST", "session", { ticket });
  localStorage.setItem(KEY, key);
}

export async function endSession() {
  await request("DELETE", "session");
  localStorage.removeItem(KEY);
  location.reload();
}

/** @param {unknown} error */
export function explain(error) {
  const text = error instanceof Error ? error.message : String(error);
  return text.charAt(0).toUpperCase() + text.slice(1);
}
