import type { Backlog } from "./backlog.js";
import type { Connection } from "./connection.js";
import { type ModelRequest, type Part, type Reply, type ToolCall, type WindowUse } from "./types.js";
/** One conversation, from `Sidecar.open`. `Body` is the model client's type for a request. */
export declare class Session<Body = Record<string, unknown>> {
    #private;
    readonly id: string;
    /** Whether opening it made a new session. */
    readonly created: boolean;
    constructor(connection: Connection, backlog: Backlog, id: string, 
    /** Whether opening it made a new session. */
    created: boolean);
    /** Logs the user's request, after cancelling any open turn. */
    beginTurn(input: string | readonly Part[]): Promise<void>;
    /** The next model call to make, a summary's included, or `null` once the turn is over. */
    nextRequest(): Promise<ModelRequest<Body> | null>;
    /** Takes what the model client returned or threw, or a `Response` from `fetch`. */
    recordReply(request: ModelRequest<Body>, answer: unknown): Promise<Reply>;
    /** Answers one of a reply's calls, in any order. An `Error` tells the model that the tool failed. */
    recordOutput(call: ToolCall, output: string | readonly Part[] | Error): Promise<void>;
    /** Sets the turn aside while it waits for tools. Any process can then answer its `openCalls`. */
    park(): Promise<void>;
    /** The calls that still need `recordOutput`. */
    openCalls(): Promise<ToolCall[]>;
    /** Ends the open turn, which counts as cancelled and not as failed. */
    cancelTurn(): Promise<void>;
    /** Ends the open turn as failed. */
    failTurn(): Promise<void>;
    /** Has the next `nextRequest` compact the window. */
    requestCompaction(): Promise<void>;
    /** Reports the host's verdict on a task, for the metric `task_success`. */
    recordOutcome(success: boolean): Promise<void>;
    /** Reports a value for a metric of your own. A later one with the same `id` replaces it. */
    recordMetric(metric: string, value: number | boolean, id?: string): Promise<void>;
    /** How full the window is. */
    windowUse(): Promise<WindowUse>;
    /** Cancels or fails any open turn. The session can be opened again by its id. */
    close({ failed }?: {
        failed?: boolean | undefined;
    }): Promise<void>;
}
