// Where a rollout stands, and what a person can do about it.

import { post } from "./api.js";
import { actionButton } from "./ask.js";
import { h } from "./dom.js";
import { span, words } from "./format.js";
import { icon } from "./icons.js";
import { badge, flagValue, prose, when } from "./parts.js";

/** @import { Action } from "./ask.js" */
/** @import { Context, Offer, Plan, Rollout, Stage, Tone } from "./types.js" */

/** A rollout that holds for one of these will not move without a person. */
const NEEDS_A_PERSON = new Set([
  "awaiting_approval", "awaiting_promotion", "cannot_finish", "goal_missed", "guardrail_no_data",
  "killed", "models_differ", "paused", "replayed_evidence", "sample_ratio_mismatch", "suspect_slice",
  "too_little_traffic", "users_opting_out",
]);

/** @type {Record<Offer["step"], [string, Action["look"]]>} */
const STEPS = {
  start: ["Start", ""],
  promote: ["Approve", "primary"],
  force: ["Force promote", ""],
  pause: ["Pause", ""],
  resume: ["Resume", "primary"],
  rollback: ["Roll back", "danger"],
};

/** @type {Record<string, string>} */
const HEADLINES = {
  tripwire: "The tripwire fired",
  guardrail_breached: "A guardrail was breached",
  killed: "One of its flags is killed",
  sample_ratio_mismatch: "The arms are not the sizes they should be",
  guardrail_no_data: "A guardrail has no data",
  cannot_finish: "Unlikely to finish at this traffic",
  suspect_slice: "One model or version is failing",
  users_opting_out: "Treated users are opting out",
  replayed_evidence: "Its evidence includes replayed sessions",
  awaiting_turns: "Waiting for turns to end",
  goal_missed: "Its goal is proven missed",
  models_differ: "The arms use different models",
  awaiting_feedback: "Waiting for late feedback",
  proving_goal: "Proving its goal",
  collecting: "Collecting evidence",
  ramp_waiting: "Waiting for more evidence",
  awaiting_check: "Waiting for the next check",
};

/**
 * @param {Rollout} rollout
 * @returns {Tone}
 */
export function toneOf({ state, reason, alarm }) {
  if (state === "rolled_back" || alarm) return "bad";
  if (NEEDS_A_PERSON.has(reason)) return "warn";
  if (state === "completed") return "good";
  return state === "running" ? "info" : "quiet";
}

/** @param {Rollout} rollout */
export function headline({ reason, alarm }) {
  if (alarm) return "It has raised an alarm";
  return HEADLINES[reason] ?? words(reason);
}

/** @param {Rollout} rollout */
export function stateBadge(rollout) {
  return badge(toneOf(rollout), words(rollout.state) + (rollout.alarm ? ", with an alarm" : ""));
}

/** @param {Rollout} rollout */
export function whatItSets({ plan, unit, state }) {
  const audience = plan.audience && prose(`, within \`${plan.audience}\``);
  return h("span", {}, state === "rolled_back" ? "It set " : "Sets ", values(plan), `, by ${unit}`, audience);
}

/** @param {Plan} plan */
function values({ set }) {
  return Object.entries(set).map(([key, value], index) =>
    h("span", {}, index > 0 && " and ", h("code", {}, key), " to ", flagValue(value)));
}

/**
 * When it was rolled back, or raised its alarm.
 * @param {Rollout} rollout
 */
export function whenItHappened({ rolled_back_at, alarm }) {
  if (rolled_back_at) return h("span", {}, "Rolled back ", when(rolled_back_at));
  return alarm && h("span", {}, "Alarm raised ", when(alarm.at));
}

/** @param {Stage} stage */
function stageName({ cohort, percent, holdback }) {
  return cohort ?? `${percent}%${holdback ? " (holdback)" : ""}`;
}

/** @param {Rollout} rollout */
export function timeline(rollout) {
  const step = (/** @type {Stage} */ stage, /** @type {number} */ index) => {
    const { look, done, note } = progressOf(rollout, stage, index + 1);
    return h("li", { class: look, "aria-current": index + 1 === rollout.stage && "step" },
      h("div.bar", {}, h("span", { style: { width: `${100 * done}%` } })),
      h("p", {}, h("b", {}, stageName(stage)), (look === "good" || look === "bad") && icon(look)),
      h("p.muted.small", {}, note));
  };
  return h("ol.timeline", { "aria-label": "Stages" }, rollout.plan.stages.map(step));
}

/**
 * @param {Rollout} rollout
 * @param {Stage} stage
 * @param {number} number
 * @returns {{ look: Tone, done: number, note: string }}
 */
function progressOf(rollout, { bake_s, approve }, number) {
  const { state, reason, age_s } = rollout;
  if (number > rollout.stage) {
    if (state === "rolled_back") return { look: "quiet", done: 0, note: "Not reached" };
    const bake = bake_s > 0 ? `Bakes ${span(bake_s)}` : "No bake";
    return { look: "quiet", done: 0, note: approve ? `${bake}, then an approval` : bake };
  }
  if (number < rollout.stage) return { look: "good", done: 1, note: "Done" };
  if (rollout.alarm) return { look: "bad", done: 1, note: "Alarm" };
  if (state === "completed") return { look: toneOf(rollout), done: 1, note: reason === "killed" ? "Killed" : "Done" };
  if (state === "rolled_back") return { look: "bad", done: 1, note: `Rolled back after ${span(age_s)}` };
  const note = age_s < bake_s ? `${span(age_s)} of ${span(bake_s)}` : `Baked, ${span(age_s)} in`;
  return { look: toneOf(rollout), done: Math.min(1, age_s / (bake_s || 1)), note };
}

/**
 * @param {Rollout} rollout
 * @param {Context} context
 */
export function rolloutButtons(rollout, context) {
  return rollout.offers.map((offer) => actionButton(action(rollout, offer), context));
}

/**
 * The server says what each step would do. Its pin makes sure that the step then does no other thing.
 * @param {Rollout} rollout
 * @param {Offer} offer
 * @returns {Action}
 */
function action({ name, state, pin, reason, next_plan, plan }, { step, effect }) {
  const [verb, look] = STEPS[step];
  const isForced = step === "force";
  const more = isForced ? { force: true, expect_reason: reason } : {};
  const perform = async (/** @type {string} */ why) => {
    await post(["rollouts", name, isForced ? "promote" : step], { why, expect_pin: pin, ...more });
  };
  return {
    verb: step === "start" && state === "rolled_back" ? "Start again" : verb,
    subject: name,
    look,
    effect: [h("p", {}, prose(effect)), step === "start" && h("p.muted", {}, "Sets ", values(next_plan ?? plan))],
    perform,
  };
}
