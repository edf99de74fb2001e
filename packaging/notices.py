"""The licences of the crates that the program links, which must travel with each copy of it."""

import json
import subprocess
from collections import defaultdict
from pathlib import Path

from platforms import ROOT

FILE_NAME = "THIRD-PARTY-NOTICES"
LICENCE_FILES = ("licen", "copying", "copyright", "notice", "unlicense")
RULE = "=" * 80


def cargo(*arguments: str) -> str:
    return subprocess.check_output(["cargo", *arguments, "--locked"], cwd=ROOT, encoding="utf-8")


def linked_crates() -> set[tuple[str, str]]:
    """Their names and versions. `cargo metadata` would add what only tests and other features use."""
    tree = cargo("tree", "--package", "transom", "--edges", "normal,no-proc-macro", "--prefix", "none")
    lines = (line.split() for line in tree.splitlines())
    return {(name, version.removeprefix("v")) for name, version, *_ in lines}


def licence_texts(crate: Path) -> list[str]:
    """Those in its subfolders too, where a crate keeps the C library that it builds."""
    named = (path for path in sorted(crate.rglob("*")) if path.name.lower().startswith(LICENCE_FILES))
    files = (path for path in named if path.is_file() and path.suffix != ".rs")
    return [path.read_text(encoding="utf-8", errors="replace").strip() for path in files]


def text() -> str:
    """A list of the crates, and then each licence's text once, under the crates that ship it."""
    linked = linked_crates()
    metadata = json.loads(cargo("metadata", "--format-version", "1", "--filter-platform", "host-tuple"))
    listed = []
    shipped_by: dict[str, list[str]] = defaultdict(list)
    for crate in metadata["packages"]:
        if crate["source"] is None or (crate["name"], crate["version"]) not in linked:
            continue
        name = f"{crate['name']} {crate['version']}"
        listed.append(f"{name}: {crate['license']} {crate['repository'] or ''}".strip())
        for licence in set(licence_texts(Path(crate["manifest_path"]).parent)):
            shipped_by[licence].append(name)

    sections = ["The `transom` program holds these crates.\n\n" + "\n".join(listed)]
    sections += sorted(f"From {', '.join(names)}:\n\n{licence}" for licence, names in shipped_by.items())
    return f"\n\n{RULE}\n\n".join(sections) + "\n"
