// From whatever a model client returned or threw, to the parameters of `record_reply`.

const RETRY_HEADERS = ["date", "retry-after", "retry-after-ms", "x-should-retry"];
const NO_ROUTE = ["ECONNREFUSED", "EHOSTUNREACH", "ENETUNREACH", "ENOTFOUND", "EAI_AGAIN", "UND_ERR_CONNECT_TIMEOUT"];
const MOST_CAUSES = 10;

/** The official clients' errors have the last three if the server answered. */
interface Failure extends Error {
  code?: string;
  status?: number;
  headers?: Headers | Record<string, string>;
  error?: unknown;
}

/** Only a `Response` has to be waited for. */
export function describe(outcome: unknown): object | Promise<object> {
  if (outcome instanceof Promise) throw new TypeError("await the model's answer before you record it");
  if (outcome instanceof Response) {
    const { status, headers } = outcome;
    return outcome.text().then((body) => ({ status, headers: retryHeaders(headers), body }), describe);
  }
  if (!(outcome instanceof Error)) return { body: outcome };
  const { status, headers, error, message }: Failure = outcome;
  if (typeof status === "number") return { status, headers: retryHeaders(headers), body: error ?? message };
  return { error: message, unreachable: isUnreachable(outcome) };
}

function retryHeaders(headers: Failure["headers"]): Record<string, string> {
  return Object.fromEntries([...new Headers(headers)].filter(([name]) => RETRY_HEADERS.includes(name)));
}

function isUnreachable(error: Failure, depth = 0): boolean {
  if (NO_ROUTE.includes(error.code ?? "")) return true;
  return depth < MOST_CAUSES && error.cause instanceof Error && isUnreachable(error.cause, depth + 1);
}
