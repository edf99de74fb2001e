/** A call failed. `kind` is the protocol's, or `sidecar` if there is no sidecar to answer. */
export class TransomError extends Error {
    kind;
    name = "TransomError";
    constructor(kind, message) {
        super(message);
        this.kind = kind;
    }
}
