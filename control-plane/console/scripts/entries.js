// Entries of the audit log.

import { h } from "./dom.js";
import { NOTHING, count, moment, words } from "./format.js";
import { icon } from "./icons.js";
import { guardrailStatus } from "./interval.js";
import { measured, metric } from "./metrics.js";
import { badge, prose, table, when } from "./parts.js";
import { link } from "./route.js";

/** @import { AuditEntry, Difference, Evidence, Tone } from "./types.js" */

/** @type {Record<string, [Tone, string]>} */
const ACTIONS = {
  "definitions.seed": ["quiet", "seeded the"],
  "definitions.apply": ["info", "applied"],
  "definitions.revert": ["warn", "reverted the"],
  "flag.kill": ["bad", "killed"],
  "flag.revive": ["good", "revived"],
  "rollout.start": ["info", "started"],
  "rollout.pause": ["warn", "paused"],
  "rollout.resume": ["info", "resumed"],
  "rollout.promote": ["info", "promoted"],
  "rollout.advance": ["info", "advanced"],
  "rollout.hold": ["warn", "is holding"],
  "rollout.alarm": ["bad", "raised an alarm on"],
  "rollout.complete": ["good", "completed"],
  "rollout.rollback": ["bad", "rolled back"],
  "token.create": ["quiet", "made the token"],
  "token.revoke": ["quiet", "revoked the token"],
  "user.forget": ["quiet", "forgot one of the"],
};

/** @param {AuditEntry} entry */
function parts({ action, author, detail }) {
  const [tone, verb] = ACTIONS[action] ?? ["quiet", action];
  const moves = ["rollout.advance", "rollout.promote"].includes(action) && detail.state !== "completed";
  const ending = moves ? ` to stage ${detail.to?.stage}` : "";
  return { tone, verb, ending, who: /^transom(:server)?$/.test(author) ? "Transom" : author };
}

/** @param {AuditEntry} entry */
export function entryText(entry) {
  const { who, verb, ending } = parts(entry);
  return `${who} ${verb} ${entry.subject}${ending}`;
}

/** @param {AuditEntry[]} entries */
export function entryList(entries) {
  return h("ol.card.entries", {}, entries.map(item));
}

/** @param {AuditEntry} entry */
function item(entry) {
  const { tone, who, verb, ending } = parts(entry);
  const { subject, why, detail, revision, at } = entry;
  const href = entry.action.startsWith("rollout.") ? link("rollouts", subject) : link("audit", "", { subject });
  const permalink = { href: link("audit", "", { before: String(revision + 1) }), title: moment(Date.parse(at)) };
  return h("li", { key: revision },
    h("span.disc", { class: tone }, icon(tone)),
    h("div", {},
      h("p", {}, h("b", {}, who), ` ${verb} `, h("a", { href }, subject), ending),
      why && h("p.why", {}, prose(why)),
      detail.overrode && h("p.small", {}, badge("warn", `Forced past: ${words(detail.overrode)}`)),
      detail.affects && h("p.muted.small", {}, prose(`Affects ${detail.affects.join("; ") || "nobody"}.`)),
      detail.evidence && evidence(detail.evidence),
      detail.difference && difference(detail.difference)),
    h("p.muted.small.stamp", {}, when(at), h("a", permalink, `revision ${revision}`)));
}

/** @param {Evidence} seen */
function evidence({ units, guardrails }) {
  const rows = guardrails.map((guardrail) => {
    const value = (/** @type {number | null} */ number) => measured(guardrail.metric, number);
    const { treatment, control, lower, upper, limit, status } = guardrail;
    const bounds = lower === null ? NOTHING : `${value(lower)} to ${value(upper)}`;
    const verdict = badge(...guardrailStatus(status));
    return [metric(guardrail.metric).name, value(treatment), value(control), bounds, value(limit), verdict];
  });
  return h("details", {},
    h("summary", {}, `Evidence from ${count(units.treatment)} treated and ${count(units.control)} control`),
    table("Evidence", ["Guardrail", "Treatment", "Control", "Interval", "Limit", "Status"], rows));
}

/** @param {Difference} changed */
function difference({ edits, moves }) {
  const line = (/** @type {string} */ text) => h("li", {}, prose(text));
  const edit = (/** @type {Difference["edits"][0]} */ { action, kind, name, fields }) =>
    h("li", {}, `${words(action)} the ${kind} `, h("code", {}, name), h("ul.muted", {}, fields.map(line)));
  const move = (/** @type {Difference["moves"][0]} */ { flag, who, to }) =>
    line(`\`${flag}\` ${to === null ? "may change" : `becomes \`${JSON.stringify(to)}\``} for ${who}`);
  return h("details", {},
    h("summary", {}, "What changed, and for whom"),
    h("ul.small", {}, edits.map(edit), moves.map(move), moves.length === 0 && line("Nobody's value changed")));
}
