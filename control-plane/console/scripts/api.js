// Talks to the control plane. Paths are relative, so the console also works under a proxy's prefix.

const TOKEN_KEY = "transom.token";
const READ_TIMEOUT_MS = 8_000;
/** A report sums each stage afresh. */
const REPORT_TIMEOUT_MS = 60_000;
const CHANGE_TIMEOUT_MS = 20_000;

/** A request that was refused, or with status 0 not answered. */
export class Refusal extends Error {
  /**
   * @param {number} status
   * @param {string} message
   */
  constructor(status, message) {
    super(message);
    this.status = status;
  }

  /** Whether things have changed since the page was drawn, so that sending the same again is of no use. */
  get isStale() {
    return this.status === 409;
  }

  get isOfTheToken() {
    return this.status === 401 || this.status === 403;
  }

  /** Whether a change may have been made all the same, and only its answer lost. */
  get isUncertain() {
    return this.status < 400 || this.status >= 500;
  }
}

/** @type {Map<string, { until: number, reply: unknown }>} */
const remembered = new Map();

export function token() {
  return localStorage.getItem(TOKEN_KEY);
}

/** @param {string | null} secret */
export function keepToken(secret) {
  remembered.clear();
  if (secret) localStorage.setItem(TOKEN_KEY, secret);
  else localStorage.removeItem(TOKEN_KEY);
}

/**
 * @template T
 * @param {string[]} route What follows `/v1/`.
 * @param {Record<string, string | number | null | undefined>} [query]
 * @param {number} [freshForMs] How long the reply may stand in for a new one.
 * @returns {Promise<T>}
 */
export async function get(route, query = {}, freshForMs = 0) {
  const given = Object.entries(query).flatMap(([name, value]) => (value ? [[name, String(value)]] : []));
  const url = `${path(route)}?${new URLSearchParams(given)}`;
  for (const [key, { until }] of remembered) {
    if (until <= Date.now()) remembered.delete(key);
  }
  const timeoutMs = route[2] === "report" ? REPORT_TIMEOUT_MS : READ_TIMEOUT_MS;
  const known = remembered.get(url) ?? { reply: await send(url, {}, timeoutMs), until: Date.now() + freshForMs };
  remembered.set(url, known);
  return /** @type {T} */ (known.reply);
}

/**
 * @template T
 * @param {string[]} route
 * @param {object} body
 * @returns {Promise<T>}
 */
export async function post(route, body) {
  return /** @type {T} */ (await send(path(route), { method: "POST", body: JSON.stringify(body) }, CHANGE_TIMEOUT_MS));
}

/**
 * Exchanges the code of a sign-in link for its token.
 * @param {string} code
 */
export async function redeem(code) {
  const reply = await send(path(["sign-in"]), { method: "POST" }, CHANGE_TIMEOUT_MS, code);
  return /** @type {{ token: string }} */ (reply).token;
}

/** @param {string[]} route */
function path(route) {
  return ["v1", ...route].map(encodeURIComponent).join("/");
}

/**
 * @param {string} url
 * @param {RequestInit} request
 * @param {number} timeoutMs
 * @param {string} secret
 * @returns {Promise<unknown>}
 */
async function send(url, request, timeoutMs, secret = token() ?? "") {
  if (!/^[!-~]+$/.test(secret)) throw new Refusal(401, "That is not a token: it has no spaces or accents.");
  const headers = { authorization: `Bearer ${secret}`, "content-type": "application/json" };
  const options = { ...request, headers, cache: /** @type {const} */ ("no-store") };
  const signal = AbortSignal.timeout(timeoutMs);
  const response = await fetch(url, { ...options, signal }).catch(() => {
    throw new Refusal(0, "The control plane does not answer.");
  });
  const reply = await response.json().catch(() => null);
  if (response.ok && reply) return reply;
  throw new Refusal(response.status, reply?.message ?? `The server answered ${response.status}.`);
}
