// Numbers and times, as people read them.

const COMPACT = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 3 });
const THREE_FIGURES = new Intl.NumberFormat("en-US", { minimumSignificantDigits: 3, maximumSignificantDigits: 3 });
const SHORT = new Intl.NumberFormat("en", { maximumSignificantDigits: 3 });
const WHOLE = new Intl.NumberFormat("en", { maximumFractionDigits: 0 });
const HUNDREDTHS = new Intl.NumberFormat("en", { maximumFractionDigits: 2, signDisplay: "negative" });
const SPANS = /** @type {const} */ ([["d", 86_400], ["h", 3_600], ["m", 60], ["s", 1]]);

/** Stands where there is no measurement, which is not a zero. */
export const NOTHING = "–";

/** @param {number} value */
export function count(value) {
  return WHOLE.format(value);
}

/**
 * Three significant digits, or every whole one, as the server writes numbers.
 * @param {number} value
 */
export function figure(value) {
  if (Math.abs(value) >= 1_000_000) return COMPACT.format(value);
  return Math.abs(value) >= 100 ? count(value) : SHORT.format(value);
}

/** @param {number} amount */
export function dollars(amount) {
  const size = Math.abs(amount);
  const digits = size >= 100 ? count(size) : size >= 1 || size === 0 ? size.toFixed(2) : THREE_FIGURES.format(size);
  return `${amount < 0 ? "-" : ""}$${digits}`;
}

/** @param {number} ratio */
export function hundredths(ratio) {
  return Math.abs(ratio) >= 0.01 ? SHORT.format(ratio * 100) : HUNDREDTHS.format(ratio * 100);
}

/** @param {number} ratio */
export function percent(ratio) {
  return `${hundredths(ratio)}%`;
}

/**
 * @param {number} amount
 * @param {string} noun
 */
export function counted(amount, noun) {
  return `${count(amount)} ${noun}${amount === 1 ? "" : "s"}`;
}

/**
 * The two largest units, such as `1d 4h`.
 * @param {number} seconds
 */
export function span(seconds) {
  const index = SPANS.findIndex(([, size]) => seconds >= size);
  const [large, small] = [SPANS[index], SPANS[index + 1]];
  if (!large) return "0s";
  const rest = small ? Math.floor((seconds % large[1]) / small[1]) : 0;
  return `${Math.floor(seconds / large[1])}${large[0]}${rest > 0 ? ` ${rest}${small?.[0]}` : ""}`;
}

/** @param {string} time */
export function ago(time) {
  const seconds = (Date.now() - Date.parse(time)) / 1_000;
  return seconds < 5 ? "just now" : `${span(seconds).split(" ")[0]} ago`;
}

/** @param {number} ms */
export function clock(ms) {
  return new Date(ms).toLocaleTimeString("en-GB");
}

/** @param {number} ms */
export function day(ms) {
  const year = new Date(ms).getFullYear() === new Date().getFullYear() ? undefined : "numeric";
  return new Date(ms).toLocaleDateString("en-GB", { day: "numeric", month: "short", year });
}

/** @param {number} ms */
export function moment(ms) {
  return `${day(ms)}, ${clock(ms)}`;
}

/** @param {string} text */
export function upperFirst(text) {
  return text.charAt(0).toUpperCase() + text.slice(1);
}

/**
 * `rolled_back` as `Rolled back`.
 * @param {string} code
 */
export function words(code) {
  return upperFirst(code.replaceAll("_", " "));
}
