#!/usr/bin/env python3
"""Builds a wheel and npm packages for this machine's platform. Each holds the `transom` program and a client.

It needs Rust, Python 3.11 and npm.
"""

import argparse
import json
import shutil
import subprocess
import sys
from pathlib import Path

import notices
import npm_packages
import python_wheel
from platforms import ROOT, host


def compile_binary() -> Path:
    command = ["cargo", "build", "--release", "--locked", "--bin", "transom"]
    built = subprocess.run(
        [*command, "--message-format=json-render-diagnostics"], cwd=ROOT, stdout=subprocess.PIPE, check=True
    )
    messages = [json.loads(line) for line in built.stdout.splitlines()]
    return next(Path(message["executable"]) for message in messages if message.get("executable"))


def version_of(binary: Path) -> str:
    return subprocess.check_output([binary.absolute(), "--version"], text=True).split()[-1]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--binary", type=Path, help="pack this program, in place of a new release build")
    parser.add_argument("--out", type=Path, default=ROOT / "dist", help="where the packages go")
    parser.add_argument(
        "--all-platforms",
        action="store_true",
        help="for a release: have the npm package depend on every platform's, and not only on this one's",
    )
    options = parser.parse_args()
    npm = shutil.which("npm") or sys.exit("error: install Node and npm first")
    platform = host()

    try:
        binary = options.binary or compile_binary()
        version, licences = version_of(binary), notices.text()
        options.out.mkdir(parents=True, exist_ok=True)
        # An earlier version's packages would match the same patterns.
        for earlier in [
            *options.out.glob("transom_sidecar-*.whl"),
            *options.out.glob("transom-sidecar-*.tgz"),
        ]:
            earlier.unlink()
        print(python_wheel.build(binary, licences, version, platform, options.out))
        print(npm_packages.build_program(npm, binary, licences, version, platform, options.out))
        print(
            npm_packages.build_client(npm, version, None if options.all_platforms else platform, options.out)
        )
    except (OSError, subprocess.CalledProcessError) as error:
        sys.exit(f"error: {error}")


if __name__ == "__main__":
    main()
