// One rollout: why it stands where it does, whom it hurts, and how to stop it.

import { get, orNothing } from "./api.js";
import { h } from "./dom.js";
import { entryList, entryText } from "./entries.js";
import { NOTHING, count, counted, dollars, span, words } from "./format.js";
import { goalCard } from "./goal.js";
import { guardrailCard } from "./guardrail.js";
import { icon } from "./icons.js";
import { leftOut } from "./left-out.js";
import { measured, metric } from "./metrics.js";
import { choice, empty, heading, prose, section, table, when } from "./parts.js";
import { link } from "./route.js";
import { headline, rolloutButtons, stateBadge, timeline, toneOf, whatItSets } from "./standing.js";

/** @import { Arms, AuditPage, Guardrail, Look, Page, Rollout, Split } from "./types.js" */

/** @type {Page} */
export const rollout = {
  title: "Rollout",
  async load({ name, query }) {
    const by = query.by === "version" ? "version" : "model";
    /** @type {[Rollout, { looks: Look[] } | null, AuditPage | null]} */
    const [status, history, log] = await Promise.all([
      get(["rollouts", name], { by }),
      orNothing(get(["rollouts", name, "looks"])),
      orNothing(get(["audit"], { subject: name, limit: 20 })),
    ]);
    const entries = log?.entries ?? [];
    const marks = entries.map((entry) => ({ at: Date.parse(entry.at), text: entryText(entry) }));
    const judged = status.last_comparison ?? status;
    const guardrails = judged.guardrails.toSorted((one, other) => isBreached(other) - isBreached(one));
    const about = status.last_comparison
      ? `As measured in stage ${judged.stage}, the last that had a control.`
      : "An interval within the limit passes. An estimate past it rolls back, once harm is proven.";

    return (context) => [
      h("p.small", {}, h("a", { href: link("rollouts") }, "← Rollouts")),
      heading([status.name, stateBadge(status)], whatItSets(status),
        status.attempt > 0 && h("a.button", { href: link("report", status.name) }, "Report"),
        rolloutButtons(status, context)),
      h("div.card.standing", {}, verdict(status), timeline(status)),
      judged.goal && section({ title: "Goal", about: "The gate opens once the whole interval is past the target." },
        goalCard(judged.goal)),
      section({ title: "Guardrails", about },
        h("div.stack", {}, guardrails.map((guardrail) => guardrailCard(guardrail, history?.looks ?? [], marks))),
        guardrails.length === 0 &&
          empty("It has no guardrails", "Only the tripwire can roll it back. Add `guardrails` to its plan.")),
      status.state !== "planned" && whom(status, guardrails, by),
      entries.length > 0 && section({ title: "History" }, entryList(entries)),
    ];
  },
};

/** @param {Guardrail} guardrail */
function isBreached(guardrail) {
  return Number(guardrail.status === "breached");
}

/** @param {Rollout} status */
function notServing({ reach }) {
  return reach ? `Once revived, it serves ${reach}` : "Serving nobody";
}

/** @param {Rollout} status */
function verdict(status) {
  const { why, reason, reach, attempt, checked_at, next_check_at, state } = status;
  const untilCheck = (Date.parse(next_check_at) - Date.now()) / 1_000;
  const facts = [
    h("span", {}, prose(reach && reason !== "killed" ? `Serving ${reach}` : notServing(status))),
    attempt > 0 && h("span", {}, `Attempt ${attempt}`),
    checked_at && h("span", {}, "Checked ", when(checked_at)),
    state === "running" && untilCheck >= 2 && h("span", {}, `Next check in ${span(untilCheck)}`),
  ];
  return h("div.verdict", { class: toneOf(status) },
    h("span.disc", {}, icon(toneOf(status))),
    h("div", {}, h("h2", {}, headline(status)), h("p", {}, prose(why)), h("p.facts.muted.small", {}, facts)));
}

/**
 * @param {Rollout} status
 * @param {Guardrail[]} guardrails
 * @param {string} by
 */
function whom(status, guardrails, by) {
  const { arms, unit, split = [] } = status;
  const controls = choice("Split by", "by", ["model", "version"], by);
  const head = { title: "Whom it affects", about: "Treatment in the current stage, with control beneath.", controls };
  if (arms.treatment.units + arms.control.units === 0) {
    if (Object.keys(status.excluded).length > 0) return section(head, leftOut(status));
    const next = "Agents report a stage once they open a window in it. `transom fleet` shows who reports at all.";
    return section(head, empty("No reports for this stage yet", next));
  }
  const keys = /** @type {const} */ (["units", "turns", "compactions", "window_switches", "retrievals"]);
  const armRows = Object.entries(arms).map(([arm, counts]) =>
    [words(arm), ...keys.map((key) => count(counts[key])), bill(counts)]);
  const names = status.split_metrics.map((key) => metric(key).name);
  const splitRow = (/** @type {Split} */ row) => [
    row.value,
    pair(count(row.treatment.turns), count(row.control.turns), false),
    ...status.split_metrics.map((key) => compared(row, key, guardrails)),
  ];
  return section(head,
    h("div.stack", {},
      table(`By ${by}`, [words(by), "Turns", ...names], split.map(splitRow)),
      table("Arms", ["Arm", `${words(unit)}s`, ...keys.slice(1).map(words), "Dollars"], armRows),
      leftOut(status),
      sessionsToRead(status)));
}

/** @param {Arms["control"]} counts */
function bill({ dollars: priced, unpriced_turns }) {
  if (unpriced_turns === 0) return dollars(priced);
  return priced > 0 ? `over ${dollars(priced)}` : NOTHING;
}

/**
 * Marked where the plain difference is past a limit. That is a lead, not a proof.
 * @param {Split} row
 * @param {string} key
 * @param {Guardrail[]} guardrails
 */
function compared(row, key, guardrails) {
  const [treatment, control] = [row.treatment.metrics[key], row.control.metrics[key]];
  const harm = (Number(treatment) - Number(control)) * (metric(key).lowerIsWorse ? -1 : 1);
  const isPast = (/** @type {Guardrail} */ { kind, limit }) =>
    (kind === "ceiling" ? Number(treatment) : harm) > (kind === "relative_margin" ? limit * Number(control) : limit);
  const own = guardrails.filter((guardrail) => guardrail.metric === key);
  return pair(measured(key, treatment), measured(key, control), own.some(isPast));
}

/**
 * @param {string} treatment
 * @param {string} control
 * @param {boolean} isPastLimit
 */
function pair(treatment, control, isPastLimit) {
  return [
    isPastLimit ? h("span.past-limit", { title: "Past the limit" }, `▲ ${treatment}`) : h("span", {}, treatment),
    h("span.muted.small.under", {}, `control ${control}`),
  ];
}

/** @param {Rollout} status */
function sessionsToRead({ sessions }) {
  const kinds = { "Failed turns": sessions.failed, "Did not look": sessions.blind, "Did it again": sessions.repeating };
  const found = Object.entries(kinds).filter(([, ids]) => ids.length > 0);
  const all = new Set(found.flatMap(([, ids]) => ids));
  return found.length > 0 &&
    h("div.card", {},
      h("h3", {}, `${counted(all.size, "treated session")} worth reading`),
      h("p.muted.small", {}, prose("Their text stays on the agent's machine: run `transom session show ID` there.")),
      h("dl.pairs", {}, found.map(([kind, ids]) => [
        h("dt", {}, kind),
        h("dd", {}, ids.map((id) => h("code", {}, id))),
      ])));
}
