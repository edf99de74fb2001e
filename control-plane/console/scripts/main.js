// Loads the page that the URL names, draws it, and keeps it live.

import { Refusal, get, keepToken, redeem, token } from "./api.js";
import { whenHoverMoves } from "./hover.js";
import { keepingFocus, render } from "./dom.js";
import { audit } from "./audit.js";
import { compaction } from "./compaction.js";
import { flags } from "./flags.js";
import { fleet } from "./fleet.js";
import { loadMetrics } from "./metrics.js";
import { notify } from "./notice.js";
import { report } from "./report.js";
import { rollout } from "./rollout.js";
import { rollouts } from "./rollouts.js";
import { currentRoute, takeSignIn } from "./route.js";
import { shell, signIn } from "./shell.js";
import { applyTheme } from "./theme.js";

/** @import { Caller, Drawing, Optional, Page } from "./types.js" */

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
  /** @type {string[]} A sentence for each part of the page that the last load had to leave out. */
  gaps: [],
  /** The address that `drawing` answers. */
  loadedFor: "",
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
  const { caller, problem, isLive, gaps, loadedAt } = state;
  const root = /** @type {Element} */ (document.getElementById("app"));
  document.title = `${token() ? currentRoute().name || currentPage().title : "Sign in"} · Transom`;
  if (!token()) return render(root, [signIn(problem, useToken)]);
  const content = caller && state.drawing?.({ caller, refresh, redraw: draw });
  const isOutdated = state.drawing !== null && state.loadedFor !== location.hash;
  const frame = { caller, problem, isLive, gaps, isOutdated, loadedAt, signOut: () => useToken(null), redraw: draw };
  keepingFocus(() => render(root, [shell(frame, content)]));
}

async function refresh() {
  clearTimeout(state.timer);
  const load = ++state.load;
  if (!token()) return draw();
  try {
    /** @type {Caller} */
    const caller = state.caller ?? (await get(["whoami"]));
    if (load === state.load) state.caller = caller;
    const loaded = await loadPage();
    if (load === state.load) Object.assign(state, loaded, { problem: "", isLive: true, loadedAt: Date.now() });
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    if (load === state.load) noteRefusal(error);
  }
  if (load !== state.load) return;
  if (!document.hidden) state.timer = setTimeout(refresh, POLL_EVERY_MS);
  draw();
}

async function loadPage() {
  const [loadedFor, page, route] = [location.hash, currentPage(), currentRoute()];
  /** @type {string[]} */
  const gaps = [];
  /** @type {Optional} */
  const optional = (what, loading) =>
    loading.catch((error) => {
      if (!(error instanceof Refusal) || error.isOfTheToken) throw error;
      gaps.push(`${what} could not be loaded: ${error.message}`);
      return null;
    });
  await loadMetrics();
  return { drawing: await page.load(route, optional), gaps, loadedFor };
}

/** @param {Refusal} refusal */
function noteRefusal({ message, isUncertain, isOfTheToken }) {
  Object.assign(state, { problem: message, gaps: [], isLive: !isUncertain && state.drawing === null });
  if (isOfTheToken) {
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
  Object.assign(state, { caller: null, drawing: null, problem: "", gaps: [], loadedAt: 0 });
  draw();
  return refresh();
}

/** @param {string} code */
async function useCode(code) {
  try {
    return await useToken(await redeem(code));
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    // Someone who is signed in may well open a used link from their history.
    if (token()) notify("warn", `You are still signed in as before: ${error.message}`);
    else state.problem = error.message;
    return refresh();
  }
}

/** A new page, or a further page of a list, starts blank and at its top. A new filter keeps the focus. */
function navigate() {
  const linked = takeSignIn();
  const { page, name, query } = currentRoute();
  const [before, place] = [state.place, [page, name, query.before].join("/")];
  state.place = place;
  if (linked) return linked.code ? useCode(linked.code) : useToken(linked.token);
  if (place !== before) Object.assign(state, { drawing: null, problem: "", gaps: [] });
  draw();
  if (place !== before) {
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
