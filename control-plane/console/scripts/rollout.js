// One attempt at a rollout: why it stands where it does, whom it hurts, and how to stop it.

import { get } from "./api.js";
import { h } from "./dom.js";
import { entryList } from "./entries.js";
import { span } from "./format.js";
import { goalCard } from "./goal.js";
import { guardrailCard } from "./guardrail.js";
import { icon } from "./icons.js";
import { HOME, attemptChoice, empty, heading, notLoaded, prose, section, when, wholeValue } from "./parts.js";
import { link } from "./route.js";
import { headline, rolloutButtons, stateBadge, timeline, toneOf, whatItSets, whenItHappened } from "./standing.js";
import { SPLITS, whom } from "./whom.js";

/** @import { AuditPage, Guardrail, Looks, Page, Rollout } from "./types.js" */

const HISTORY_SHOWN = 20;

/** @type {Page} */
export const rollout = {
  title: "Rollout",
  async load({ name, query: { by: wanted = "", attempt } }, optional) {
    const by = SPLITS.includes(wanted) ? wanted : "model";
    /** @type {[Rollout, Looks | null, AuditPage | null]} */
    const [status, looks, log] = await Promise.all([
      get(["rollouts", name], { by, attempt }),
      optional("The guardrails' charts", get(["rollouts", name, "looks"], { attempt })),
      optional("The history", get(["audit"], { rollout: name, limit: HISTORY_SHOWN })),
    ]);
    const report = link("report", status.name, { attempt: attempt ?? "" });
    const affected = status.state !== "planned" && whom(status, by);

    return (context) => [
      h("p.small", {}, h("a", { href: link("rollouts") }, "← Rollouts")),
      h("div", HOME,
        heading([status.name, stateBadge(status)], whatItSets(status),
          attemptChoice(status.attempt, status.attempts),
          status.attempt > 0 && h("a.button", { href: report }, "Report"),
          rolloutButtons(status, context))),
      caveat(status),
      h("div.card.standing", {},
        verdict(status),
        timeline(status),
        Object.entries(status.plan.set).map(([key, value]) => wholeValue(`The whole value of ${key}`, value))),
      ...(status.fired ? [affected, ...judged(status, looks)] : [...judged(status, looks), affected]),
      history(status, log),
    ];
  },
};

/** @param {Rollout} status */
function caveat({ name, attempt, attempts, next_plan }) {
  if (attempt < attempts) {
    return h("p.alert.warn", {},
      `This is attempt ${attempt} of ${attempts}, as it ran. `,
      h("a", { href: link("rollouts", name) }, "See the newest"));
  }
  return next_plan && h("p.alert.warn", {}, "Its plan has been edited since. This is the attempt as it ran.");
}

/** @param {Rollout} status */
function verdict(status) {
  const { why, serving, attempt, checked_at, next_check_at, state, plan } = status;
  const untilCheck = (Date.parse(next_check_at) - Date.now()) / 1_000;
  const facts = [
    whenItHappened(status),
    h("span", {}, prose(`Serving ${serving}`)),
    attempt > 0 && h("span", {}, `Attempt ${attempt}`),
    plan.wait_s > 0 && h("span", {}, `Its gate waits ${span(plan.wait_s)} for late feedback`),
    checked_at && h("span", {}, "Checked ", when(checked_at)),
    state === "running" && untilCheck >= 2 && h("span", {}, `Next check in ${span(untilCheck)}`),
  ];
  return h("div.verdict", { class: toneOf(status) },
    h("span.disc", {}, icon(toneOf(status))),
    h("div", {}, h("h2", {}, headline(status)), h("p", {}, prose(why)), h("p.facts.muted.small", {}, facts)));
}

/**
 * @param {Rollout} status
 * @param {Looks | null} looks
 */
function judged(status, looks) {
  const { last_comparison, checked_at, fired, state } = status;
  const shown = last_comparison ?? status;
  const isUnchecked = !last_comparison && !checked_at && !fired;
  const unchecked = state === "planned" ? "not_started" : "not_checked";
  /** @type {<T extends { status: string }>(judgement: T) => T} */
  const known = (judgement) => (isUnchecked ? { ...judgement, status: unchecked } : judgement);
  const guardrails = shown.guardrails.map(known).toSorted((one, other) => isBreached(other) - isBreached(one));
  return [
    shown.goal && section({ title: "Goal", about: "The gate opens once the whole interval is past the target." },
      goalCard(known(shown.goal))),
    section({ title: "Guardrails", about: aboutGuardrails(status) },
      h("div.stack", {}, guardrails.map((guardrail) => guardrailCard(guardrail, looks))),
      guardrails.length === 0 &&
        empty("It has no guardrails", "Only the tripwire can roll it back. Add `guardrails` to its plan.")),
  ];
}

/** @param {Rollout} status */
function aboutGuardrails({ last_comparison, state, fired, plan, stage }) {
  if (last_comparison) return `As measured in stage ${last_comparison.stage}, the last that had a control.`;
  if (state === "rolled_back" && fired) return `As they stood in stage ${fired.stage}, when it was rolled back.`;
  if (plan.stages[stage - 1]?.holdback) return "A holdback need prove nothing. It rolls back if harm is proven.";
  return "An interval within the limit passes. An estimate past it rolls back, once harm is proven.";
}

/** @param {Guardrail} guardrail */
function isBreached(guardrail) {
  return Number(guardrail.status === "breached");
}

/**
 * @param {Rollout} status
 * @param {AuditPage | null} log
 */
function history({ name }, log) {
  if (log?.entries.length === 0) return null;
  const older = log?.next_before && link("audit", "", { rollout: name, before: String(log.next_before) });
  return section({ title: "History", about: "Every attempt, and the kills of its flags." },
    log ? entryList(log.entries) : notLoaded(),
    older && h("p.controls", {},
      h("span.muted", {}, `These are the newest ${HISTORY_SHOWN} entries.`),
      h("a.button", { href: older }, "Older")));
}
