import { describe } from "./answer.js";
import type { Backlog } from "./backlog.js";
import type { Connection } from "./connection.js";
import { type ModelRequest, type Part, type Reply, type ToolCall, TransomError, type WindowUse } from "./types.js";

const AS_GOOD_AS_CLOSED = ["sidecar", "not_found"];

/** One conversation, from `Sidecar.open`. `Body` is the model client's type for a request. */
export class Session<Body = Record<string, unknown>> {
  readonly #connection: Connection;
  readonly #backlog: Backlog;
  #isClosed = false;

  constructor(
    connection: Connection,
    backlog: Backlog,
    readonly id: string,
    /** Whether opening it made a new session. */
    readonly created: boolean,
  ) {
    this.#connection = connection;
    this.#backlog = backlog;
  }

  /** Logs the user's request, after cancelling any open turn. */
  async beginTurn(input: string | readonly Part[]): Promise<void> {
    await this.#endTurn("begin_turn", { input });
  }

  /** The next model call to make, a summary's included, or `null` once the turn is over. */
  nextRequest(): Promise<ModelRequest<Body> | null> {
    return this.#call("next_request");
  }

  /** Takes what the model client returned or threw, or a `Response` from `fetch`. */
  async recordReply(request: ModelRequest<Body>, answer: unknown): Promise<Reply> {
    return this.#call("record_reply", describe(answer), request.id);
  }

  /** Answers one of a reply's calls, in any order. An `Error` tells the model that the tool failed. */
  async recordOutput(call: ToolCall, output: string | readonly Part[] | Error): Promise<void> {
    const params = output instanceof Error ? { output: output.message, is_error: true } : { output };
    await this.#call("record_output", { call, ...params });
  }

  /** Sets the turn aside while it waits for tools. Any process can then answer its `openCalls`. */
  async park(): Promise<void> {
    await this.#call("park");
  }

  /** The calls that still need `recordOutput`. */
  openCalls(): Promise<ToolCall[]> {
    return this.#call("open_calls");
  }

  /** Ends the open turn, which counts as cancelled and not as failed. */
  async cancelTurn(): Promise<void> {
    await this.#endTurn("cancel_turn");
  }

  /** Ends the open turn as failed. */
  async failTurn(): Promise<void> {
    await this.#endTurn("fail_turn");
  }

  /** Has the next `nextRequest` compact the window. */
  async requestCompaction(): Promise<void> {
    await this.#call("request_compaction");
  }

  /** Reports the host's verdict on a task, for the metric `task_success`. */
  async recordOutcome(success: boolean): Promise<void> {
    await this.#call("record_outcome", { success });
  }

  /** Reports a value for a metric of your own. A later one with the same `id` replaces it. */
  async recordMetric(metric: string, value: number | boolean, id?: string): Promise<void> {
    await this.#call("record_metric", { metric, value, id });
  }

  /** How full the window is. */
  windowUse(): Promise<WindowUse> {
    return this.#call("window_use");
  }

  /** Cancels or fails any open turn. The session can be opened again by its id. */
  async close({ failed = false } = {}): Promise<void> {
    const closed = this.#endTurn("close", { failed });
    this.#isClosed = true;
    await closed.catch((error: unknown) => {
      if (!(error instanceof TransomError && AS_GOOD_AS_CLOSED.includes(error.kind))) throw error;
    });
  }

  async #endTurn(method: string, params: object = {}): Promise<void> {
    void this.#backlog.flush();
    await this.#call(method, params);
  }

  /** Writes `params` at once, so that a later change to them is not sent. */
  async #call<Result>(method: string, params: object | Promise<object> = {}, request?: string): Promise<Result> {
    if (this.#isClosed) throw new TransomError("not_found", "the session has been closed");
    const write = (known: object) => JSON.stringify({ session: this.id, request, ...known });
    const json = params instanceof Promise ? params.then(write) : write(params);
    return this.#backlog.add(json, (ready) => this.#connection.call<Result>(method, ready));
  }
}
