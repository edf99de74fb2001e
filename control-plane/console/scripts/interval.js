// A guardrail's interval against its limit. Harm is to the right.

import { h } from "./dom.js";
import { difference, measured } from "./metrics.js";
import { between, clamped } from "./scale.js";

/** @import { Guardrail, Tone } from "./types.js" */

/** @type {Record<string, [Tone, string]>} */
const STATUSES = {
  breached: ["bad", "Breached"],
  passed: ["good", "Passed"],
  open: ["quiet", "Undecided"],
  few_units: ["quiet", "Too few units"],
  no_data: ["quiet", "No data"],
  skipped: ["quiet", "Not compared"],
};

/** @type {Record<string, string>} */
const WHY_UNMEASURED = {
  skipped: "This stage has no control to compare with.",
  no_data: "Nothing that it measures has been reported in this stage.",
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
 * Writes values on the scale of the guardrail's estimate.
 * @param {Pick<Guardrail, "metric" | "kind">} guardrail
 * @returns {(value: number) => string}
 */
export function estimateWriter({ metric, kind }) {
  return (value) => (kind === "ceiling" ? measured(metric, value) : difference(metric, value));
}

/**
 * @param {Guardrail} guardrail
 * @param {boolean} isLabelled
 */
export function interval(guardrail, isLabelled) {
  const { estimate, lower, upper, threshold, status } = guardrail;
  if (estimate === null || threshold === null) {
    return isLabelled ? h("p.muted.small", {}, WHY_UNMEASURED[status] ?? "") : h("div.track", {});
  }
  const write = estimateWriter(guardrail);
  const x = scaleFor([0, estimate, threshold], [lower ?? estimate, upper ?? estimate]);
  const at = (/** @type {number} */ value) => `${clamped(x.share(value))}%`;
  const bounds = lower !== null && upper !== null && `from ${write(lower)} to ${write(upper)}`;
  const label = [write(estimate), bounds, `against a limit of ${write(threshold)}`].filter(Boolean).join(", ");
  const style = {
    "--zero": at(0),
    "--limit": at(threshold),
    "--estimate": at(estimate),
    "--lower": at(lower ?? estimate),
    "--upper": at(upper ?? estimate),
  };
  return h("div.interval", { class: guardrailStatus(status)[0], style, role: "img", "aria-label": label, title: label },
    isLabelled && h("div.labels", {}, h("span.limit-label", {}, `limit ${write(threshold)}`)),
    h("div.track", {},
      h("span.beyond", {}), h("span.zero", {}), h("span.range", {}), h("span.dot", {})),
    isLabelled && h("div.labels", {}, h("span.zero-label", {}, "0")));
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
