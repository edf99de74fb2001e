"""Installs the packages in empty folders, with no Rust on the path, and uses them.

python3 tests/packages/install.py DIST [--demo]
"""

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

HERE = Path(__file__).resolve().parent
ANSWER = "It is noon.\n"


def without_transom_or_rust(home):
    folders = os.environ["PATH"].split(os.pathsep)
    kept = [f for f in folders if not any(shutil.which(name, path=f) for name in ("cargo", "transom"))]
    inherited = {name: value for name, value in os.environ.items() if not name.startswith("TRANSOM_")}
    return {**inherited, "PATH": os.pathsep.join(kept), "TRANSOM_HOME": str(home), "PYTHONPATH": ""}


def run(folder, *command):
    print("$", *command, flush=True)
    environment = without_transom_or_rust(folder / "home")
    return subprocess.run(command, cwd=folder, env=environment, stdout=subprocess.PIPE, text=True)


def succeed(folder, *command):
    done = run(folder, *command)
    assert done.returncode == 0, done.stdout
    return done.stdout


def use(folder, transom, loop):
    assert succeed(folder, *loop) == ANSWER
    assert "my-model" in succeed(folder, *transom, "session", "list")
    assert run(folder, *transom, "no-such-command").returncode == 2
    [notices] = folder.rglob("THIRD-PARTY-NOTICES")
    assert "Copyright (c) Tokio Contributors" in notices.read_text(encoding="utf-8")
    if "--demo" in sys.argv:
        assert "rolled back" in succeed(folder, *transom, "demo", "--exit")


def from_the_wheel(dist, folder):
    succeed(folder, sys.executable, "-m", "venv", "venv")
    scripts = folder / "venv" / ("Scripts" if os.name == "nt" else "bin")
    succeed(folder, scripts / "pip", "install", "--no-index", "--find-links", dist, "transom-sidecar")
    use(folder, [scripts / "transom"], [scripts / "python", shutil.copy(HERE / "loop.py", folder)])


def from_npm(dist, folder):
    (folder / "package.json").write_text("{}")
    succeed(folder, shutil.which("npm"), "install", "--offline", "--no-audit", *dist.glob("*.tgz"))
    transom = [shutil.which("npx"), "--no", "--", "transom"]
    use(folder, transom, [shutil.which("node"), shutil.copy(HERE / "loop.mjs", folder)])


for install in (from_the_wheel, from_npm):
    with tempfile.TemporaryDirectory() as empty:
        install(Path(sys.argv[1]).resolve(), Path(empty))
