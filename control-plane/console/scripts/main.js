// Loads the page that the URL names, draws it, and keeps it live.

import { Refusal, get, keepToken, token } from "./api.js";
import { whenHoverMoves } from "./hover.js";
import { render } from "./dom.js";
import { audit } from "./audit.js";
import { compaction } from "./compaction.js";
import { flags } from "./flags.js";
import { fleet } from "./fleet.js";
import { loadMetrics } from "./metrics.js";
import { report } from "./report.js";
import { rollout } from "./rollout.js";
import { rollouts } from "./rollouts.js";
import { currentRoute, takeLinkedToken } from "./route.js";
import { shell, signIn } from "./shell.js";
import { applyTheme } from "./theme.js";

/** @import { Caller, Drawing, Page } from "./types.js" */

const POLL_EVERY_MS = 2_000;

/** @type {Record<string, Page>} */
const PAGES = { rollouts, report, compaction, flags, fleet, audit };

const state = {
  /** @type {Caller | null} */
  caller: null,
  /** @type {Drawing | null} */
  drawing: null,
  /** Why the last load failed. What was loaded before stays on show. */
  problem: "",
  /** False once the server has failed to answer. A page that does not exist is an answer. */
  isLive: true,
  loadedAt: 0,
  /** Counts loads, so that a slow one cannot overwrite a later one. */
  load: 0,
  timer: 0,
  place: "",
};

function currentPage() {
  const { page, name } = currentRoute();
  if (page === "rollouts" && name) return rollout;
  return (Object.hasOwn(PAGES, page) && PAGES[page]) || rollouts;
}

function draw() {
  const { caller, problem, isLive, loadedAt } = state;
  const root = /** @type {Element} */ (document.getElementById("app"));
  document.title = `${token() ? currentRoute().name || currentPage().title : "Sign in"} · Transom`;
  if (!token()) return render(root, [signIn(problem, useToken)]);
  const content = caller && state.drawing?.({ caller, refresh });
  render(root, [shell({ caller, problem, isLive, loadedAt, signOut: () => useToken(null), redraw: draw }, content)]);
}

async function refresh() {
  clearTimeout(state.timer);
  const load = ++state.load;
  if (!token()) return draw();
  try {
    /** @type {Caller} */
    const caller = state.caller ?? (await get(["whoami"]));
    if (load === state.load) state.caller = caller;
    await loadMetrics();
    const drawing = await currentPage().load(currentRoute());
    if (load === state.load) Object.assign(state, { drawing, problem: "", isLive: true, loadedAt: Date.now() });
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    if (load === state.load) noteRefusal(error);
  }
  if (load !== state.load) return;
  if (!document.hidden) state.timer = setTimeout(refresh, POLL_EVERY_MS);
  draw();
}

/** @param {Refusal} refusal */
function noteRefusal({ status, message }) {
  Object.assign(state, { problem: message, isLive: status >= 400 && status < 500 });
  if (status === 401 || status === 403) {
    keepToken(null);
    document.querySelector("dialog")?.close();
    Object.assign(state, { caller: null, drawing: null });
  }
}

/** @param {string | null} secret */
function useToken(secret) {
  keepToken(secret);
  return startOver();
}

function startOver() {
  Object.assign(state, { caller: null, drawing: null, problem: "", loadedAt: 0 });
  draw();
  return refresh();
}

/** A new page starts blank and takes the focus. A new filter on the same page disturbs neither. */
function navigate() {
  const linked = takeLinkedToken();
  const { page, name } = currentRoute();
  const [before, place] = [state.place, `${page}/${name}`];
  state.place = place;
  if (linked) return useToken(linked);
  if (place !== before) {
    Object.assign(state, { drawing: null, problem: "" });
    draw();
    if (before) document.querySelector("main")?.focus();
    scrollTo(0, 0);
  }
  return refresh();
}

applyTheme();
whenHoverMoves(draw);
addEventListener("hashchange", navigate);
// Another tab has signed in or out.
addEventListener("storage", (event) => (event.key === "transom.theme" ? applyTheme() : startOver()));
document.addEventListener("visibilitychange", () => document.hidden || refresh());
navigate();
