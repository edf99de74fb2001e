"""What the two examples share."""

import json
import sys
from pathlib import Path

from transom_sidecar import Event, Tool

READ_FILE: Tool = {
    "name": "read_file",
    "description": "Reads a text file in the working folder.",
    "parameters": {"type": "object", "properties": {"path": {"type": "string"}}, "required": ["path"]},
}


def read_file(arguments: str) -> tuple[str, bool]:
    """The tool's output, and whether that is an error."""
    try:
        path = Path(json.loads(arguments)["path"]).resolve()
        if not path.is_relative_to(Path.cwd()):
            return "That is outside the working folder.", True
        return path.read_text(encoding="utf-8"), False
    except (OSError, ValueError, KeyError, TypeError) as error:
        return repr(error), True


def show(event: Event) -> None:
    if event["type"] == "context_compaction" and event["status"] == "completed":
        print(f"compacted: {event['strategy']}", file=sys.stderr)
