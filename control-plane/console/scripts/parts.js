// The pieces that pages are made of.

import { h } from "./dom.js";
import { ago, moment } from "./format.js";
import { icon } from "./icons.js";
import { linkHere } from "./route.js";

/** @import { Child } from "./dom.js" */
/** @import { Tone } from "./types.js" */

/**
 * A sentence, with what stands between backticks set as code.
 * @param {string} sentence
 */
export function prose(sentence) {
  const parts = sentence.split(/`([^`]+)`/);
  return parts.map((part, index) => (index % 2 === 1 ? h("code", {}, part) : part));
}

/** @param {unknown} value A flag's value. */
export function flagValue(value) {
  return h("code.value", {}, JSON.stringify(value));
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
  return h("time", { datetime: time, title: moment(Date.parse(time)) }, ago(time));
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
