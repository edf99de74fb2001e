// An interval, drawn against zero and against the limit or target that it is judged by.

import { h } from "./dom.js";
import { difference, inUnit } from "./metrics.js";
import { between, clamped } from "./scale.js";

/** @import { Scale } from "./scale.js" */
/** @import { Estimate, Guardrail, Tone } from "./types.js" */

/** @type {Record<string, [Tone, string]>} */
const STATUSES = {
  breached: ["bad", "Breached"],
  missed: ["bad", "Missed"],
  passed: ["good", "Passed"],
  open: ["quiet", "Undecided"],
  few_units: ["quiet", "Too few units"],
  no_data: ["quiet", "No data"],
  skipped: ["quiet", "Not compared"],
  not_checked: ["quiet", "Not checked yet"],
  not_started: ["quiet", "Not started"],
};

/** @type {Record<string, string>} */
const WHY_UNMEASURED = {
  skipped: "This stage has no control to compare with.",
  no_data: "Nothing that it measures had been reported by the last check.",
  not_checked: "This stage's reports have not been summed yet.",
  few_units: "An interval needs more users or sessions in each arm.",
};

/**
 * @param {string} status
 * @returns {[Tone, string]}
 */
export function guardrailStatus(status) {
  return STATUSES[status] ?? ["quiet", status];
}

/**
 * A margin acts as a ceiling where control has nothing to compare with.
 * @param {Guardrail} guardrail
 */
export function isCeiling({ kind, estimate, control }) {
  return kind === "ceiling" || (estimate !== null && control === null);
}

/**
 * Writes values on the scale of the guardrail's estimate.
 * @param {Guardrail} guardrail
 * @returns {(value: number) => string}
 */
export function estimateWriter(guardrail) {
  return (value) => (isCeiling(guardrail) ? inUnit : difference)(guardrail.written.unit, value);
}

/**
 * Harm is to the right.
 * @param {Guardrail} guardrail
 * @param {boolean} isLabelled
 */
export function interval(guardrail, isLabelled) {
  return judgedInterval(guardrail, "limit", estimateWriter(guardrail), isLabelled);
}

/**
 * @param {Pick<Guardrail, "estimate" | "lower" | "upper" | "threshold" | "status">} judged
 * @param {"limit" | "target"} kind
 * @param {(value: number) => string} write
 * @param {boolean} isLabelled
 */
export function judgedInterval({ estimate, lower, upper, threshold, status }, kind, write, isLabelled) {
  if (estimate === null || threshold === null) {
    return isLabelled ? h("p.muted.small", {}, WHY_UNMEASURED[status] ?? "") : h("div.track", {});
  }
  const x = scaleFor([0, estimate, threshold], [lower ?? estimate, upper ?? estimate]);
  const bounds = lower !== null && upper !== null && `from ${write(lower)} to ${write(upper)}`;
  const label = [write(estimate), bounds, `against a ${kind} of ${write(threshold)}`].filter(Boolean).join(", ");
  const style = places(x, { zero: 0, limit: threshold, estimate, lower: lower ?? estimate, upper: upper ?? estimate });
  const look = `${guardrailStatus(status)[0]} against-${kind}`;
  return h("div.interval", { class: look, style, role: "img", "aria-label": label, title: label },
    isLabelled && h("div.labels", {}, h("span.limit-label", {}, `${kind} ${write(threshold)}`)),
    h("div.track", {},
      h("span.beyond", {}), h("span.zero", {}), h("span.range", {}), h("span.dot", {})),
    isLabelled && h("div.labels", {}, h("span.zero-label", {}, "0")));
}

/**
 * With zero in the middle, so that several of them line up.
 * @param {Estimate} bounds
 * @param {Tone} tone
 * @param {string} label
 */
export function centredInterval({ estimate, lower, upper }, tone, label) {
  const reach = 1.15 * Math.max(Math.abs(lower), Math.abs(upper));
  const style = places(between(-reach, reach), { zero: 0, estimate, lower, upper });
  return h("div.interval", { class: tone, style, role: "img", "aria-label": label },
    h("div.track", {}, h("span.zero", {}), h("span.range", {}), h("span.dot", {})));
}

/**
 * @param {Scale} scale
 * @param {Record<string, number>} values
 */
function places(scale, values) {
  const pairs = Object.entries(values).map(([name, value]) => [`--${name}`, `${clamped(scale.share(value))}%`]);
  return Object.fromEntries(pairs);
}

/**
 * Early bounds can be vast. They run off the edge rather than squeeze the limit against zero.
 * @param {number[]} needed
 * @param {number[]} wanted
 */
function scaleFor(needed, wanted) {
  const [least, most] = [Math.min(...needed), Math.max(...needed)];
  const width = most - least || 1;
  const low = Math.max(Math.min(least, ...wanted), least - 2 * width);
  const high = Math.min(Math.max(most, ...wanted), most + 2 * width);
  return between(low - 0.12 * (high - low), high + 0.18 * (high - low));
}
