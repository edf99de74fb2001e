// Entries of the audit log. The server writes their words.

import { h } from "./dom.js";
import { words } from "./format.js";
import { icon } from "./icons.js";
import { guardrailStatus } from "./interval.js";
import { badge, prose, table, when } from "./parts.js";
import { link } from "./route.js";

/** @import { AuditEntry, Evidence, Goal, Guardrail, Tone } from "./types.js" */

/** @type {Record<string, Tone>} */
const TONES = {
  "definitions.apply": "info",
  "definitions.revert": "warn",
  "flag.kill": "bad",
  "flag.revive": "good",
  "rollout.start": "info",
  "rollout.pause": "warn",
  "rollout.resume": "info",
  "rollout.promote": "info",
  "rollout.advance": "info",
  "rollout.hold": "warn",
  "rollout.alarm": "bad",
  "rollout.complete": "good",
  "rollout.rollback": "bad",
};

/** @param {AuditEntry[]} entries */
export function entryList(entries) {
  return h("ol.card.entries", {}, entries.map(item));
}

/** @param {AuditEntry} entry */
function item(entry) {
  const { action, subject, why, detail, revision, at, written } = entry;
  const tone = TONES[action] ?? "quiet";
  const [before, , after] = written.summary.split("`");
  const attempt = String(detail.attempt ?? "");
  const href = action.startsWith("rollout.") ? link("rollouts", subject, { attempt }) : link("audit", "", { subject });
  const permalink = link("audit", "", { before: String(revision + 1) });
  return h("li", { key: revision },
    h("span.disc", { class: tone }, icon(tone)),
    h("div", {},
      h("p", {}, before, h("a.subject", { href }, subject), after),
      why && h("p.why", {}, prose(why)),
      detail.overrode && h("p.small", {}, badge("warn", `Forced past: ${words(detail.overrode)}`)),
      detail.affects && h("p.muted.small", {}, prose(`Affects ${detail.affects.join("; ") || "nobody"}.`)),
      written.evidence && evidence(written.evidence),
      written.changes &&
        h("details", {}, h("summary", {}, "What changed, and for whom"), h("pre", { tabindex: 0 }, written.changes))),
    h("p.muted.small.stamp", {}, when(at), h("a", { href: permalink }, `revision ${revision}`)));
}

/** @param {Evidence} seen */
function evidence({ saw, guardrails, goal }) {
  const row = (/** @type {Guardrail | Goal} */ { metric, status, written }) => {
    const { treatment, control, difference, interval, limit } = written;
    return [words(metric), treatment, control, difference, interval, limit, badge(...guardrailStatus(status))];
  };
  return h("details", {},
    h("summary", {}, `Evidence: ${saw}`),
    goal && table("Goal", ["Goal", "Treatment", "Control", "Better by", "Interval", "Target", "Status"], [row(goal)]),
    guardrails.length > 0 &&
      table("Evidence", ["Guardrail", "Treatment", "Control", "Worse by", "Interval", "Limit", "Status"],
        guardrails.map(row)));
}
