// From values to places on a chart.

/** @typedef {{ low: number, high: number, ticks: number[], share: (value: number) => number }} Scale */

/**
 * A scale with round ticks that takes in zero and all of these values. `share` runs from 0 to 100.
 * @param {number[]} values
 * @returns {Scale}
 */
export function scaleOf(values) {
  const [least, most] = [Math.min(0, ...values), Math.max(0, ...values)];
  const rough = (most - least || 0.03) / 3;
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = power * ([1, 2, 5].find((multiple) => multiple * power >= rough) ?? 10);
  const first = Math.floor(least / step);
  const last = Math.max(Math.ceil(most / step), first + 1);
  const ticks = Array.from({ length: last - first + 1 }, (_, index) => (first + index) * step);
  return { ...between(first * step, last * step), ticks };
}

/**
 * @param {number} low
 * @param {number} high
 * @returns {Scale}
 */
export function between(low, high) {
  return { low, high, ticks: [], share: (value) => (100 * (value - low)) / (high - low || 1) };
}

/** @param {number} share */
export function clamped(share) {
  return Math.min(100, Math.max(0, share));
}
