// The pieces that pages are made of.

import { h } from "./dom.js";
import { ago, count, moment } from "./format.js";
import { icon } from "./icons.js";
import { linkHere } from "./route.js";

/** @import { Child } from "./dom.js" */
/** @import { Tone } from "./types.js" */

const LONGEST_VALUE = 48;

/** The props of an element that takes the focus when a button within it goes. */
export const HOME = { tabindex: -1, "data-home": true };

/**
 * A sentence, with what stands between backticks set as code.
 * @param {string} sentence
 */
export function prose(sentence) {
  const parts = sentence.split(/`([^`]+)`/);
  return parts.map((part, index) => (index % 2 === 1 ? h("code", {}, part) : part));
}

/** @param {unknown} value A flag's value. A long one is cut short, since it can be a whole prompt. */
export function flagValue(value) {
  const text = JSON.stringify(value);
  if (text.length <= LONGEST_VALUE) return h("code.value", {}, text);
  return h("span", {},
    h("code.value", {}, `${text.slice(0, LONGEST_VALUE)}…`),
    h("span.muted", {}, ` (${count(String(value).length)} characters)`));
}

/**
 * What `flagValue` cuts short, folded away.
 * @param {string} title
 * @param {unknown} value
 */
export function wholeValue(title, value) {
  return JSON.stringify(value).length > LONGEST_VALUE &&
    h("details", {}, h("summary", {}, title), h("pre", { tabindex: 0 }, String(value)));
}

/**
 * Text to paste into a command.
 * @param {string} text
 */
export function copyable(text) {
  const onclick = async (/** @type {MouseEvent} */ event) => {
    const button = /** @type {HTMLElement} */ (event.currentTarget);
    try {
      await navigator.clipboard.writeText(text);
      button.dataset.outcome = "Copied";
    } catch {
      // A page that is served over plain HTTP has no clipboard.
      getSelection()?.selectAllChildren(button.previousSibling ?? button);
      button.dataset.outcome = "Selected: copy it";
    }
  };
  const onblur = (/** @type {{ target: HTMLElement }} */ { target }) => delete target.dataset.outcome;
  return h("span.copyable", {},
    h("code", {}, text),
    h("button.plain", { "aria-label": `Copy ${text}`, title: "Copy", onclick, onblur }, icon("copy")));
}

/**
 * @param {Tone} tone
 * @param {string} text
 */
export function badge(tone, text) {
  return h("span.badge", { class: tone }, icon(tone), text);
}

/**
 * One figure of a `dl`.
 * @param {string} label
 * @param {string} text
 */
export function labelled(label, text) {
  return h("div", {}, h("dt", {}, label), h("dd", {}, text));
}

/** @param {string} time */
export function when(time) {
  return h("time", { datetime: time }, `${moment(Date.parse(time))} (${ago(time)})`);
}

/**
 * @param {Child} title
 * @param {Child} about
 * @param {...Child} controls
 */
export function heading(title, about, ...controls) {
  return h("header.heading", {},
    h("div", {}, h("h1", {}, title), h("p.muted", {}, about)),
    h("div.controls", {}, ...controls));
}

/**
 * @param {{ title: string, about?: Child, controls?: Child }} head
 * @param {...Child} content
 */
export function section({ title, about, controls }, ...content) {
  return h("section", { key: title, "aria-label": title },
    h("header.heading", {},
      h("div", {}, h("h2", {}, title), about && h("p.muted", {}, about)),
      h("div.controls", {}, controls)),
    ...content);
}

/**
 * @param {string} title
 * @param {string} next What to do about it.
 */
export function empty(title, next) {
  return h("div.card.empty", {}, h("p", {}, h("b", {}, title)), h("p.muted", {}, prose(next)));
}

export function notLoaded() {
  return empty("This could not be loaded", "The page keeps trying.");
}

/**
 * Its first column heads the rows. It scrolls sideways on a narrow screen.
 * @param {string} label
 * @param {Child[]} columns
 * @param {Child[][]} rows
 */
export function table(label, columns, rows) {
  const row = (/** @type {Child[]} */ [first, ...rest]) =>
    h("tr", {}, h("th", { scope: "row" }, first), rest.map((cell) => h("td", {}, cell)));
  return h("div.card.table", { tabindex: 0, role: "group", "aria-label": label },
    h("table", {},
      h("thead", {}, h("tr", {}, columns.map((column) => h("th", { scope: "col" }, column)))),
      h("tbody", {}, rows.map(row))));
}

/**
 * Links that each set one of the URL's parameters.
 * @param {string} label
 * @param {string} parameter
 * @param {string[]} values
 * @param {string} chosen
 */
export function choice(label, parameter, values, chosen) {
  const option = (/** @type {string} */ value) =>
    h("a", { href: linkHere({ [parameter]: value }), "aria-current": value === chosen && "true" }, value);
  return h("div.choice", { role: "group", "aria-label": label }, values.map(option));
}

/**
 * @param {number} chosen
 * @param {number} attempts
 */
export function attemptChoice(chosen, attempts) {
  const numbers = Array.from({ length: attempts }, (_, index) => String(index + 1));
  return attempts > 1 &&
    h("div.controls", {}, h("span.muted", {}, "Attempt"), choice("Attempt", "attempt", numbers, String(chosen)));
}

/**
 * A list that sets one of the URL's parameters, or with its first entry clears it.
 * @param {string} all
 * @param {string} parameter
 * @param {string[]} values
 * @param {string} chosen
 */
export function filter(all, parameter, values, chosen) {
  const onchange = (/** @type {Event} */ event) => {
    const { value } = /** @type {HTMLSelectElement} */ (event.target);
    location.hash = linkHere({ [parameter]: value, before: "" });
  };
  const offered = [...new Set([...values, chosen])].filter(Boolean);
  return h("select", { "aria-label": `Filter by ${parameter}`, value: chosen, onchange },
    h("option", { value: "" }, all),
    offered.map((value) => h("option", { key: value, value }, value)));
}
