// Signs the browser in if it can, and then shows the console.

import { currentSession, explain, startSession } from "./lib/api.js";
import { showShell } from "./shell.js";
import { recallDestination, showSignIn } from "./sign-in.js";

function ticketInAddress() {
  return new URLSearchParams(location.hash.slice(1)).get("ticket");
}

async function start() {
  let problem = "";
  const ticket = ticketInAddress();
  if (ticket) {
    history.replaceState(null, "", recallDestination());
    await startSession(ticket).catch((error) => {
      problem = explain(error);
    });
  }
  const session = await currentSession();
  if (session.operator) {
    showShell(session.operator);
  } else {
    showSignIn(session.team_page, problem);
  }
}

// A link that is pasted into an open tab changes only the fragment.
addEventListener("hashchange", (event) => {
  if (ticketInAddress()) {
    event.stopImmediatePropagation();
    location.reload();
  }
});

start().catch((error) => showSignIn(null, explain(error)));
