export declare const PLATFORM_PACKAGE: string;
/** Its path, if that package is installed. */
export declare function bundledBinary(): string | undefined;
