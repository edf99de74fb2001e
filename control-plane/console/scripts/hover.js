// The moment that is being pointed at. All charts mark it, and the one pointed at says its values.

/** @type {{ chart: string, at: number } | null} */
let hover = null;
let redraw = () => {};

export function hovered() {
  return hover;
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
    move(times.toSorted((left, right) => Math.abs(left - at) - Math.abs(right - at))[0]);
  };
  const onkeydown = (/** @type {KeyboardEvent} */ event) => {
    const at = hover?.chart === chart ? hover.at : Infinity;
    if (event.key === "ArrowLeft") move(times.findLast((time) => time < at) ?? times[0]);
    if (event.key === "ArrowRight") move(times.find((time) => time > at) ?? times.at(-1));
    if (event.key === "Escape") move(undefined);
  };
  const leave = () => move(undefined);
  return { tabindex: 0, onpointermove: point, onpointerdown: point, onkeydown, onpointerleave: leave, onblur: leave };
}
