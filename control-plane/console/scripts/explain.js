// "What does this user get, and why?" The server answers with the evaluator that agents run.

import { Refusal, post } from "./api.js";
import { h } from "./dom.js";
import { words } from "./format.js";
import { badge, flagValue, prose } from "./parts.js";
import { link } from "./route.js";

/** @import { Route } from "./route.js" */
/** @import { Context, Explanation, Flag } from "./types.js" */

/** What has been done to the form since its question was asked. */
const form = { askedAt: "", isEdited: false, addedFields: 0 };

/**
 * A value may hold commas and equals signs, so each attribute has a field of its own, and a line in the URL.
 * @param {Route["query"]} query
 */
function attributesOf({ attributes = "" }) {
  return attributes.split("\n").filter((pair) => pair.trim());
}

/**
 * Spaces are part of a value, unless they stand on both sides of the equals sign.
 * @param {string} pair
 */
function nameAndValue(pair) {
  return pair.trimStart().split(/(?: += *|=)(.*)/, 2);
}

/**
 * @param {Route["query"]} query
 * @returns {Promise<Explanation | string>} A string says what is wrong with the question, if one was asked.
 */
export async function loadExplanation(query) {
  const { flag, user, session } = query;
  if (!flag || !user) return "";
  const pairs = attributesOf(query).map(nameAndValue);
  if (pairs.some((pair) => pair.length < 2 || !pair[0])) return "Write each attribute as `name=value`.";
  const question = { user, session, attributes: Object.fromEntries(pairs) };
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
 * @param {Context} context
 */
export function explainer(flags, query, explanation, { redraw }) {
  const asked = link("flags", "", query);
  if (form.askedAt !== asked) Object.assign(form, { askedAt: asked, isEdited: false, addedFields: 0 });
  const change = (/** @type {Partial<typeof form>} */ changes) => {
    Object.assign(form, changes);
    redraw();
  };
  const onsubmit = (/** @type {SubmitEvent} */ event) => {
    event.preventDefault();
    const fields = new FormData(/** @type {HTMLFormElement} */ (event.target));
    const text = (/** @type {string} */ name) => fields.getAll(name).map(String).filter(Boolean).join("\n");
    const names = ["flag", "user", "session", "attributes"];
    const wanted = link("flags", "", Object.fromEntries(names.map((name) => [name, text(name)])));
    location.hash = wanted;
    if (wanted === asked) change({ isEdited: false });
  };
  /** @type {(label: string, name: string, placeholder: string, value?: string) => import("./dom.js").Tree} */
  const field = (label, name, placeholder, value = "") =>
    h("label", {}, label, h("input", { name, placeholder, value, required: name === "user", autocomplete: "off" }));
  const attributes = attributesOf(query);
  const attributeFields = Array.from({ length: Math.max(1, attributes.length) + form.addedFields }, (_, index) =>
    field(index === 0 ? "Attributes" : `Attribute ${index + 1}`, "attributes", "team=infra", attributes[index]));
  const options = flags.map(({ key }) => h("option", { key, value: key }, key));
  const result = typeof explanation === "string"
    ? explanation && h("p.alert", {}, prose(explanation))
    : answer(explanation, query);

  return h("section.card.explainer", { "aria-label": "Explain a flag" },
    h("h2", {}, "What does this user get, and why?"),
    h("form", { onsubmit, oninput: () => change({ isEdited: true }) },
      h("label", {}, "Flag", h("select", { name: "flag", value: query.flag ?? flags[0]?.key }, options)),
      field("User", "user", "Their id", query.user),
      field("Session", "session", "Optional", query.session),
      attributeFields,
      h("div.controls", { key: "buttons" },
        h("button.primary", {}, "Explain"),
        h("button", { type: "button", onclick: () => change({ addedFields: form.addedFields + 1 }) }, "Add a field"))),
    h("div", { role: "status" }, !form.isEdited && result));
}

/**
 * @param {Explanation} explanation
 * @param {Route["query"]} query
 */
function answer({ key, value, reason, why, assignments }, query) {
  const pairs = attributesOf(query).map(nameAndValue);
  const attributes = pairs.map(([name, text]) => h("span", {}, `, whose ${name} is `, h("code", {}, text)));
  const place = (/** @type {Explanation["assignments"][0]} */ { rollout, stage, arm }) =>
    h("span", {}, `${words(arm)} in stage ${stage} of `, h("a", { href: link("rollouts", rollout) }, rollout));
  const tone = reason === "killed" ? "bad" : "quiet";
  return h("div.answer", {},
    h("h3", {}, h("code", {}, key), "is", flagValue(value), badge(tone, words(reason))),
    h("p.muted", {}, "For ", h("code", {}, query.user), attributes),
    h("p", {}, prose(why)),
    h("p.facts.muted.small", {},
      assignments.map(place),
      h("span", {}, "Overrides in the user's own config are not seen here")));
}
