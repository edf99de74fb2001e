// The first page: which rollout needs someone, and whether the fleet changed when one moved.

import { activityCharts, legend, loadActivity, metricMeasure, noActivity, rangeChoice } from "./activity.js";
import { get } from "./api.js";
import { h } from "./dom.js";
import { entryList } from "./entries.js";
import { count, counted } from "./format.js";
import { goalInterval } from "./goal.js";
import { guardrailStatus, interval } from "./interval.js";
import { metric } from "./metrics.js";
import { HOME, badge, empty, heading, notLoaded, prose, section } from "./parts.js";
import { link } from "./route.js";
import { headline, rolloutButtons, stateBadge, timeline, toneOf, whatItSets, whenItHappened } from "./standing.js";

/** @import { ActivityShown, AuditPage, Context, Flag, Goal, Guardrail, Page, Rollout } from "./types.js" */

const URGENCY = ["bad", "warn", "info", "good", "quiet"];
const DAY_MS = 24 * 3_600_000;
const TALLIED_AS = {
  alarm: "with an alarm",
  bad: "rolled back",
  warn: "waiting for a person",
  info: "running",
  good: "completed",
};
const SIGNS_OF_HARM = ["failed_turns", "repeated_calls", "cost"];

/** @type {Page} */
export const rollouts = {
  title: "Rollouts",
  async load({ query }, optional) {
    /** @type {[{ rollouts: Rollout[] }, { flags: Flag[] }, AuditPage | null, ActivityShown | null]} */
    const [listed, { flags }, log, activity] = await Promise.all([
      get(["rollouts"]),
      get(["flags"]),
      optional("The latest changes", get(["audit"], { limit: 5 })),
      optional("The fleet's charts", loadActivity(query)),
    ]);
    const byUrgency = listed.rollouts.toSorted((one, other) => urgency(one) - urgency(other));

    return (context) => [
      heading("Rollouts", summary(byUrgency)),
      killedNotice(flags.filter((flag) => flag.killed)),
      h("div.stack", {}, byUrgency.map((rollout) => card(rollout, context))),
      byUrgency.length === 0 &&
        empty("No rollout is defined", "Add a `[rollouts.NAME]` table to your flags file, and `transom apply` it."),
      activity && wholeFleet(activity),
      section({ title: "Latest changes", controls: h("a", { href: link("audit") }, "The whole log") },
        log ? entryList(log.entries) : notLoaded()),
    ];
  },
};

/**
 * A rollback harms nobody, so it leads the page only while it is news.
 * @param {Rollout} rollout
 */
function urgency(rollout) {
  const isOld = rollout.rolled_back_at !== null && Date.now() - Date.parse(rollout.rolled_back_at) > DAY_MS;
  return isOld ? URGENCY.length : URGENCY.indexOf(toneOf(rollout));
}

/** @param {Rollout[]} all */
function summary(all) {
  const kindOf = (/** @type {Rollout} */ rollout) => (rollout.alarm ? "alarm" : toneOf(rollout));
  const tally = Object.entries(TALLIED_AS).flatMap(([kind, phrase]) => {
    const amount = all.filter((rollout) => kindOf(rollout) === kind).length;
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

/** @param {ActivityShown} activity */
function wholeFleet(activity) {
  const about = "Did it change when a rollout moved?";
  const charts = [legend(activity), activityCharts(activity, SIGNS_OF_HARM.map(metricMeasure))];
  return section({ title: "The whole fleet", about, controls: rangeChoice(activity.range) },
    activity.strategies.length === 0 ? noActivity() : charts);
}

/**
 * @param {Rollout} rollout
 * @param {Context} context
 */
function card(rollout, context) {
  const { name, why, goal, guardrails, arms, unit, state, checked_at } = rollout;
  const heard = `${counted(arms.treatment.units, `treated ${unit}`)}, ${count(arms.control.units)} in control`;
  const isCompared = state !== "completed" && state !== "planned";
  return h("article.card.rollout", { key: name, class: toneOf(rollout), "aria-label": name, ...HOME },
    h("header.heading", {},
      h("div", {},
        h("h2", {}, h("a", { href: link("rollouts", name) }, name), stateBadge(rollout)),
        h("p.muted", {}, whatItSets(rollout))),
      h("div.controls", {}, rolloutButtons(rollout, context))),
    h("div.columns", {},
      h("div.stack", {},
        h("div", {},
          h("p", {}, h("b", {}, `${headline(rollout)}. `), prose(why)),
          h("p.muted.small", {}, whenItHappened(rollout))),
        timeline(rollout)),
      isCompared && !checked_at && h("p.muted", {}, "This stage's reports have not been summed yet."),
      isCompared && checked_at &&
        h("div", {},
          h("ul.glance", {}, goal && goalGlance(goal), guardrails.map(glance)),
          h("p.muted.small", {}, `At the last check of this stage: ${heard}`))));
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
