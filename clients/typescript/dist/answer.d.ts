/** Only a `Response` has to be waited for. */
export declare function describe(outcome: unknown): object | Promise<object>;
