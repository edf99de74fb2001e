// A rollout's goal: the gain that its gate must prove. Gain is to the right.

import { h } from "./dom.js";
import { NOTHING, percent } from "./format.js";
import { guardrailStatus, judgedInterval } from "./interval.js";
import { difference, measured, metric } from "./metrics.js";
import { badge, labelled } from "./parts.js";

/** @import { Goal } from "./types.js" */

/** @param {Goal} goal */
export function goalCard(goal) {
  const { metric: key, kind, target, treatment, control, gain, lower, upper } = goal;
  const { name, about } = metric(key);
  const write = (/** @type {number} */ value) => difference(key, value);
  const least = kind === "gain" ? write(target).replace("+", "") : percent(target);
  return h("article.card.guardrail", { "aria-label": `Goal: ${name}` },
    h("div", {},
      h("h3", {}, name, badge(...guardrailStatus(goal.status))),
      h("p.muted.small", {}, `${about}. At least ${least} better than control.`),
      h("dl.figures", {},
        labelled("Treatment", measured(key, treatment)),
        labelled("Control", measured(key, control)),
        labelled("Better by", gain === null ? NOTHING : write(gain)),
        labelled("Interval", lower === null || upper === null ? NOTHING : `${write(lower)} to ${write(upper)}`))),
    goalInterval(goal, true));
}

/**
 * @param {Goal} goal
 * @param {boolean} isLabelled
 */
export function goalInterval(goal, isLabelled) {
  const write = (/** @type {number} */ value) => difference(goal.metric, value);
  return judgedInterval({ ...goal, estimate: goal.gain }, "target", write, isLabelled);
}
