// What a browser sees until it has a session.

import { fill, h } from "./lib/dom.js";
import { callout, command } from "./lib/widgets.js";

// A link to an approval should still lead there after signing in.
const DESTINATION = "console-destination";

export function recallDestination() {
  const destination = sessionStorage.getItem(DESTINATION);
  sessionStorage.removeItem(DESTINATION);
  return destination?.startsWith("#/") ? destination : "#/activity";
}

/**
 * @param {string | null} teamPage
 * @param {string} problem
 */
export function showSignIn(teamPage, problem) {
  sessionStorage.setItem(DESTINATION, location.hash);
  const teamAdvice = [
    h("p", { class: "muted" }, "Use your company account. You must be a reviewer or an admin."),
    h("a", { class: "button primary", href: `${teamPage}sign-in` }, "Sign in"),
  ];
  const linkAdvice = [
    h(
      "p",
      { class: "muted" },
      "Open the link that the console printed. It works once. For a new one, run:",
    ),
    command("igctl console"),
  ];
  const card = h(
    "div",
    { class: "card" },
    h("img", { src: "icon.svg", alt: "", width: 44, height: 44 }),
    h("h1", {}, "Gateway console"),
    problem !== "" && callout("bad", h("p", { role: "alert" }, problem)),
    teamPage ? teamAdvice : linkAdvice,
  );
  fill(document.body, h("main", { class: "sign-in" }, card));
}
