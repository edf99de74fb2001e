"""Writes a release's stored files and its answers about them, for every later release to be tested on.

    cargo build && .ci/postgres python3 tests/promises/writer/main.py target/debug/transom tests/promises/0.2

Run it once, on the commit that is released. First add to `inputs/` the keys that the release brings.
"""

import hashlib
import os
import shutil
import socket
import subprocess
import sys
import tempfile
from pathlib import Path

import control_plane
import sessions
from machine import NO_PORT, Machine, write_json

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[2]
LISTED_USERS = 1_001
DATABASE = "kept.db"


def write_sqlite_and_sessions(server: Machine, agent: Machine, release: Path) -> None:
    with server.serving() as url:
        publishable_token = control_plane.make_history(server)
        write_json(release / "control-plane.json", control_plane.answers(server))
        write_json(release / "snapshot.json", server.fetch("/v1/snapshot"))
        agent.variables |= {"TRANSOM_URL": url, "TRANSOM_TOKEN": server.variables["TRANSOM_TOKEN"]}
        agent.variables["TRANSOM_TELEMETRY"] = "false"
        sessions.cache_the_snapshot(agent)
    server.sql(DATABASE, publishable_token)
    server.keep(DATABASE, release / DATABASE)

    del agent.variables["TRANSOM_URL"], agent.variables["TRANSOM_TOKEN"], agent.variables["TRANSOM_TELEMETRY"]
    sessions.move_control_plane(agent, url, agent.held_url)
    sessions.work_through_an_outage(agent)
    sessions.move_control_plane(agent, agent.held_url, NO_PORT)
    agent.keep(sessions.STORE, release / sessions.STORE)
    sessions.move_control_plane(agent, NO_PORT, agent.held_url)
    agent.run("session export --all --output", str(release / "sessions.jsonl"))
    write_json(release / "sessions.json", sessions.answers(agent))


def write_postgres(server: Machine, url: str, release: Path) -> None:
    server.variables["TRANSOM_DATABASE"] = url
    with server.serving():
        publishable_token = control_plane.make_history(server)
        write_json(release / "postgres.json", control_plane.answers(server))
    subprocess.run(["psql", "-Xq", "-v", "ON_ERROR_STOP=1", "-c", publishable_token, url], check=True)
    dump(url, release / "postgres.sql")


def write_shared_sessions(agent: Machine, url: str, release: Path) -> None:
    agent.variables["TRANSOM_STORE"] = url
    agent.run("session import", str(release / "sessions.jsonl"))
    write_json(release / "shared-sessions.json", sessions.readings(agent))
    dump(url, release / "shared-sessions.sql", "--schema=transom_sessions")


def dump(url: str, path: Path, *options: str) -> None:
    command = ["pg_dump", "--no-owner", "--no-privileges", *options, url]
    text = subprocess.check_output(command, encoding="utf-8")
    # Each of these ties a dump to the versions of PostgreSQL that know it.
    unportable = ("--", "\\restrict", "\\unrestrict", "SET transaction_timeout")
    lines = [line for line in text.split("\n") if line and not line.startswith(unportable)]
    path.write_text("\n".join(lines) + "\n", "utf-8")


def checksums(folder: Path, files: list[Path]) -> str:
    """As `sha256sum` prints them."""
    lines = [
        f"{hashlib.sha256(file.read_bytes()).hexdigest()}  {file.relative_to(folder)}\n" for file in files
    ]
    return "".join(lines)


def main(binary: Path, destination: Path) -> None:
    if destination.exists():
        sys.exit(f"{destination} exists, and a released set is never written again")
    postgres_url = os.environ.get("POSTGRES_URL") or sys.exit("run this under .ci/postgres")
    with tempfile.TemporaryDirectory() as folder, socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        held_url = f"http://127.0.0.1:{held.getsockname()[1]}"
        release = Path(shutil.copytree(HERE / "inputs", Path(folder, "release")))
        (release / "listed.txt").write_text(
            "".join(f"listed-{number:04}\n" for number in range(LISTED_USERS))
        )
        server, agent, replica = (Machine(binary, Path(folder, name), release, held_url) for name in "abc")

        write_sqlite_and_sessions(server, agent, release)
        write_postgres(replica, postgres_url, release)
        write_shared_sessions(replica, postgres_url, release)
        migrations = sorted([*ROOT.glob("migrations/*/*.sql"), *ROOT.glob("agent-sdk/src/store/**/*.sql")])
        (release / "migrations.sha256").write_text(checksums(ROOT, migrations))
        (release / "files.sha256").write_text(checksums(release, sorted(release.iterdir())))
        shutil.copytree(release, destination)


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    main(Path(sys.argv[1]).resolve(), Path(sys.argv[2]))
