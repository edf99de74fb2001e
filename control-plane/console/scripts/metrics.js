// What each metric is called, and how its values are written. The server says which metrics there are.

import { get } from "./api.js";
import { NOTHING, dollars, figure, hundredths, percent, words } from "./format.js";

/** @import { MetricInfo } from "./types.js" */
/** @typedef {{ name: string, about: string, write: (value: number) => string, lowerIsWorse: boolean }} Metric */

const FRESH_FOR_MS = 10_000;

/** @param {number} ms */
const duration = (ms) => (Math.abs(ms) >= 1_000 ? `${figure(ms / 1_000)} s` : `${figure(ms)} ms`);

/** @type {Record<string, Metric["write"]>} */
const WRITERS = { share: percent, milliseconds: duration, dollars };

/** @type {Map<string, MetricInfo>} */
const known = new Map();

/** A metric that has been deleted since stays known, for what is still on show. */
export async function loadMetrics() {
  /** @type {{ metrics: MetricInfo[] }} */
  const { metrics } = await get(["metrics"], {}, FRESH_FOR_MS);
  metrics.forEach((info) => known.set(info.name, info));
}

/**
 * @param {string} key
 * @returns {Metric}
 */
export function metric(key) {
  const { meaning = "", unit = "", better = "lower" } = known.get(key) ?? {};
  return { name: words(key), about: meaning, write: WRITERS[unit] ?? figure, lowerIsWorse: better === "higher" };
}

/**
 * @param {string} key
 * @param {number | null | undefined} value
 */
export function measured(key, value) {
  return typeof value === "number" ? metric(key).write(value) : NOTHING;
}

/**
 * @param {string} unit
 * @param {number} value
 */
export function inUnit(unit, value) {
  return (WRITERS[unit] ?? figure)(value);
}

/**
 * A difference between two arms, with its sign. That of two percentages is in points.
 * @param {string} unit
 * @param {number} value
 */
export function difference(unit, value) {
  const size = unit === "share" ? `${hundredths(Math.abs(value))} pt` : inUnit(unit, Math.abs(value));
  if (!/[1-9]/.test(size)) return "0";
  return `${value > 0 ? "+" : "-"}${size}`;
}
