export declare function describe(outcome: unknown): Promise<object>;
