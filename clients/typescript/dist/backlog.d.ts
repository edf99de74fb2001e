export declare class Backlog {
    #private;
    /** It is in `busy` while it has calls to send. */
    constructor(busy: Set<Backlog>);
    add<Result>(params: string | Promise<string>, send: (params: string) => Promise<Result>): Promise<Result>;
    /** Sends the calls so far, but drops those whose bodies do not arrive soon. */
    flush(): Promise<void>;
}
