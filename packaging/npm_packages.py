"""The npm packages: the TypeScript client, and the program as an optional dependency for each platform.

That needs no install script and no download from elsewhere, so a registry's mirror is enough.
"""

import json
import shutil
import subprocess
import tempfile
from pathlib import Path

import notices
from platforms import PLATFORMS, ROOT, Platform

CLIENT = ROOT / "clients" / "typescript"


def build_program(npm: str, binary: Path, licences: str, version: str, platform: Platform, out: Path) -> Path:
    manifest: dict[str, object] = {
        "name": platform.npm_package,
        "version": version,
        "description": "The `transom` program, for the package transom-sidecar",
        "license": "Apache-2.0",
        "os": [platform.os],
        "cpu": [platform.cpu],
    }
    if platform.os == "linux":
        manifest["libc"] = ["glibc"]
    with tempfile.TemporaryDirectory() as folder:
        program = shutil.copyfile(binary, Path(folder, platform.program))
        program.chmod(0o755)
        Path(folder, notices.FILE_NAME).write_text(licences, encoding="utf-8")
        return pack(npm, Path(folder), manifest, out)


def build_client(npm: str, version: str, only: Platform | None, out: Path) -> Path:
    """With `only`, it names no package that npm would have to look for in a registry."""
    manifest = json.loads((CLIENT / "package.json").read_text())
    manifest["version"] = version
    manifest["bin"] = {"transom": "dist/launcher.js"}
    platforms = [only] if only else PLATFORMS
    manifest["optionalDependencies"] = {platform.npm_package: version for platform in platforms}
    with tempfile.TemporaryDirectory() as folder:
        shutil.copytree(CLIENT / "dist", Path(folder, "dist"))
        return pack(npm, Path(folder), manifest, out)


def pack(npm: str, folder: Path, manifest: dict[str, object], out: Path) -> Path:
    (folder / "package.json").write_text(json.dumps(manifest, indent=2) + "\n")
    shutil.copy(ROOT / "LICENSE", folder)
    command = [npm, "pack", "--silent", "--pack-destination", str(out.absolute())]
    return out / subprocess.check_output(command, cwd=folder, text=True).strip()
