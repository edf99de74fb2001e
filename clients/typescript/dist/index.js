// Context management for agents: summaries or fresh windows, chosen by Transom's flags.
import { Backlog } from "./backlog.js";
import { Connection } from "./connection.js";
import { Session } from "./session.js";
export { TransomError } from "./types.js";
/** A running `transom sidecar`. Make one for the process. It keeps Node alive only while a call waits. */
export class Sidecar {
    #connection;
    #busy = new Set();
    constructor(options = {}) {
        this.#connection = new Connection(options);
    }
    /** Creates a session, or resumes the one that `session` names. */
    async open(settings) {
        const { session, created } = await this.#connection.call("open", JSON.stringify(settings));
        return new Session(this.#connection, new Backlog(this.#busy), session, created);
    }
    /** One of the host's own flags, or `null` if it is not defined. */
    async evaluateFlag(key, context = {}) {
        return this.#connection.call("evaluate_flag", JSON.stringify({ key, ...context }));
    }
    /** Cancels or fails any open turns, and waits for the sidecar to report and exit. */
    async close({ failed = false } = {}) {
        // Sessions' calls that were made and not awaited go first.
        await Promise.all([...this.#busy].map((backlog) => backlog.flush()));
        await this.#connection.close(failed);
    }
}
