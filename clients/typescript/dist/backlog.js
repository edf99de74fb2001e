// Sends a session's calls in the order made, even if one must first read a response's body.
import { TransomError } from "./types.js";
/** How long a body that is still arriving can hold up the end of its turn. */
const GRACE_MS = 500;
export class Backlog {
    #busy;
    /** One for each body that is being read. */
    #giveUps = new Set();
    /** Settles once every call so far has been sent or dropped. */
    #sent = Promise.resolve();
    /** It is in `busy` while it has calls to send. */
    constructor(busy) {
        this.#busy = busy;
    }
    async add(params, send) {
        const ready = typeof params === "string" ? params : this.#unlessGivenUp(params);
        const sent = this.#sent.then(async () => ({ answer: send(await ready) }));
        const last = Promise.allSettled([ready, sent]).then(() => {
            if (this.#sent === last)
                this.#busy.delete(this);
        });
        this.#sent = last;
        this.#busy.add(this);
        return (await sent).answer;
    }
    /** Sends the calls so far, but drops those whose bodies do not arrive soon. */
    async flush() {
        const giveUps = [...this.#giveUps];
        const grace = setTimeout(() => giveUps.forEach((giveUp) => giveUp()), GRACE_MS);
        await this.#sent;
        clearTimeout(grace);
    }
    #unlessGivenUp(params) {
        return new Promise((resolve, reject) => {
            const giveUp = () => {
                this.#giveUps.delete(giveUp);
                reject(new TransomError("out_of_order", "the turn ended before the response's body had arrived"));
            };
            this.#giveUps.add(giveUp);
            void params.then(resolve, reject).finally(() => this.#giveUps.delete(giveUp));
        });
    }
}
