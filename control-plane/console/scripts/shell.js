// What surrounds every page, and the page that comes before them all.

import { h } from "./dom.js";
import { clock } from "./format.js";
import { icon } from "./icons.js";
import { noticeList } from "./notice.js";
import { prose } from "./parts.js";
import { currentRoute, link } from "./route.js";
import { isDark, switchTheme } from "./theme.js";

/** @import { Child } from "./dom.js" */
/** @import { IconName } from "./icons.js" */
/** @import { Caller } from "./types.js" */
/**
 * @typedef {object} Frame
 * @property {Caller | null} caller
 * @property {string} problem
 * @property {boolean} isLive
 * @property {string[]} gaps
 * @property {boolean} isOutdated What is drawn answers an earlier filter or question.
 * @property {number} loadedAt
 * @property {() => void} signOut
 * @property {() => void} redraw
 */

/** @type {[IconName, string][]} */
const SECTIONS = [
  ["rollouts", "Rollouts"],
  ["compaction", "Compaction"],
  ["flags", "Flags"],
  ["fleet", "Fleet"],
  ["audit", "Audit log"],
];

/**
 * @param {Frame} frame
 * @param {Child} content
 */
export function shell(frame, content) {
  const { problem, gaps, isOutdated, loadedAt, redraw } = frame;
  const skip = () => document.querySelector("main")?.focus();
  const stale = content && !isOutdated ? ` Showing what was known at ${clock(loadedAt)}, and trying again.` : "";
  return h("div.shell", { key: "shell" },
    h("button.skip", { onclick: skip }, "Skip to the page"),
    h("header.side", {}, brand(), navigation(), account(frame)),
    h("main", { tabindex: -1, class: problem && "stale" },
      h("div.alerts", {},
        problem && h("p.alert", { role: "alert" }, prose(problem), stale),
        gaps.map((gap) => h("p.alert.warn", { role: "alert" }, prose(gap))),
        noticeList(redraw)),
      h("div.page", { class: isOutdated && "outdated" }, content || (!problem && h("p.loading", {}, "Loading…")))));
}

function brand() {
  return h("a.brand", { href: link("rollouts") }, h("img", { src: "console/icon.svg", alt: "" }), "Transom");
}

function navigation() {
  const { page } = currentRoute();
  const current = page === "report" ? "rollouts" : page;
  const item = (/** @type {[IconName, string]} */ [name, title]) =>
    h("a", { href: link(name), "aria-current": name === current && "page" }, icon(name), title);
  return h("nav", { "aria-label": "Sections" }, SECTIONS.map(item));
}

/** @param {Frame} frame */
function account({ caller, isLive, gaps, signOut, redraw }) {
  const other = isDark() ? "light" : "dark";
  const onSwitch = () => {
    switchTheme();
    redraw();
  };
  const [tone, liveness] = !isLive ? ["bad", "Not live"] : gaps.length > 0 ? ["warn", "Incomplete"] : ["good", "Live"];
  return h("div.account", {},
    h("p.live", { class: tone }, liveness),
    caller && h("p.who", {}, h("b", { title: caller.name }, caller.name), h("span.muted", {}, caller.role)),
    iconButton(other, `Switch to the ${other} theme`, onSwitch),
    iconButton("leave", "Sign out", signOut));
}

/**
 * @param {IconName} name
 * @param {string} label
 * @param {() => void} onclick
 */
function iconButton(name, label, onclick) {
  return h("button.plain", { "aria-label": label, title: label, onclick }, icon(name));
}

/**
 * @param {string} problem
 * @param {(secret: string) => void} useToken
 */
export function signIn(problem, useToken) {
  const onsubmit = (/** @type {SubmitEvent} */ event) => {
    event.preventDefault();
    useToken(String(new FormData(/** @type {HTMLFormElement} */ (event.target)).get("token")).trim());
  };
  const field = { name: "token", type: "password", required: true, autofocus: true, autocomplete: "off" };
  return h("main.sign-in", { key: "sign-in" },
    h("form.card", { onsubmit },
      brand(),
      h("h1", {}, "Sign in"),
      h("p.muted", {}, prose("Run `transom console` for a link that signs you in, or paste a token.")),
      problem && h("p.alert", { role: "alert" }, prose(problem)),
      h("label", {}, "Token", h("input", field)),
      h("button.primary", {}, "Sign in"),
      h("p.muted.small", {}, "It is kept in this browser until you sign out.")));
}
