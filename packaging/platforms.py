"""The platforms that a release has packages for."""

import platform
import re
import sys
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent


@dataclass(frozen=True)
class Platform:
    # As Node names them.
    os: str
    cpu: str
    wheel_tag: str

    @property
    def program(self) -> str:
        return "transom.exe" if self.os == "win32" else "transom"

    @property
    def npm_package(self) -> str:
        return f"transom-sidecar-{self.os}-{self.cpu}"

    def wheel_tag_for(self, program: bytes) -> str:
        """On Linux, the tag names the newest glibc whose symbols the program needs."""
        if self.os != "linux":
            return self.wheel_tag
        needed = [int(minor) for minor in re.findall(rb"\0GLIBC_2\.(\d+)", program)]
        if not needed:
            sys.exit("error: on Linux, only a program that links glibc can be packed")
        return self.wheel_tag.format(glibc=max(needed))


# The macOS versions are the oldest that Rust builds for by default.
PLATFORMS = [
    Platform("linux", "x64", "manylinux_2_{glibc}_x86_64"),
    Platform("linux", "arm64", "manylinux_2_{glibc}_aarch64"),
    Platform("darwin", "x64", "macosx_10_12_x86_64"),
    Platform("darwin", "arm64", "macosx_11_0_arm64"),
    Platform("win32", "x64", "win_amd64"),
]
CPUS = {"x86_64": "x64", "AMD64": "x64", "aarch64": "arm64", "arm64": "arm64"}


def host() -> Platform:
    for known in PLATFORMS:
        if (known.os, known.cpu) == (sys.platform, CPUS.get(platform.machine())):
            return known
    sys.exit(f"error: there are no packages for {sys.platform} on {platform.machine()}; use `cargo install`")
