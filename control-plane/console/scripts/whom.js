// Whom a rollout affects: its metrics by model, version or kind of agent, and the sessions that did worst.

import { h } from "./dom.js";
import { NOTHING, count, dollars, moment, words } from "./format.js";
import { leftOut } from "./left-out.js";
import { choice, copyable, empty, prose, section, table } from "./parts.js";

/** @import { Arms, Hurt, Rollout, Split } from "./types.js" */

export const SPLITS = ["model", "version", "agent"];
const COUNTED = /** @type {const} */ (["turns", "compactions", "window_switches", "retrievals"]);

/**
 * @param {Rollout} status
 * @param {string} by
 */
export function whom(status, by) {
  const { split = [], split_metrics, fired, stage, hurt } = status;
  const about = `Treatment in stage ${fired?.stage ?? stage}, with control beneath. ▲ marks a row that stands out.`;
  const splitRow = (/** @type {Split} */ { value, treatment, control, past_limit }) => [
    value,
    ...split_metrics.map((key) => pair(treatment.written[key], control.written[key], past_limit.includes(key))),
    pair(count(treatment.turns), count(control.turns), false),
  ];
  return section({ title: "Whom it affects", about, controls: choice("Split by", "by", SPLITS, by) },
    h("div.stack", {},
      split.length > 0 && table(`By ${by}`, [words(by), ...split_metrics.map(words), "Turns"], split.map(splitRow)),
      hurt.length > 0 && sessionsToRead(hurt),
      arms(status),
      leftOut(status)));
}

/** @param {Rollout} status */
function arms({ arms: counted, unit, stage, checked_at, next_check_at }) {
  if (!checked_at) {
    const next = `Agents may have reported already. The next check is due at ${moment(Date.parse(next_check_at))}.`;
    return empty(`The reports of stage ${stage} have not been summed yet`, next);
  }
  if (counted.treatment.units + counted.control.units === 0) {
    const next = "Agents report a stage once they open a window in it. `transom fleet` shows who reports at all.";
    return empty(`Neither arm had reported by the last check, at ${moment(Date.parse(checked_at))}`, next);
  }
  const rows = Object.entries(counted).map(([arm, counts]) =>
    [words(arm), count(counts.units), ...COUNTED.map((key) => count(counts[key])), bill(counts)]);
  return table("Arms", [`Stage ${stage}`, `${words(unit)}s`, ...COUNTED.map(words), "Dollars"], rows);
}

/** @param {Arms["control"]} counts */
function bill({ dollars: priced, unpriced_turns }) {
  if (unpriced_turns === 0) return dollars(priced);
  return priced > 0 ? `over ${dollars(priced)}` : NOTHING;
}

/**
 * @param {string | undefined} treatment
 * @param {string | undefined} control
 * @param {boolean} standsOut
 */
function pair(treatment = NOTHING, control = NOTHING, standsOut = false) {
  return [
    standsOut ? h("span.past-limit", {}, `▲ ${treatment}`) : h("span", {}, treatment),
    h("span.muted.small.under", {}, `control ${control}`),
  ];
}

/** @param {Hurt[]} hurt */
function sessionsToRead(hurt) {
  const where = "Their text stays with the agent: run `transom session show ID` there. " +
    "An agent's id is in the file `agent-id` of its data folder.";
  const group = (/** @type {Hurt} */ { metric, sessions }, /** @type {number} */ index) =>
    h("details", { key: metric, open: index === 0 },
      h("summary", {}, `${words(metric)}: the worst ${sessions.length === 1 ? "one" : sessions.length}`),
      h("ol.sessions", { "aria-label": `Worst by ${words(metric).toLowerCase()}` }, sessions.map(sessionItem)));
  return h("div.card.stack", {},
    h("div", {}, h("h3", {}, "Treated sessions worth reading"), h("p.muted.small", {}, prose(where))),
    hurt.map(group));
}

/** @param {Hurt["sessions"][0]} hurt */
function sessionItem({ session, value, agent, agent_id, version, model }) {
  const known = [agent, version, model].filter((name) => name && name !== "unknown");
  const source = [...known, agent_id && `agent ${agent_id}`].filter(Boolean).join(" · ");
  return h("li", {}, h("div", {}, copyable(session), h("p.muted.small", {}, source)), h("b", {}, value));
}
