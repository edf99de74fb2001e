import { Session } from "./session.js";
import type { Evaluation, FlagContext, Settings, SidecarOptions } from "./types.js";
export type { Session };
export { TransomError } from "./types.js";
export type { Evaluation, FlagContext, ModelRequest, Part, Reply, SessionEvent, Settings, SidecarOptions, Tool, ToolCall, WindowUse, } from "./types.js";
/** A running `transom sidecar`. Make one for the process. It keeps Node alive only while a call waits. */
export declare class Sidecar {
    #private;
    constructor(options?: SidecarOptions);
    /** Creates a session, or resumes the one that `session` names. */
    open<Body = Record<string, unknown>>(settings: Settings): Promise<Session<Body>>;
    /** One of the host's own flags, or `null` if it is not defined. */
    evaluateFlag(key: string, context?: FlagContext): Promise<Evaluation | null>;
    /** Cancels or fails any open turns, and waits for the sidecar to report and exit. */
    close({ failed }?: {
        failed?: boolean | undefined;
    }): Promise<void>;
}
