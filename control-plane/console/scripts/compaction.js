// The strategies side by side, and over time.

import {
  activityCharts, legend, loadActivity, lookOf, metricMeasure, noActivity, rangeChoice, strategyLabel,
} from "./activity.js";
import { h } from "./dom.js";
import { NOTHING, count, figure } from "./format.js";
import { filter, heading, section, table } from "./parts.js";

/** @import { Measure } from "./activity.js" */
/** @import { Activity, Page, Sums } from "./types.js" */

/** @type {(name: string, key: string) => Measure} */
const total = (name, key) => ({ name, about: "", write: figure, of: (sums) => sums.counts[key] ?? 0, isCount: true });

/** @type {(name: string, key: string) => Measure} */
const perCompaction = (name, key) => {
  const of = (/** @type {Sums} */ { counts }) => {
    const made = (counts.compactions ?? 0) - (counts.failed_compactions ?? 0);
    return made > 0 ? (counts[key] ?? 0) / made : undefined;
  };
  return { name, about: "In the prompt, per compaction", write: figure, of };
};

const CHARTED_METRICS = [
  "dollars_per_turn", "cache_hits", "cost", "overflows", "retrieval_misses", "blind_windows", "repeated_calls",
];
const ONLY_IN_THE_TABLE = ["identifiers_lost", "failed_compactions", "failed_turns"];

/** A metric's unit is known only once the server has been asked. */
function charted() {
  return [
    total("Turns", "turns"),
    total("Compactions", "compactions"),
    total("Window switches", "window_switches"),
    perCompaction("Tokens before", "tokens_before"),
    perCompaction("Tokens after", "tokens_after"),
    total("Summary tokens spent", "summary_tokens"),
    ...CHARTED_METRICS.map(metricMeasure),
  ];
}

/** @type {Page} */
export const compaction = {
  title: "Compaction",
  async load({ query }) {
    const activity = await loadActivity(query);
    const about = "Strategies serve different users at different times. Only a rollout compares them fairly.";

    return () => [
      heading("Compaction", "What happens when a window fills.",
        filter("All models", "model", activity.models, query.model ?? ""),
        filter("All versions", "version", activity.versions, query.version ?? ""),
        filter("All agents", "agent", activity.agents, query.agent ?? ""),
        rangeChoice(activity.range)),
      activity.strategies.length === 0
        ? noActivity()
        : [
            section({ title: "Side by side", about }, sideBySide(activity)),
            section({ title: "Over time" },
              legend(activity),
              activityCharts(activity, charted())),
          ],
    ];
  },
};

/** @param {Activity} activity */
function sideBySide({ strategies }) {
  const looks = strategies.map(({ strategy }) => lookOf(strategy));
  const row = (/** @type {Measure} */ { name, about, of, write, isCount }) => {
    const values = strategies.map(({ total: sums }) => of(sums));
    const largest = Math.max(...values.map((value) => value ?? 0));
    const cell = (/** @type {number | undefined} */ value, /** @type {number} */ index) =>
      h("span.gauge", { class: looks[index], style: { "--share": `${(100 * (value ?? 0)) / (largest || 1)}%` } },
        value === undefined ? NOTHING : (isCount ? count : write)(value));
    return [[name, h("span.muted.small.aside", {}, about)], ...values.map(cell)];
  };
  const measures = [...charted(), ...ONLY_IN_THE_TABLE.map(metricMeasure)];
  const columns = ["Measure", ...strategies.map(({ strategy }) => strategyLabel(strategy))];
  return table("Strategies", columns, measures.map(row));
}
