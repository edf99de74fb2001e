// Who counts for less than they reported in a stage, or not at all.

import { h } from "./dom.js";
import { count, counted, percent, words } from "./format.js";
import { metric } from "./metrics.js";

/** @import { Child } from "./dom.js" */
/** @import { Rollout } from "./types.js" */

/** @param {Rollout} status */
export function leftOut({ unit, unpriced, excluded, opt_outs, scaled_down, sampled_units }) {
  /** @type {[string, Child][]} */
  const rows = Object.entries(excluded).map(([reason, units]) =>
    [`Excluded: ${words(reason).toLowerCase()}`, counted(units, unit)]);
  if (opt_outs.opted_out > 0) {
    const share = `${count(opt_outs.opted_out)} of ${counted(opt_outs.treated_users, "user")}`;
    rows.push(["Treated, then opted out", share]);
  }
  for (const { user, session, metric: key, weight } of scaled_down) {
    const share = `counts for ${percent(weight)} in ${metric(key).name.toLowerCase()}`;
    rows.push([session ? "Session scaled down" : "User scaled down", [h("code", {}, session ?? user), share]]);
  }
  for (const [model, turns] of Object.entries(unpriced)) {
    const gap = `has ${counted(turns, "turn")} with no price or no token counts`;
    rows.push(["Not in dollars", [h("code", {}, model), gap]]);
  }
  if (sampled_units !== null) rows.push(["Measured on a sample", counted(sampled_units, unit)]);
  return rows.length > 0 &&
    h("div.card", {},
      h("h3", {}, "Left out, or counted for less"),
      h("dl.pairs", {}, rows.map(([name, value]) => [h("dt", {}, name), h("dd", {}, value)])));
}
