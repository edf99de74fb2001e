// What the whole fleet did over time, by strategy.

import { get } from "./api.js";
import { h } from "./dom.js";
import { span, words } from "./format.js";
import { metric } from "./metrics.js";
import { choice, empty } from "./parts.js";
import { timeChart } from "./time-chart.js";

/** @import { Route } from "./route.js" */
/** @import { Activity, ActivityShown, Sums } from "./types.js" */
/**
 * @typedef {object} Measure
 * @property {string} name
 * @property {string} about
 * @property {(value: number) => string} write
 * @property {(sums: Sums) => number | undefined} of
 * @property {boolean} [isCount] Then a time without reports is a zero, not a gap.
 */

/** @type {Record<string, number>} */
const RANGES = { "5m": 300, "1h": 3_600, "6h": 21_600, "24h": 86_400, "7d": 604_800, "30d": 2_592_000 };
const STRATEGIES = ["summary", "provider", "incremental", "fresh_window", "masking"];

/** When the deployment began, once a reply has said so. */
let beganAt = 0;

/**
 * Without a range in the URL it is six hours, or the shortest that shows all of a younger deployment.
 * @param {Route["query"]} query
 * @returns {Promise<ActivityShown>}
 */
export async function loadActivity(query) {
  const { range = "", model, version, agent } = query;
  const usual = () => ["5m", "1h"].find((name) => Date.now() - beganAt < 1_000 * (RANGES[name] ?? 0)) ?? "6h";
  const choose = () => (Object.hasOwn(RANGES, range) ? range : usual());
  const chosen = choose();
  const within_s = RANGES[chosen] ?? 0;
  /** @type {Activity} */
  const activity = await get(["activity"], { within_s, model, version, agent }, Math.min(within_s * 3, 60_000));
  beganAt = Date.parse(activity.began_at);
  if (choose() !== chosen) return loadActivity(query);
  // The time before the deployment existed is left out.
  const from = Math.max(0, activity.times.findLastIndex((time) => Date.parse(time) < beganAt));
  const strategies = activity.strategies.map((series) => ({ ...series, steps: series.steps.slice(from) }));
  return { ...activity, times: activity.times.slice(from), strategies, range: chosen };
}

/** @param {string} chosen */
export function rangeChoice(chosen) {
  return choice("Time range", "range", Object.keys(RANGES), chosen);
}

export function noActivity() {
  const next = "Agents report as they work. Give one this server's `url` and an agent's `token`, or widen the range.";
  return empty("No reports in this time", next);
}

/**
 * @param {string} key
 * @returns {Measure}
 */
export function metricMeasure(key) {
  return { ...metric(key), of: (sums) => sums.metrics[key] };
}

/** @param {string} strategy */
export function strategyLabel(strategy) {
  return h("span.keyed", {}, h("span.swatch", { class: lookOf(strategy) }), words(strategy));
}

/** @param {string} strategy */
export function lookOf(strategy) {
  return `series-${STRATEGIES.indexOf(strategy) + 1}`;
}

/** @param {Activity} activity */
export function legend({ strategies }) {
  return h("p.legend", {},
    strategies.map(({ strategy }) => strategyLabel(strategy)),
    h("span.keyed", {}, h("span.mark-key", {}), "A change in the audit log"));
}

/**
 * @param {Activity} activity
 * @param {Measure[]} measures
 */
export function activityCharts(activity, measures) {
  const times = activity.times.map(Date.parse);
  // A step is drawn at its start, so a change within the last one is drawn there too.
  const marks = activity.marks.map((mark) => ({ ...mark, at: Math.min(Date.parse(mark.at), times.at(-1) ?? 0) }));
  const card = (/** @type {Measure} */ { name, about, write, of, isCount }) => {
    const lines = activity.strategies.map(({ strategy, steps }) => {
      const values = steps.map((sums) => (sums ? of(sums) : undefined) ?? (isCount ? 0 : null));
      // The last step is not over, so its count would always look like a fall.
      return { name: words(strategy), look: lookOf(strategy), values: isCount ? values.with(-1, null) : values };
    });
    const caption = isCount ? `In each ${span(activity.step_s)}` : about;
    return h("figure.card", { key: name },
      h("figcaption", {}, h("h3", {}, name), h("p.muted.small", {}, caption)),
      timeChart({ title: name, times, lines, write, marks }));
  };
  return h("div.charts", {}, measures.map(card));
}
