"""Writes the dashboards' JSON into a folder: `python3 dashboards/source/generate.py dashboards/grafana`."""

import sys
from pathlib import Path

import compaction
import health
import rollouts
from grafana_foundation_sdk.cog.encoder import JSONEncoder


def main(folder: Path) -> None:
    for source in (rollouts, compaction, health):
        board = source.build().build()
        for number, panel in enumerate(board.panels, start=1):
            panel.id_val = number
        # The builders would hide these in a menu.
        for link in board.links or []:
            link.placement = None
        for annotation in board.annotations.list_val or []:
            annotation.placement = None
        text = JSONEncoder(indent=2, sort_keys=True).encode(board)
        (folder / f"{source.__name__}.json").write_text(f"{text}\n", encoding="utf-8")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
