// The first page: which rollout needs someone, and whether the fleet changed when one moved.

import { activityCharts, legend, loadActivity, metricMeasure, noActivity, rangeChoice } from "./activity.js";
import { get, orNothing } from "./api.js";
import { h } from "./dom.js";
import { entryList } from "./entries.js";
import { counted } from "./format.js";
import { goalInterval } from "./goal.js";
import { guardrailStatus, interval } from "./interval.js";
import { metric } from "./metrics.js";
import { badge, empty, heading, prose, section } from "./parts.js";
import { link } from "./route.js";
import { headline, rolloutButtons, stateBadge, timeline, toneOf, whatItSets } from "./standing.js";

/** @import { Activity, AuditEntry, AuditPage, Context, Flag, Goal, Guardrail, Page, Rollout } from "./types.js" */

const URGENCY = ["bad", "warn", "info", "good", "quiet"];
const DAY_MS = 24 * 3_600_000;
const NO_DATABASE = "The database does not answer, so charts and changes are missing.";
const TALLIED_AS = { bad: "rolled back", warn: "waiting for a person", info: "running", good: "completed" };
const SIGNS_OF_HARM = ["failed_turns", "repeated_calls", "cost"];

/** @type {Page} */
export const rollouts = {
  title: "Rollouts",
  async load({ query }) {
    /** @type {[{ rollouts: Rollout[] }, { flags: Flag[] }]} */
    const [listed, { flags }] = await Promise.all([get(["rollouts"]), get(["flags"])]);
    const entries = await orNothing(/** @type {Promise<AuditPage>} */ (get(["audit"], { limit: 100 })));
    const activity = entries && (await orNothing(loadActivity(query, entries.entries)));
    const urgencyOf = (/** @type {Rollout} */ rollout) => urgency(rollout, entries?.entries ?? []);
    const byUrgency = listed.rollouts.toSorted((one, other) => urgencyOf(one) - urgencyOf(other));

    return (context) => [
      heading("Rollouts", summary(byUrgency)),
      killedNotice(flags.filter((flag) => flag.killed)),
      h("div.stack", {}, byUrgency.map((rollout) => card(rollout, context))),
      byUrgency.length === 0 &&
        empty("No rollout is defined", "Add a `[rollouts.NAME]` table to your flags file, and `transom apply` it."),
      activity ? wholeFleet(activity, entries.entries) : h("p.alert", { role: "alert" }, NO_DATABASE),
      entries &&
        section({ title: "Latest changes", controls: h("a", { href: link("audit") }, "The whole log") },
          entryList(entries.entries.slice(0, 5))),
    ];
  },
};

/**
 * A rollback harms nobody, so it leads the page only while it is news.
 * @param {Rollout} rollout
 * @param {AuditEntry[]} entries
 */
function urgency(rollout, entries) {
  const isNews = entries.some(({ subject, at }) => subject === rollout.name && Date.now() - Date.parse(at) < DAY_MS);
  return rollout.state === "rolled_back" && !isNews ? URGENCY.length : URGENCY.indexOf(toneOf(rollout));
}

/** @param {Rollout[]} all */
function summary(all) {
  const tally = Object.entries(TALLIED_AS).flatMap(([tone, phrase]) => {
    const amount = all.filter((rollout) => toneOf(rollout) === tone).length;
    return amount > 0 ? [`${amount} ${phrase}`] : [];
  });
  return tally.join(" · ") || "None has started.";
}

/** @param {Flag[]} killed */
function killedNotice(killed) {
  const names = killed.map(({ key }) => `\`${key}\``).join(", ");
  const more = h("a", { href: link("flags") }, "See the flags");
  return killed.length > 0 && h("p.alert", {}, prose(`Killed, and so off for everyone: ${names}. `), more);
}

/**
 * @param {Activity & { range: string }} activity
 * @param {AuditEntry[]} entries
 */
function wholeFleet(activity, entries) {
  const about = "Did it change when a rollout moved?";
  const charts = [legend(activity), activityCharts(activity, entries, SIGNS_OF_HARM.map(metricMeasure))];
  return section({ title: "The whole fleet", about, controls: rangeChoice(activity.range) },
    activity.strategies.length === 0 ? noActivity() : charts);
}

/**
 * @param {Rollout} rollout
 * @param {Context} context
 */
function card(rollout, context) {
  const { name, why, goal, guardrails, arms, unit, state } = rollout;
  const heard = `${counted(arms.treatment.units, `treated ${unit}`)}, ${arms.control.units} in control`;
  const isCompared = state !== "completed" && state !== "planned";
  return h("article.card.rollout", { key: name, class: toneOf(rollout), "aria-label": name },
    h("header.heading", {},
      h("div", {},
        h("h2", {}, h("a", { href: link("rollouts", name) }, name), stateBadge(rollout)),
        h("p.muted", {}, whatItSets(rollout))),
      h("div.controls", {}, rolloutButtons(rollout, context))),
    h("div.columns", {},
      h("div.stack", {}, h("p", {}, h("b", {}, `${headline(rollout)}. `), prose(why)), timeline(rollout)),
      isCompared &&
        h("div", {},
          h("ul.glance", {}, goal && goalGlance(goal), guardrails.map(glance)),
          h("p.muted.small", {}, `In this stage: ${heard}`))));
}

/** @param {Goal} goal */
function goalGlance(goal) {
  const name = `Goal: ${metric(goal.metric).name.toLowerCase()}`;
  return h("li", {}, h("span", {}, name), goalInterval(goal, false), badge(...guardrailStatus(goal.status)));
}

/** @param {Guardrail} guardrail */
function glance(guardrail) {
  return h("li", {},
    h("span", {}, metric(guardrail.metric).name),
    interval(guardrail, false),
    badge(...guardrailStatus(guardrail.status)));
}
