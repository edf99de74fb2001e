"""The `transom` program. A wheel holds it, and a client that was installed from its folder does not."""

import os
import signal
import subprocess
import sys
from pathlib import Path

BUNDLED = Path(__file__).parent / "bin" / ("transom.exe" if sys.platform == "win32" else "transom")


def find() -> str:
    """The program that came with this package, or else a name to look up on the path."""
    return str(BUNDLED) if BUNDLED.is_file() else "transom"


def main() -> None:
    """The wheel's `transom` command."""
    command = [str(BUNDLED), *sys.argv[1:]]
    if sys.platform == "win32":
        # Windows cannot replace a process. Ctrl-C reaches the child by itself.
        signal.signal(signal.SIGINT, lambda _signal, _frame: None)
        sys.exit(subprocess.call(command))
    os.execv(BUNDLED, command)
