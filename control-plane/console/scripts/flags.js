// Each flag's rules in words, and its kill switch.

import { get, post } from "./api.js";
import { actionButton } from "./ask.js";
import { h } from "./dom.js";
import { explainer, loadExplanation } from "./explain.js";
import { upperFirst } from "./format.js";
import { HOME, badge, flagValue, heading, prose, section, wholeValue } from "./parts.js";
import { link } from "./route.js";

/** @import { Child } from "./dom.js" */
/** @import { Context, Flag, Page } from "./types.js" */

/** @type {Page} */
export const flags = {
  title: "Flags",
  async load({ query }) {
    /** @type {{ flags: Flag[] }} */
    const listed = await get(["flags"]);
    const explanation = await loadExplanation(query);
    const inUseFirst = listed.flags.toSorted((one, other) => interest(other) - interest(one));

    return (context) => [
      heading("Flags", prose("Defined in your flags file, and changed by `transom apply`. A kill acts at once.")),
      explainer(inUseFirst, query, explanation, context),
      section({ title: "All flags", about: "The first line that fits a user decides." },
        h("ul.card.flags", {}, inUseFirst.map((flag) => item(flag, context)))),
    ];
  },
};

/**
 * A kill is left out, so that a flag does not move away from the button that was just pressed.
 * @param {Flag} flag
 */
function interest({ rollout, rules }) {
  return rollout ? 2 : Math.min(rules.length, 1);
}

/**
 * @param {Flag} flag
 * @param {Context} context
 */
function item(flag, context) {
  const { key, description, killed } = flag;
  return h("li", { key, "aria-label": key, class: killed && "killed", ...HOME },
    h("div", {},
      h("h3", {}, h("code", {}, key), killed && badge("bad", "Killed")),
      h("p.muted", {}, description),
      wholeValue("The whole default", flag.default),
      flag.rules.map(({ value }, index) => wholeValue(`The whole value of rule ${index + 1}`, value)),
      flag.rollout_rule && wholeValue("The rollout's whole value", flag.rollout_rule.value)),
    h("ol.rules", {}, rules(flag).map(([who, value]) => h("li", {}, h("span", {}, who), h("span", {}, value)))),
    h("div.controls", {}, switchButton(flag, context)));
}

/**
 * In the order of precedence.
 * @param {Flag} flag
 */
function rules(flag) {
  const { killed, requires, rollout, rollout_rule, off } = flag;
  /** @type {([Child, Child] | false)[]} */
  const lines = [
    killed && ["Everyone, while it is killed", flagValue(off)],
    requires.length > 0 && [prose(`Anyone without \`${requires.join("` or `")}\``), flagValue(off)],
    flag.user_override && ["Users who set it in their config", "their choice"],
    ...flag.rules.map(({ who, value }) => /** @type {[Child, Child]} */ ([prose(upperFirst(who)), flagValue(value)])),
    rollout !== null && rollout_rule !== null && [
      [...prose(upperFirst(rollout_rule.who)), ", by ", h("a", { href: link("rollouts", rollout) }, rollout)],
      flagValue(rollout_rule.value),
    ],
  ];
  const given = lines.filter((line) => line !== false);
  return [...given, [given.length > 0 ? "Everyone else" : "Everyone", flagValue(flag.default)]];
}

/**
 * @param {Flag} flag
 * @param {Context} context
 */
function switchButton({ key, killed, off, affects, warning, pin }, context) {
  const effect = [
    killed
      ? h("p", {}, "Its rules and rollout apply again.")
      : h("p", {}, "It becomes ", flagValue(off), " for everyone, until someone revives it."),
    affects.length > 0 && h("p", {}, "That affects:"),
    h("ul", {}, affects.map((group) => h("li", {}, prose(group)))),
    warning && h("p.alert.warn", {}, prose(`${upperFirst(warning)}.`)),
  ];
  const perform = async (/** @type {string} */ why) => {
    // A kill is for everyone whatever has changed, so only a revival is pinned.
    /** @type {{ changed: boolean, outcome: string }} */
    const reply = await post(["flags", key, killed ? "revive" : "kill"], killed ? { why, expect_pin: pin } : { why });
    return reply.changed ? undefined : reply.outcome;
  };
  const verb = killed ? "Revive" : "Kill";
  const look = killed ? "primary" : "danger";
  return actionButton({ verb, subject: key, look, effect, perform }, context);
}
