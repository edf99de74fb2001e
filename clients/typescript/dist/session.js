import { describe } from "./answer.js";
import { TransomError } from "./types.js";
const AS_GOOD_AS_CLOSED = ["sidecar", "not_found"];
/** One conversation, from `Sidecar.open`. `Body` is the model client's type for a request. */
export class Session {
    id;
    created;
    #connection;
    #backlog;
    #isClosed = false;
    constructor(connection, backlog, id, 
    /** Whether opening it made a new session. */
    created) {
        this.id = id;
        this.created = created;
        this.#connection = connection;
        this.#backlog = backlog;
    }
    /** Logs the user's request, after cancelling any open turn. */
    async beginTurn(input) {
        await this.#endTurn("begin_turn", { input });
    }
    /** The next model call to make, a summary's included, or `null` once the turn is over. */
    nextRequest() {
        return this.#call("next_request");
    }
    /** Takes what the model client returned or threw, or a `Response` from `fetch`. */
    async recordReply(request, answer) {
        return this.#call("record_reply", describe(answer), request.id);
    }
    /** Answers one of a reply's calls, in any order. An `Error` tells the model that the tool failed. */
    async recordOutput(call, output) {
        const params = output instanceof Error ? { output: output.message, is_error: true } : { output };
        await this.#call("record_output", { call, ...params });
    }
    /** Sets the turn aside while it waits for tools. Any process can then answer its `openCalls`. */
    async park() {
        await this.#call("park");
    }
    /** The calls that still need `recordOutput`. */
    openCalls() {
        return this.#call("open_calls");
    }
    /** Ends the open turn, which counts as cancelled and not as failed. */
    async cancelTurn() {
        await this.#endTurn("cancel_turn");
    }
    /** Ends the open turn as failed. */
    async failTurn() {
        await this.#endTurn("fail_turn");
    }
    /** Has the next `nextRequest` compact the window. */
    async requestCompaction() {
        await this.#call("request_compaction");
    }
    /** Reports the host's verdict on a task, for the metric `task_success`. */
    async recordOutcome(success) {
        await this.#call("record_outcome", { success });
    }
    /** Reports a value for a metric of your own. A later one with the same `id` replaces it. */
    async recordMetric(metric, value, id) {
        await this.#call("record_metric", { metric, value, id });
    }
    /** How full the window is. */
    windowUse() {
        return this.#call("window_use");
    }
    /** Cancels or fails any open turn. The session can be opened again by its id. */
    async close({ failed = false } = {}) {
        const closed = this.#endTurn("close", { failed });
        this.#isClosed = true;
        await closed.catch((error) => {
            if (!(error instanceof TransomError && AS_GOOD_AS_CLOSED.includes(error.kind)))
                throw error;
        });
    }
    async #endTurn(method, params = {}) {
        void this.#backlog.flush();
        await this.#call(method, params);
    }
    /** Writes `params` at once, so that a later change to them is not sent. */
    async #call(method, params = {}, request) {
        if (this.#isClosed)
            throw new TransomError("not_found", "the session has been closed");
        const write = (known) => JSON.stringify({ session: this.id, request, ...known });
        const json = params instanceof Promise ? params.then(write) : write(params);
        return this.#backlog.add(json, (ready) => this.#connection.call(method, ready));
    }
}
