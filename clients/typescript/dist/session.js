import { describe } from "./answer.js";
import { TransomError } from "./types.js";
/** One conversation, from `Sidecar.open`. `Body` is the model client's type for a request. */
export class Session {
    id;
    #connection;
    #isClosed = false;
    /** Settles once every earlier call has been sent. */
    #sent = Promise.resolve();
    constructor(connection, id) {
        this.id = id;
        this.#connection = connection;
    }
    /** Logs the user's request, after cancelling any open turn. */
    async beginTurn(input) {
        await this.#call("begin_turn", { input });
    }
    /** The next model call to make, a summary's included, or `null` once the turn is over. */
    nextRequest() {
        return this.#call("next_request");
    }
    /** Takes what the model client returned or threw, or a `Response` from `fetch`. */
    recordReply(request, answer) {
        return this.#call("record_reply", describe(answer).then((params) => ({ request: request.id, ...params })));
    }
    /** Answers one of a reply's calls, in any order. An `Error` tells the model that the tool failed. */
    async recordOutput(call, output) {
        const params = output instanceof Error ? { output: output.message, is_error: true } : { output };
        await this.#call("record_output", { call, ...params });
    }
    /** Ends the open turn, which does not count as failed. */
    async cancelTurn() {
        await this.#call("cancel_turn");
    }
    /** Has the next `nextRequest` compact the window. */
    async requestCompaction() {
        await this.#call("request_compaction");
    }
    /** Reports the host's verdict on a task, for the metric `task_success`. */
    async recordOutcome(success) {
        await this.#call("record_outcome", { success });
    }
    /** How full the window is. */
    windowUse() {
        return this.#call("window_use");
    }
    /** Cancels or fails any open turn, and never throws. The session can be opened again by its id. */
    async close({ failed = false } = {}) {
        const closed = this.#call("close", { failed });
        this.#isClosed = true;
        await closed.catch(() => { });
    }
    /** Sends calls in the order made, even if one must first read a response's body. */
    async #call(method, params = {}) {
        if (this.#isClosed)
            throw new TransomError("not_found", "the session has been closed");
        const sent = this.#sent.then(async () => ({
            answer: this.#connection.call(method, { session: this.id, ...(await params) }),
        }));
        this.#sent = sent.catch(() => { });
        return (await sent).answer;
    }
}
