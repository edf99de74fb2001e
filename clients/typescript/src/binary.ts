// The `transom` program, which comes in a package of its own for each platform.

import { createRequire } from "node:module";

export const PLATFORM_PACKAGE = `transom-sidecar-${process.platform}-${process.arch}`;

/** Its path, if that package is installed. */
export function bundledBinary(): string | undefined {
  const file = process.platform === "win32" ? "transom.exe" : "transom";
  try {
    return createRequire(import.meta.url).resolve(`${PLATFORM_PACKAGE}/${file}`);
  } catch {
    return undefined;
  }
}
