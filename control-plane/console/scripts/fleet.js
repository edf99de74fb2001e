// The agents that have reported lately.

import { get } from "./api.js";
import { h } from "./dom.js";
import { count, percent, upperFirst } from "./format.js";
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
      heard.unlisted && h("p.muted", {}, heard.unlisted),
    ];
  },
};

/** @param {Fleet} heard */
function tiles({ agents, up_to_date, versions }) {
  const tile = (/** @type {string} */ label, /** @type {string} */ text) =>
    h("div.card", {}, h("dt", {}, label), h("dd", {}, text));
  return h("dl.tiles", {},
    tile("Agents", count(agents)),
    tile("Up to date with the flags", percent(up_to_date / agents)),
    tile("Versions", count(versions)));
}

/** @param {Fleet} heard */
function groups(heard) {
  const row = (/** @type {Fleet["groups"][0]} */ { version, revision, behind, standing, agents, last_seen_at }) => [
    version ?? "unknown",
    badge(revision === 0 ? "warn" : behind === 0 ? "good" : "quiet", upperFirst(standing)),
    h("span.gauge", { style: { "--share": `${(100 * agents) / heard.agents}%` } }, count(agents)),
    when(last_seen_at),
  ];
  return table("Agents by version", ["Version", "Revision", "Agents", "Last report"], heard.groups.map(row));
}
