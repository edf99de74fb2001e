"""The client for hosts with one thread, or with a thread for each conversation."""

import inspect
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict
from typing import Self, Unpack

from . import _wire
from ._channel import Channel
from ._connection import Command, Connection
from ._types import Evaluation, Event, FlagContext, Part, Reply, Request, Settings, ToolCall, WindowUse


class Session:
    """One conversation, from `Sidecar.open`. An exception that leaves its `with` block fails the turn."""

    def __init__(self, sidecar: "Sidecar", id: str, *, created: bool) -> None:
        self.id = id
        self.created = created
        """Whether opening it made a new session."""
        # A sidecar that nothing refers to is ended.
        self._sidecar = sidecar
        self._channel = Channel(sidecar._connection, id)

    def begin_turn(self, input: str | Sequence[Part]) -> None:
        """Logs the user's request, after cancelling any open turn."""
        self._channel.send("begin_turn", input=input).result()

    def next_request(self) -> Request | None:
        """The next model call to make, a summary's included, or `None` once the turn is over."""
        return _wire.request(self._channel.send("next_request").result())

    def record_reply(self, request: Request, answer: object) -> Reply:
        """Takes what the model client returned or raised, an HTTP response, or the body's JSON."""
        sent = self._channel.send("record_reply", request=request.id, **_wire.answer(answer))
        return _wire.reply(sent.result())

    def record_output(self, call: ToolCall, output: str | Sequence[Part], *, is_error: bool = False) -> None:
        """Answers one of a reply's calls, in any order."""
        self._channel.send("record_output", call=asdict(call), output=output, is_error=is_error).result()

    def park(self) -> None:
        """Sets the turn aside while it waits for tools. Any process can then answer its `open_calls`."""
        self._channel.send("park").result()

    def open_calls(self) -> list[ToolCall]:
        """The calls that still need `record_output`."""
        return [_wire.build(ToolCall, call) for call in self._channel.send("open_calls").result()]

    def cancel_turn(self) -> None:
        """Ends the open turn, which counts as cancelled and not as failed."""
        self._channel.send("cancel_turn").result()

    def fail_turn(self) -> None:
        """Ends the open turn as failed."""
        self._channel.send("fail_turn").result()

    def request_compaction(self) -> None:
        """Has the next `next_request` compact the window."""
        self._channel.send("request_compaction").result()

    def record_outcome(self, success: bool) -> None:
        """Reports the host's verdict on a task, for the metric `task_success`."""
        self._channel.send("record_outcome", success=success).result()

    def record_metric(self, metric: str, value: float, *, id: str | None = None) -> None:
        """Reports a value for a metric of your own. A later one with the same `id` replaces it."""
        self._channel.send("record_metric", metric=metric, value=value, id=id).result()

    def window_use(self) -> WindowUse:
        """How full the window is."""
        return _wire.build(WindowUse, self._channel.send("window_use").result())

    def close(self, *, failed: bool = False) -> None:
        """Cancels or fails any open turn. The session can be opened again by its id."""
        self._channel.close(failed=failed).result()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, _kind: object, error: BaseException | None, _traceback: object) -> None:
        self.close(failed=_wire.is_crash(error))


class Sidecar:
    """A running `transom sidecar`, which any number of threads can share.

    `version` is the host's own, and `env` adds to its environment. `on_event` runs on the thread that
    reads the sidecar, so it must not block or call it.
    """

    def __init__(
        self,
        *,
        command: Command | None = None,
        version: str | None = None,
        env: Mapping[str, str] | None = None,
        on_event: Callable[[Event], object] | None = None,
    ) -> None:
        if inspect.iscoroutinefunction(on_event):
            raise TypeError("an async `on_event` needs `AsyncSidecar`")
        self._connection = Connection(command, version, env, on_event)
        self._connection.end_with(self)

    def open(self, **settings: Unpack[Settings]) -> Session:
        """Creates a session, or resumes the one that `session` names."""
        opened = self._connection.send("open", settings).result()
        return Session(self, opened["session"], created=opened["created"])

    def evaluate_flag(self, key: str, **context: Unpack[FlagContext]) -> Evaluation | None:
        """One of the host's own flags, or `None` if it is not defined."""
        return _wire.evaluation(self._connection.send("evaluate_flag", {"key": key, **context}).result())

    def close(self, *, failed: bool = False) -> None:
        """Cancels or fails any open turns, and waits for the sidecar to report and exit."""
        self._connection.hang_up(failed=failed)
        self._connection.wait()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, _kind: object, error: BaseException | None, _traceback: object) -> None:
        self.close(failed=_wire.is_crash(error))
