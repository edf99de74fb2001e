import { type SidecarOptions } from "./types.js";
export declare class Connection {
    #private;
    constructor({ command, version, env, onEvent }: SidecarOptions);
    /** `params` is JSON. */
    call<Result>(method: string, params: string): Promise<Result>;
    /** Has the sidecar finish the calls that it was sent, and exit. */
    close(failed: boolean): Promise<void>;
}
