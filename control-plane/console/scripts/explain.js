// "What does this user get, and why?" The server answers with the evaluator that agents run.

import { Refusal, post } from "./api.js";
import { h } from "./dom.js";
import { words } from "./format.js";
import { badge, flagValue, prose } from "./parts.js";
import { link } from "./route.js";

/** @import { Route } from "./route.js" */
/** @import { Explanation, Flag } from "./types.js" */

/**
 * @param {Route["query"]} query
 * @returns {Promise<Explanation | string>} A string says what is wrong with the question, if one was asked.
 */
export async function loadExplanation({ flag, user, session, attributes = "" }) {
  if (!flag || !user) return "";
  const pairs = attributes.split(",").filter((pair) => pair.trim()).map((pair) => pair.split(/=(.*)/, 2));
  if (pairs.some((pair) => pair.length < 2)) return "Write attributes as `name=value`, with commas between.";
  const trimmed = pairs.map((pair) => pair.map((part) => part.trim()));
  const question = { user, session, attributes: Object.fromEntries(trimmed) };
  try {
    return await post(["flags", flag, "explain"], question);
  } catch (error) {
    if (error instanceof Refusal && [400, 404].includes(error.status)) return error.message;
    throw error;
  }
}

/**
 * @param {Flag[]} flags
 * @param {Route["query"]} query
 * @param {Explanation | string} explanation
 */
export function explainer(flags, query, explanation) {
  const onsubmit = (/** @type {SubmitEvent} */ event) => {
    event.preventDefault();
    const fields = [...new FormData(/** @type {HTMLFormElement} */ (event.target))];
    location.hash = link("flags", "", Object.fromEntries(fields.map(([name, value]) => [name, String(value).trim()])));
  };
  const field = (/** @type {string} */ name, /** @type {string} */ placeholder) => {
    const props = { name, placeholder, value: query[name] ?? "", required: name === "user", autocomplete: "off" };
    return h("label", {}, words(name), h("input", props));
  };
  const options = flags.map(({ key }) => h("option", { key, value: key }, key));
  return h("section.card.explainer", { "aria-label": "Explain a flag" },
    h("h2", {}, "What does this user get, and why?"),
    h("form", { onsubmit },
      h("label", {}, "Flag", h("select", { name: "flag", value: query.flag ?? flags[0]?.key }, options)),
      field("user", "Their id"),
      field("session", "Optional"),
      field("attributes", "version=2.4.0, team=infra"),
      h("button.primary", {}, "Explain")),
    h("div", { role: "status" },
      typeof explanation === "string" ? explanation && h("p.alert", {}, prose(explanation)) : answer(explanation)));
}

/** @param {Explanation} explanation */
function answer({ key, value, reason, why, assignments }) {
  const place = (/** @type {Explanation["assignments"][0]} */ { rollout, stage, arm }) =>
    h("span", {}, `${words(arm)} in stage ${stage} of `, h("a", { href: link("rollouts", rollout) }, rollout));
  const tone = reason === "killed" ? "bad" : "quiet";
  return h("div.answer", {},
    h("h3", {}, h("code", {}, key), "is", flagValue(value), badge(tone, words(reason))),
    h("p", {}, prose(why)),
    h("p.facts.muted.small", {},
      assignments.map(place),
      h("span", {}, "Overrides in the user's own config are not seen here")));
}
