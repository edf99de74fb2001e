// What a rollout gained and lost, as a page that can be printed. The server writes its words and its numbers.

import { get } from "./api.js";
import { h } from "./dom.js";
import { count, dollars, moment, words } from "./format.js";
import { centredInterval } from "./interval.js";
import { attemptChoice, heading, prose, section, table } from "./parts.js";
import { link } from "./route.js";

/** @import { Compared, Estimate, Page, Report, Tone } from "./types.js" */

const FRESH_FOR_MS = 10_000;

/** @type {{ verdict: Compared["verdict"], title: string, tone: Tone, none: string }[]} */
const GROUPS = [
  { verdict: "better", title: "Gained", tone: "good", none: "No metric is proven better." },
  { verdict: "worse", title: "Lost", tone: "bad", none: "No metric is proven worse." },
  { verdict: "undecided", title: "Undecided", tone: "quiet", none: "Every metric is decided." },
];

/** @type {Page} */
export const report = {
  title: "Report",
  async load({ name, query }) {
    /** @type {Report} */
    const found = await get(["rollouts", name, "report"], { attempt: query.attempt }, FRESH_FOR_MS);
    const { attempt, attempts, metrics, stages, assumptions } = found;
    const back = link("rollouts", found.name, { attempt: query.attempt ?? "" });
    const which = attempts > 1 ? `Attempt ${attempt} of ${attempts}, as` : "As";

    return () => [
      h("p.small.screen-only", {}, h("a", { href: back }, `← ${found.name}`)),
      heading(`Report on ${found.name}`, `${which} of ${moment(Date.parse(found.as_of))}`,
        attemptChoice(attempt, attempts),
        h("button", { onclick: () => print() }, "Print")),
      h("div.card.finding", {},
        h("h2", {}, h("span", {}, prose(found.headline))),
        h("p", {}, prose(found.story.join(" ")))),
      stages.length > 0 && money(found),
      metrics.length > 0 && GROUPS.map((group) => findings(group, metrics)),
      stages.length > 0 &&
        section({ title: "Stages" }, table("Stages", ["Stage", "Opened", "Treated", "Control"], stages.map(stageRow))),
      assumptions.length > 0 && section({ title: "How to read this" }, sentences(assumptions)),
    ].flat();
  },
};

/** @param {string[]} texts */
function sentences(texts) {
  return h("ul.sentences", {}, texts.map((text) => h("li", {}, prose(text))));
}

/** @param {Report} found */
function money(found) {
  return section({ title: "Money" },
    found.dollars &&
      h("dl.tiles", {},
        saving("so far", found.dollars.saved_so_far),
        saving("in a month at 100%", found.dollars.per_month_at_100)),
    sentences(found.money));
}

/**
 * @param {string} when
 * @param {Estimate} saved
 */
function saving(when, saved) {
  const tone = saved.lower > 0 ? "good" : saved.upper < 0 ? "bad" : "quiet";
  const title = `${saved.estimate >= 0 ? "Saved" : "Extra cost"} ${when}${tone === "quiet" ? ", unproven" : ""}`;
  return h("div.card", {},
    h("dt", {}, title),
    h("dd", {},
      dollars(Math.abs(saved.estimate)),
      centredInterval(saved, tone, `Saved: from ${dollars(saved.lower)} to ${dollars(saved.upper)}`),
      sides("Spent", "Saved")));
}

/**
 * @param {string} left
 * @param {string} right
 */
function sides(left, right) {
  return h("span.sides", {}, h("span", {}, `← ${left}`), h("span", {}, `${right} →`));
}

/**
 * @param {(typeof GROUPS)[0]} group
 * @param {Compared[]} metrics
 */
function findings({ verdict, title, tone, none }, metrics) {
  const rows = metrics.filter((row) => row.verdict === verdict).map((row) => [
    [words(row.metric), h("span.muted.small.under", {}, row.meaning)],
    row.written.treatment,
    row.written.control,
    [row.written.difference, h("span.muted.small.under", {}, row.written.interval)],
    drawn(row, tone),
  ]);
  const columns = ["Metric", "With", "Without", "Difference, and its 95% interval", sides("Worse", "Better")];
  return section({ title },
    rows.length > 0 ? h("div.findings", {}, table(title, columns, rows)) : h("p.muted", {}, none));
}

/**
 * Better is to the right, whichever way the metric runs.
 * @param {Compared} row
 * @param {Tone} tone
 */
function drawn({ better, difference, lower, upper, written }, tone) {
  if (difference === null || lower === null || upper === null) return null;
  const gain = better === "higher"
    ? { estimate: difference, lower, upper }
    : { estimate: -difference, lower: -upper, upper: -lower };
  return centredInterval(gain, tone, written.interval);
}

/** @param {Report["stages"][0]} stage */
function stageRow({ stage, reach, opened_at, treated, control }) {
  return [`${stage}: ${reach}`, opened_at && moment(Date.parse(opened_at)), count(treated), count(control)];
}
