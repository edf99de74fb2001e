import { describe } from "./answer.js";
import type { Connection } from "./connection.js";
import { type ModelRequest, type Part, type Reply, type ToolCall, TransomError, type WindowUse } from "./types.js";

/** One conversation, from `Sidecar.open`. `Body` is the model client's type for a request. */
export class Session<Body = Record<string, unknown>> {
  readonly #connection: Connection;
  #isClosed = false;
  /** Settles once every earlier call has been sent. */
  #sent: Promise<unknown> = Promise.resolve();

  constructor(connection: Connection, readonly id: string) {
    this.#connection = connection;
  }

  /** Logs the user's request, after cancelling any open turn. */
  async beginTurn(input: string | readonly Part[]): Promise<void> {
    await this.#call("begin_turn", { input });
  }

  /** The next model call to make, a summary's included, or `null` once the turn is over. */
  nextRequest(): Promise<ModelRequest<Body> | null> {
    return this.#call("next_request");
  }

  /** Takes what the model client returned or threw, or a `Response` from `fetch`. */
  recordReply(request: ModelRequest<Body>, answer: unknown): Promise<Reply> {
    return this.#call("record_reply", describe(answer).then((params) => ({ request: request.id, ...params })));
  }

  /** Answers one of a reply's calls, in any order. An `Error` tells the model that the tool failed. */
  async recordOutput(call: ToolCall, output: string | readonly Part[] | Error): Promise<void> {
    const params = output instanceof Error ? { output: output.message, is_error: true } : { output };
    await this.#call("record_output", { call, ...params });
  }

  /** Ends the open turn, which does not count as failed. */
  async cancelTurn(): Promise<void> {
    await this.#call("cancel_turn");
  }

  /** Has the next `nextRequest` compact the window. */
  async requestCompaction(): Promise<void> {
    await this.#call("request_compaction");
  }

  /** Reports the host's verdict on a task, for the metric `task_success`. */
  async recordOutcome(success: boolean): Promise<void> {
    await this.#call("record_outcome", { success });
  }

  /** How full the window is. */
  windowUse(): Promise<WindowUse> {
    return this.#call("window_use");
  }

  /** Cancels or fails any open turn, and never throws. The session can be opened again by its id. */
  async close({ failed = false } = {}): Promise<void> {
    const closed = this.#call("close", { failed });
    this.#isClosed = true;
    await closed.catch(() => {});
  }

  /** Sends calls in the order made, even if one must first read a response's body. */
  async #call<Result>(method: string, params: object | Promise<object> = {}): Promise<Result> {
    if (this.#isClosed) throw new TransomError("not_found", "the session has been closed");
    const sent = this.#sent.then(async () => ({
      answer: this.#connection.call<Result>(method, { session: this.id, ...(await params) }),
    }));
    this.#sent = sent.catch(() => {});
    return (await sent).answer;
  }
}
