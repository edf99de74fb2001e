"""The sidecar's process, and JSON-RPC over its pipes.

One thread writes and one reads, so a caller never blocks on a pipe, and Ctrl-C cannot cut a line short.
"""

import atexit
import contextlib
import itertools
import json
import logging
import os
import subprocess
import threading
import weakref
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import Future
from queue import SimpleQueue
from typing import IO, Any, cast

from . import _binary, _wire
from ._types import Event, TransomError

Command = str | os.PathLike[str] | Sequence[str]

LONGEST_LINE = 64 << 20
EXIT_SECONDS = 10
READ_BYTES = 1 << 16

log = logging.getLogger("transom_sidecar")
_running: set["Connection"] = set()


class Connection:
    def __init__(
        self,
        command: Command | None,
        version: str | None,
        env: Mapping[str, str] | None,
        on_event: Callable[[Event], object] | None,
    ) -> None:
        command = _binary.find() if command is None else command
        program = [os.fspath(command)] if isinstance(command, str | os.PathLike) else list(command)
        options = [] if version is None else [f"--agent-version={version}"]
        try:
            # Unbuffered, so that a forked child finds no lock held and nothing to flush.
            self._process = subprocess.Popen(
                [*program, "sidecar", "--json", *options],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                bufsize=0,
                env={**os.environ, **(env or {})},
            )
        except OSError as error:
            message = f"cannot start `{program[0]}`: {error.strerror}; install transom, or set `command`"
            raise TransomError("sidecar", message) from error
        self._stdin = cast(IO[bytes], self._process.stdin)
        self._stdout = cast(IO[bytes], self._process.stdout)
        self._on_event = on_event
        self._ids = itertools.count(1)
        self._lock = threading.Lock()
        self._pending: dict[int, Future[Any]] = {}
        self._gone: str | None = None
        self._lines: SimpleQueue[bytes | None] = SimpleQueue()
        self._reader = threading.Thread(target=self._read, name="transom-read", daemon=True)
        _running.add(self)
        threading.Thread(target=self._write, name="transom-write", daemon=True).start()
        self._reader.start()

    def send(self, method: str, params: Mapping[str, Any]) -> Future[Any]:
        if threading.current_thread() is self._reader:
            raise RuntimeError("`on_event` cannot call the sidecar, whose answer would wait for it")
        with self._lock:
            call = next(self._ids)
        message = {"jsonrpc": "2.0", "id": call, "method": method, "params": params}
        text = json.dumps(message, ensure_ascii=False, allow_nan=False, default=_plain)
        # A lone surrogate goes as a JSON escape.
        line = text.encode(errors="backslashreplace")
        if len(line) > LONGEST_LINE:
            raise TransomError("limit", f"a call is at most {LONGEST_LINE >> 20} MiB")
        answer: Future[Any] = Future()
        answer.set_running_or_notify_cancel()
        with self._lock:
            if self._gone:
                raise TransomError("sidecar", self._gone)
            self._pending[call] = answer
            self._lines.put(line + b"\n")
        return answer

    def end_with(self, owner: object) -> None:
        """Closes the pipe once `owner` is collected. That can happen anywhere, so it takes no lock."""
        weakref.finalize(owner, self._lines.put, None).atexit = False

    def hang_up(self, *, failed: bool) -> None:
        """Has the sidecar finish the calls that it was sent, and exit."""
        with self._lock:
            if not self._gone and not failed:
                self._lines.put(b'{"jsonrpc":"2.0","method":"shutdown"}\n')
            self._gone = self._gone or "the sidecar has been closed"
            self._lines.put(None)

    def wait(self) -> None:
        self._reader.join(EXIT_SECONDS)
        if self._reader.is_alive():
            self._process.kill()
            self._process.wait()

    def disown(self) -> None:
        """In a forked child, whose copy of the pipe would keep the sidecar alive after its host."""
        self._lock = threading.Lock()
        self._gone = "the sidecar belongs to the process that this one was forked from; start another"
        self._stdin.close()
        self._stdout.close()
        self._process.poll()

    def _write(self) -> None:
        with contextlib.suppress(OSError), self._stdin:
            while line := self._lines.get():
                rest = memoryview(line)
                while rest:
                    rest = rest[self._stdin.write(rest) :]

    def _read(self) -> None:
        problem = None
        try:
            self._take_lines()
        except Exception as error:
            problem = f"the sidecar wrote something that is not its protocol: {error!r}"
            self._process.kill()
        self._lines.put(None)
        self._stdout.close()
        code = self._process.wait()
        how = f"was killed by signal {-code}" if code < 0 else f"exited with code {code}; see its stderr"
        with self._lock:
            self._gone = self._gone or problem or f"the sidecar {how}"
            pending, self._pending = self._pending, {}
        _running.discard(self)
        for answer in pending.values():
            answer.set_exception(TransomError("sidecar", self._gone))

    def _take_lines(self) -> None:
        start: list[bytes] = []
        while chunk := self._stdout.read(READ_BYTES):
            *ends, rest = chunk.split(b"\n")
            for end in ends:
                self._take(json.loads(b"".join([*start, end])))
                start = []
            start.append(rest)

    def _take(self, message: dict[str, Any]) -> None:
        if "id" not in message:
            if message["method"] == "event" and self._on_event:
                try:
                    self._on_event(message["params"])
                except BaseException:
                    log.exception("`on_event` raised")
            return
        error = message.get("error")
        failure = error and TransomError(error["data"]["kind"], error["message"])
        with self._lock:
            answer = self._pending.pop(message["id"])
        if failure:
            answer.set_exception(failure)
        else:
            answer.set_result(message.get("result"))


def _plain(value: object) -> object:
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if isinstance(value, Mapping):
        return dict(value)
    if hasattr(value, "model_dump"):
        return _wire.dump(value)
    raise TypeError(f"a {type(value).__name__} cannot be sent as JSON")


@atexit.register
def _end_all() -> None:
    for connection in list(_running):
        connection.hang_up(failed=True)
        connection.wait()


def _disown_all() -> None:
    while _running:
        _running.pop().disown()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_disown_all)
