"""The binary in a scratch home, as a command, a server and a sidecar."""

import json
import os
import shutil
import sqlite3
import subprocess
import time
import urllib.request
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

Json = Any

ADMIN_TOKEN = "fixture-admin-token"
AGENT_TOKEN = "fixture-agent-token"
# Stands in stored files for a port, which whoever opens them must hold.
NO_PORT = "http://127.0.0.1:0"
PATIENCE_S = 60


class Machine:
    def __init__(self, binary: Path, home: Path, inputs: Path, held_url: str) -> None:
        """`held_url` is a loopback port that this process holds, and where nothing answers."""
        self.binary, self.home, self.held_url = binary, home, held_url
        self.variables = {"PATH": os.environ["PATH"], "TRANSOM_HOME": str(home)}
        home.mkdir()
        for file in inputs.iterdir():
            (home / file.name).write_text(file.read_text("utf-8").replace(NO_PORT, held_url), "utf-8")

    def start(self, *arguments: str) -> subprocess.Popen[str]:
        command, pipe = [str(self.binary), *arguments], subprocess.PIPE
        return subprocess.Popen(
            command, cwd=self.home, env=self.variables, stdin=pipe, stdout=pipe, encoding="utf-8"
        )

    def run(self, words: str, *more: str) -> Json:
        process = self.start(*words.split(), *more, "--json")
        printed, _ = process.communicate()
        assert process.returncode == 0, words
        return json.loads(printed)

    @contextmanager
    def serving(self) -> Iterator[str]:
        """Meanwhile, commands go to this server as its admin."""
        with self.start("serve", "--json") as process:
            try:
                assert process.stdout
                url = json.loads(process.stdout.readline())["url"]
                self.variables |= {"TRANSOM_URL": url, "TRANSOM_TOKEN": ADMIN_TOKEN}
                yield url
            finally:
                process.terminate()
        del self.variables["TRANSOM_URL"], self.variables["TRANSOM_TOKEN"]

    def fetch(self, route: str, body: Json = None) -> Json:
        headers = {"Authorization": f"Bearer {ADMIN_TOKEN}", "Content-Type": "application/json"}
        sent = None if body is None else json.dumps(body).encode()
        request = urllib.request.Request(self.variables["TRANSOM_URL"] + route, sent, headers)
        with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request) as reply:
            return json.load(reply)

    def sql(self, database: str, statement: str) -> list[Json]:
        with closing(sqlite3.connect(self.home / database, isolation_level=None)) as connection:
            return connection.execute(statement).fetchall()

    def keep(self, database: str, destination: Path) -> None:
        """Copies a closed database as one small file."""
        self.sql(database, "VACUUM")
        shutil.copyfile(self.home / database, destination)


class Sidecar:
    def __init__(self, machine: Machine) -> None:
        self.process = machine.start("sidecar")

    def call(self, method: str, **params: Json) -> Json:
        assert self.process.stdin and self.process.stdout
        message = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}
        print(json.dumps(message), file=self.process.stdin, flush=True)
        answer = next(line for line in map(json.loads, self.process.stdout) if "id" in line)
        assert "error" not in answer, answer
        return answer["result"]

    def shut_down(self) -> None:
        self.call("shutdown")
        self.process.communicate()

    def crash(self) -> None:
        self.process.kill()
        self.process.communicate()


def wait_until(condition: Callable[[], object]) -> None:
    deadline = time.monotonic() + PATIENCE_S
    while not condition():
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.05)


def without(value: Json, *keys: str) -> Json:
    """Leaves out, at any depth, what depends on the moment of asking or is a release's own wording."""
    if isinstance(value, dict):
        return {key: without(inner, *keys) for key, inner in value.items() if key not in keys}
    if isinstance(value, list):
        return [without(inner, *keys) for inner in value]
    return value


def write_json(path: Path, value: Json) -> None:
    path.write_text(json.dumps(value, indent=1, ensure_ascii=False) + "\n", "utf-8")
