"""The wheel: the Python client, with the program inside it."""

import base64
import hashlib
import stat
import tomllib
import zipfile
from pathlib import Path

import notices
from platforms import ROOT, Platform

CLIENT = ROOT / "clients" / "python"
# `uvx` runs the command that is named after the package.
ENTRY_POINTS = """\
[console_scripts]
transom = transom_sidecar._binary:main
transom-sidecar = transom_sidecar._binary:main
"""


def build(binary: Path, licences: str, version: str, platform: Platform, out: Path) -> Path:
    program, program_name = binary.read_bytes(), f"transom_sidecar/bin/{platform.program}"
    tag = f"py3-none-{platform.wheel_tag_for(program)}"
    info = f"transom_sidecar-{version}.dist-info"
    sources = sorted(path for path in (CLIENT / "transom_sidecar").iterdir() if path.is_file())

    files = {f"transom_sidecar/{path.name}": path.read_bytes() for path in sources}
    files[program_name] = program
    files[f"{info}/licenses/LICENSE"] = (ROOT / "LICENSE").read_bytes()
    files[f"{info}/licenses/{notices.FILE_NAME}"] = licences.encode()
    files[f"{info}/METADATA"] = metadata(version).encode()
    files[f"{info}/WHEEL"] = f"Wheel-Version: 1.0\nRoot-Is-Purelib: false\nTag: {tag}\n".encode()
    files[f"{info}/entry_points.txt"] = ENTRY_POINTS.encode()
    files[f"{info}/RECORD"] = (record(files) + f"{info}/RECORD,,\n").encode()

    path = out / f"transom_sidecar-{version}-{tag}.whl"
    with zipfile.ZipFile(path, "w") as archive:
        for name, contents in files.items():
            entry = zipfile.ZipInfo(name)
            entry.external_attr = (stat.S_IFREG | (0o755 if name == program_name else 0o644)) << 16
            archive.writestr(entry, contents, zipfile.ZIP_DEFLATED)
    return path


def metadata(version: str) -> str:
    project = tomllib.loads((CLIENT / "pyproject.toml").read_text())["project"]
    fields = [
        ("Metadata-Version", "2.4"),
        ("Name", project["name"]),
        ("Version", version),
        ("Summary", project["description"]),
        ("License-Expression", project["license"]),
        ("License-File", "LICENSE"),
        ("License-File", notices.FILE_NAME),
        ("Requires-Python", project["requires-python"]),
    ]
    return "".join(f"{name}: {value}\n" for name, value in fields)


def record(files: dict[str, bytes]) -> str:
    lines = []
    for name, contents in files.items():
        digest = base64.urlsafe_b64encode(hashlib.sha256(contents).digest()).rstrip(b"=").decode()
        lines.append(f"{name},sha256={digest},{len(contents)}\n")
    return "".join(lines)
