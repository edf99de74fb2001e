// Lines over time. Shapes are stretched SVG and labels are HTML, so a chart fits any width unmeasured.

import { h } from "./dom.js";
import { NOTHING, clock, counted, day, moment } from "./format.js";
import { hoverHandlers, hovered, nearest } from "./hover.js";
import { between, clamped, scaleOf } from "./scale.js";

/** @import { Scale } from "./scale.js" */
/** @typedef {number | null} Value */
/**
 * @typedef {object} Line
 * @property {string} name
 * @property {string} look Its classes.
 * @property {Value[]} values One for each of the chart's `times`. A null breaks the line.
 */
/**
 * @typedef {object} Chart
 * @property {string} title
 * @property {string} [id] Tells it from another chart of the same title.
 * @property {number[]} times
 * @property {Line[]} lines
 * @property {(value: number) => string} write
 * @property {{ at: number, text: string, changes: number }[]} marks Changes that were made.
 * @property {{ look: string, lower: Value[], upper: Value[] }} [band] It may run off the scale.
 * @property {number[]} [scaleTo] What the scale must take in, if not the lines.
 */

const DAY_MS = 86_400_000;
const LISTED_MARKS = 4;

/** @param {Chart} chart */
export function timeChart(chart) {
  const { title, id = title, times, lines, write, band } = chart;
  const values = lines.flatMap((line) => line.values).filter((value) => value !== null);
  if (values.length === 0) return h("div.chart.blank", {}, "Nothing measured in this time");
  const x = between(times[0] ?? 0, times.at(-1) ?? 0);
  const y = scaleOf(chart.scaleTo ?? values);
  const place = (/** @type {number} */ index, /** @type {number} */ value) =>
    `${x.share(times[index] ?? 0).toFixed(2)} ${(100 - clamped(y.share(value))).toFixed(2)}`;
  const marks = chart.marks.filter(({ at }) => at >= x.low && at <= x.high);
  const label = `${title} over time. The arrow keys read its values.`;

  return h("div.chart", {},
    h("div.plot", { role: "group", "aria-label": label, ...hoverHandlers(id, times, x) },
      h("div", {}, y.ticks.map((tick) => gridLine(y.share(tick), write(tick), tick === 0))),
      h("div", {}, marks.map(({ at }) => h("span.mark", { style: { left: `${x.share(at)}%` } }))),
      h("svg", { viewBox: "0 0 100 100", preserveAspectRatio: "none", "aria-hidden": "true" },
        band && h("path.band", { class: band.look, d: bandPath(band.lower, band.upper, place) }),
        lines.map((line) => h("path.line", { class: line.look, d: linePath(line.values, place) }))),
      crosshair(chart, id, x)),
    timeAxis(x));
}

/**
 * @param {number} share
 * @param {string} text
 * @param {boolean} isZero
 */
function gridLine(share, text, isZero) {
  return h("div.grid-line", { class: isZero && "zero", style: { bottom: `${share}%` } }, h("span", {}, text));
}

/**
 * The runs of indices between the nulls.
 * @param {Value[]} values
 */
function runs(values) {
  /** @type {number[][]} */
  const found = [];
  values.forEach((value, index) => {
    if (value === null) return;
    if ((values[index - 1] ?? null) === null) found.push([]);
    found.at(-1)?.push(index);
  });
  return found;
}

/**
 * A run of one is a line of no length, which its round cap shows as a dot.
 * @param {Value[]} values
 * @param {(index: number, value: number) => string} place
 */
function linePath(values, place) {
  const points = (/** @type {number[]} */ run) => run.map((index) => place(index, values[index] ?? 0));
  return runs(values).map((run) => `M${points(run).join("L")}h0`).join("");
}

/**
 * @param {Value[]} lower
 * @param {Value[]} upper
 * @param {(index: number, value: number) => string} place
 */
function bandPath(lower, upper, place) {
  const outline = (/** @type {number[]} */ run) => [
    ...run.map((index) => place(index, upper[index] ?? Infinity)),
    ...run.toReversed().map((index) => place(index, lower[index] ?? 0)),
  ];
  return runs(lower).map((run) => `M${outline(run).join("L")}Z`).join("");
}

/** @param {Scale} x */
function timeAxis({ low, high }) {
  const write = (/** @type {number} */ at) => {
    if (high - low > 3 * DAY_MS) return day(at);
    if (high - low > DAY_MS / 2) return `${day(at)} ${clock(at).slice(0, 5)}`;
    return high - low > 600_000 ? clock(at).slice(0, 5) : clock(at);
  };
  return h("div.time-axis", {}, [low, (low + high) / 2, high].map((at) => h("span", {}, write(at))));
}

/**
 * A refresh can drop the moment that is pointed at, so the chart under the pointer shows the nearest one that it has.
 * @param {Chart} chart
 * @param {string} id
 * @param {Scale} x
 */
function crosshair(chart, id, x) {
  const hover = hovered();
  if (!hover) return null;
  const index = hover.chart === id ? nearest(chart.times, hover.at) : -1;
  const at = chart.times[index] ?? hover.at;
  if (at < x.low || at > x.high) return null;
  const share = x.share(at);
  return h("div.crosshair", { class: share > 50 && "late", style: { "--at": `${share}%` } },
    index >= 0 && tooltip(chart, index));
}

/**
 * @param {Chart} chart
 * @param {number} index
 */
function tooltip({ times, lines, band, marks, write }, index) {
  const at = times[index] ?? 0;
  const written = (/** @type {Value | undefined} */ value) => (typeof value === "number" ? write(value) : NOTHING);
  const row = (/** @type {string} */ look, /** @type {string} */ name, /** @type {string} */ text) =>
    h("p", {}, h("span.swatch", { class: look }), name, h("b", {}, text));
  const isNear = (/** @type {number} */ time) =>
    time >= (at + (times[index - 1] ?? at)) / 2 && time <= (at + (times[index + 1] ?? at)) / 2;
  const near = marks.filter((mark) => isNear(mark.at));
  const unlisted = near.slice(0, -LISTED_MARKS).reduce((sum, mark) => sum + mark.changes, 0);
  return h("div.tooltip", { role: "status" },
    h("p.muted", {}, moment(at)),
    lines.map((line) => row(line.look, line.name, written(line.values[index]))),
    band && row(`${band.look} faint`, "Interval", `${written(band.lower[index])} to ${written(band.upper[index])}`),
    unlisted > 0 && h("p.marked", {}, counted(unlisted, "earlier change")),
    near.slice(-LISTED_MARKS).map((mark) => h("p.marked", {}, mark.text)));
}
