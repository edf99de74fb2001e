import { type SidecarOptions } from "./types.js";
export declare class Connection {
    #private;
    constructor({ command, version, env, onEvent }: SidecarOptions);
    call<Result>(method: string, params: object): Promise<Result>;
    /** Has the sidecar finish the calls that it was sent, and exit. */
    close(failed: boolean): Promise<void>;
}
