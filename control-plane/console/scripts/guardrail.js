// One guardrail: its interval now, and how it got there.

import { h } from "./dom.js";
import { percent } from "./format.js";
import { estimateWriter, guardrailStatus, interval, isCeiling } from "./interval.js";
import { metric } from "./metrics.js";
import { badge, labelled } from "./parts.js";
import { timeChart } from "./time-chart.js";

/** @import { Chart } from "./time-chart.js" */
/** @import { Guardrail, Looks } from "./types.js" */

/**
 * @param {Guardrail} guardrail
 * @param {Looks | null} looks
 */
export function guardrailCard(guardrail, looks) {
  const { name, about } = metric(guardrail.metric);
  const [tone, status] = guardrailStatus(guardrail.status);
  return h("article.card.guardrail", { key: guardrail.metric + guardrail.kind, class: tone, "aria-label": name },
    h("div", {},
      h("h3", {}, name, badge(tone, status)),
      h("p.muted.small", {}, about),
      figures(guardrail),
      interval(guardrail, true),
      dominance(guardrail)),
    h("div", {},
      h("p.muted.small", {}, "At each check: the estimate, its interval and the limit"),
      looks ? timeChart(overTime(guardrail, looks)) : h("div.chart.blank", {}, "This could not be loaded")));
}

/** @param {Guardrail} guardrail */
function figures(guardrail) {
  const { written } = guardrail;
  return h("dl.figures", {},
    labelled("Treatment", written.treatment),
    !isCeiling(guardrail) && [labelled("Control", written.control), labelled("Worse by", written.difference)],
    labelled("Interval", written.interval),
    labelled("Limit", written.limit));
}

/** @param {Guardrail} guardrail */
function dominance({ dominated_by: unit }) {
  return unit &&
    h("p.muted.small", {}, h("code", {}, unit.unit), ` in ${unit.arm} is ${percent(unit.share)} of the variance.`);
}

/**
 * @param {Guardrail} guardrail
 * @param {Looks} looks
 * @returns {Chart}
 */
function overTime(guardrail, { looks, marks }) {
  // Each stage is summed afresh, so a gap is left where one begins.
  const points = looks.flatMap((look, index) => {
    const at = Date.parse(look.at);
    const seen = look.guardrails.find(({ metric, kind }) => metric === guardrail.metric && kind === guardrail.kind);
    const point = { at, seen };
    return index > 0 && looks[index - 1]?.stage !== look.stage ? [{ at: at - 1, seen: undefined }, point] : [point];
  });
  const values = (/** @type {"estimate" | "lower" | "upper" | "threshold"} */ key) =>
    points.map(({ seen }) => seen?.[key] ?? null);
  const last = points.findLast(({ seen }) => typeof seen?.estimate === "number")?.seen;
  // The first looks at a stage rest on a handful of units, and would set the scale if they all counted.
  const settled = values("estimate").filter((value) => value !== null).sort((one, other) => one - other);
  const usual = [0.1, 0.9].map((share) => settled[Math.floor(share * settled.length)]);
  const scaleTo = [...usual, last?.estimate, last?.lower, last?.upper, (last?.threshold ?? 0) * 1.2];
  const look = guardrail.status === "breached" ? "bad" : "series-4";
  return {
    title: metric(guardrail.metric).name,
    id: guardrail.metric + guardrail.kind,
    times: points.map(({ at }) => at),
    lines: [
      { name: "Limit", look: "limit", values: values("threshold") },
      { name: isCeiling(guardrail) ? "Treatment" : "Worse by", look, values: values("estimate") },
    ],
    band: { look, lower: values("lower"), upper: values("upper") },
    scaleTo: scaleTo.filter((value) => typeof value === "number"),
    write: estimateWriter(guardrail),
    marks: marks.map((mark) => ({ ...mark, at: Date.parse(mark.at) })),
  };
}
