// A rollout's goal: the gain that its gate must prove. Gain is to the right.

import { h } from "./dom.js";
import { guardrailStatus, judgedInterval } from "./interval.js";
import { difference, metric } from "./metrics.js";
import { badge, labelled } from "./parts.js";

/** @import { Goal } from "./types.js" */

/** @param {Goal} goal */
export function goalCard(goal) {
  const { name, about } = metric(goal.metric);
  const { written } = goal;
  return h("article.card.guardrail", { "aria-label": `Goal: ${name}` },
    h("div", {},
      h("h3", {}, name, badge(...guardrailStatus(goal.status))),
      h("p.muted.small", {}, about),
      h("dl.figures", {},
        labelled("Treatment", written.treatment),
        labelled("Control", written.control),
        labelled("Better by", written.difference),
        labelled("Interval", written.interval),
        labelled("Target", written.limit))),
    goalInterval(goal, true));
}

/**
 * @param {Goal} goal
 * @param {boolean} isLabelled
 */
export function goalInterval(goal, isLabelled) {
  const write = (/** @type {number} */ value) => difference(goal.written.unit, value);
  return judgedInterval({ ...goal, estimate: goal.gain }, "target", write, isLabelled);
}
