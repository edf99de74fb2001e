// What each metric is called, and how its values are written.

import { NOTHING, figure, hundredths, percent, words } from "./format.js";

/** @typedef {{ name: string, about: string, write: (value: number) => string, lowerIsWorse?: boolean }} Metric */

/** @param {number} ms */
const duration = (ms) => (Math.abs(ms) >= 1_000 ? `${figure(ms / 1_000)} s` : `${figure(ms)} ms`);

/** @type {Record<string, Metric>} */
const METRICS = {
  failed_turns: { name: "Failed turns", about: "Of all turns", write: percent },
  cancelled_turns: { name: "Cancelled turns", about: "Of all turns", write: percent },
  overflows: { name: "Overflows", about: "Requests refused as too long, per turn", write: figure },
  cost: { name: "Cost", about: "Input-token equivalents per turn", write: figure },
  spend: { name: "Spend", about: "Input-token equivalents per user or session", write: figure },
  latency: { name: "Latency", about: "Time per turn", write: duration },
  compactions: { name: "Compactions", about: "Per turn", write: figure },
  cache_hits: { name: "Cache hits", about: "Of input tokens", write: percent, lowerIsWorse: true },
  task_success: { name: "Task success", about: "Of judged tasks", write: percent, lowerIsWorse: true },
  failed_compactions: { name: "Failed compactions", about: "Failed or fell back: of all compactions", write: percent },
  identifiers_lost: { name: "Identifiers lost", about: "Paths, symbols and ids, per compaction", write: figure },
  retrieval_misses: { name: "Retrieval misses", about: "Looked, and did not find: of retrievals", write: percent },
  blind_windows: { name: "Blind windows", about: "Did not look: of fresh windows", write: percent },
  repeated_calls: { name: "Repeated calls", about: "Did it again: of tool calls", write: percent },
};

/**
 * @param {string} key
 * @returns {Metric}
 */
export function metric(key) {
  return METRICS[key] ?? { name: words(key), about: "", write: figure };
}

/**
 * @param {string} key
 * @param {number | null | undefined} value
 */
export function measured(key, value) {
  return typeof value === "number" ? metric(key).write(value) : NOTHING;
}

/**
 * A difference between two arms, with its sign. That of two percentages is in points.
 * @param {string} key
 * @param {number} value
 */
export function difference(key, value) {
  const { write } = metric(key);
  const size = write === percent ? `${hundredths(Math.abs(value))} pt` : write(Math.abs(value));
  if (!/[1-9]/.test(size)) return "0";
  return `${value > 0 ? "+" : "−"}${size}`;
}
