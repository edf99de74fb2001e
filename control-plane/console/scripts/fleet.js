// The agents that have reported lately.

import { get } from "./api.js";
import { h } from "./dom.js";
import { count, counted, percent } from "./format.js";
import { badge, choice, empty, heading, table, when } from "./parts.js";

/** @import { Fleet, Page } from "./types.js" */

/** @type {Record<string, number>} */
const RANGES = { "5m": 300, "1h": 3_600, "24h": 86_400, "7d": 604_800 };

/** @type {Page} */
export const fleet = {
  title: "Fleet",
  async load({ query: { range = "" } }) {
    const chosen = Object.hasOwn(RANGES, range) ? range : "1h";
    /** @type {Fleet} */
    const heard = await get(["fleet"], { within_s: RANGES[chosen] }, 5_000);
    const about = "As of each agent's last report. An idle one follows the flags without saying so.";
    const next = "Make a token with `transom token create fleet --role agent`, " +
      "and put it in an agent's config with this server's `url`.";

    return () => [
      heading("Fleet", about, choice("Time range", "range", Object.keys(RANGES), chosen)),
      heard.agents === 0 ? empty(`No agent has reported in the last ${chosen}`, next) : [tiles(heard), groups(heard)],
    ];
  },
};

/** @param {Fleet} heard */
function tiles({ agents, groups: all, revision }) {
  const current = all.filter((group) => group.revision === revision).reduce((sum, group) => sum + group.agents, 0);
  const tile = (/** @type {string} */ label, /** @type {string} */ text) =>
    h("div.card", {}, h("dt", {}, label), h("dd", {}, text));
  return h("dl.tiles", {},
    tile("Agents", count(agents)),
    tile(`Last seen on revision ${revision}, the newest`, percent(current / agents)),
    tile("Versions", count(new Set(all.map((group) => group.version)).size)));
}

/** @param {Fleet} heard */
function groups(heard) {
  const row = (/** @type {Fleet["groups"][0]} */ { version, revision, agents, last_seen_at }) => [
    version ?? "unknown",
    standing(revision, heard.revision),
    h("span.gauge", { style: { "--share": `${(100 * agents) / heard.agents}%` } }, count(agents)),
    when(last_seen_at),
  ];
  return table("Agents by version", ["Version", "Revision", "Agents", "Last report"], heard.groups.map(row));
}

/**
 * @param {number | null} revision
 * @param {number} newest
 */
function standing(revision, newest) {
  if (revision === null) return badge("quiet", "Unknown");
  if (revision === 0) return badge("warn", "Built-in flags");
  if (revision >= newest) return badge("good", String(revision));
  return badge("quiet", `${revision}, ${counted(newest - revision, "change")} behind`);
}
