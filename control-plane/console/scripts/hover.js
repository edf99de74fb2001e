// The moment that is being pointed at. All charts mark it, and the one pointed at says its values.

/** @type {{ chart: string, at: number } | null} */
let hover = null;
let redraw = () => {};

export function hovered() {
  return hover;
}

/**
 * The index of the time that is nearest to `at`.
 * @param {number[]} times
 * @param {number} at
 */
export function nearest(times, at) {
  const distances = times.map((time) => Math.abs(time - at));
  return distances.indexOf(Math.min(...distances));
}

/** @param {() => void} listener */
export function whenHoverMoves(listener) {
  redraw = listener;
}

/**
 * Lets a pointer or the arrow keys choose among a chart's moments.
 * @param {string} chart
 * @param {number[]} times
 * @param {import("./scale.js").Scale} x
 */
export function hoverHandlers(chart, times, x) {
  const move = (/** @type {number | undefined} */ at) => {
    if (at === hover?.at && chart === hover?.chart) return;
    hover = at === undefined ? null : { chart, at };
    redraw();
  };
  const point = (/** @type {PointerEvent} */ event) => {
    const box = /** @type {Element} */ (event.currentTarget).getBoundingClientRect();
    const at = x.low + ((event.clientX - box.left) / box.width) * (x.high - x.low);
    move(times[nearest(times, at)]);
  };
  const onkeydown = (/** @type {KeyboardEvent} */ event) => {
    const at = hover?.chart === chart ? (times[nearest(times, hover.at)] ?? 0) : Infinity;
    if (event.key === "ArrowLeft") move(times.findLast((time) => time < at) ?? times[0]);
    if (event.key === "ArrowRight") move(times.find((time) => time > at) ?? times.at(-1));
    if (event.key === "Escape") move(undefined);
  };
  const leave = () => move(undefined);
  return { tabindex: 0, onpointermove: point, onpointerdown: point, onkeydown, onpointerleave: leave, onblur: leave };
}
