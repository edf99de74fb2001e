"""The client for asyncio hosts. A call that is cancelled is still carried out."""

import asyncio
import inspect
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict
from typing import Any, Self, Unpack

from . import _wire
from ._channel import Channel
from ._connection import EXIT_SECONDS, Command, Connection, log
from ._types import Evaluation, Event, FlagContext, Part, Reply, Request, Settings, ToolCall, WindowUse


class AsyncSession:
    """As `Session`, from `AsyncSidecar.open`. Cancelling a task in its `with` block cancels the turn."""

    def __init__(self, sidecar: "AsyncSidecar", id: str, *, created: bool) -> None:
        self.id = id
        self.created = created
        """Whether opening it made a new session."""
        # A sidecar that nothing refers to is ended.
        self._sidecar = sidecar
        self._channel = Channel(sidecar._connection, id)

    async def _call(self, method: str, **params: Any) -> Any:
        return await asyncio.wrap_future(self._channel.send(method, **params))

    async def begin_turn(self, input: str | Sequence[Part]) -> None:
        """Logs the user's request, after cancelling any open turn."""
        await self._call("begin_turn", input=input)

    async def next_request(self) -> Request | None:
        """The next model call to make, a summary's included, or `None` once the turn is over."""
        return _wire.request(await self._call("next_request"))

    async def record_reply(self, request: Request, answer: object) -> Reply:
        """Takes what the model client returned or raised, an HTTP response, or the body's JSON."""
        return _wire.reply(await self._call("record_reply", request=request.id, **_wire.answer(answer)))

    async def record_output(
        self, call: ToolCall, output: str | Sequence[Part], *, is_error: bool = False
    ) -> None:
        """Answers one of a reply's calls, in any order."""
        await self._call("record_output", call=asdict(call), output=output, is_error=is_error)

    async def park(self) -> None:
        """Sets the turn aside while it waits for tools. Any process can then answer its `open_calls`."""
        await self._call("park")

    async def open_calls(self) -> list[ToolCall]:
        """The calls that still need `record_output`."""
        return [_wire.build(ToolCall, call) for call in await self._call("open_calls")]

    async def cancel_turn(self) -> None:
        """Ends the open turn, which counts as cancelled and not as failed."""
        await self._call("cancel_turn")

    async def fail_turn(self) -> None:
        """Ends the open turn as failed."""
        await self._call("fail_turn")

    async def request_compaction(self) -> None:
        """Has the next `next_request` compact the window."""
        await self._call("request_compaction")

    async def record_outcome(self, success: bool) -> None:
        """Reports the host's verdict on a task, for the metric `task_success`."""
        await self._call("record_outcome", success=success)

    async def record_metric(self, metric: str, value: float, *, id: str | None = None) -> None:
        """Reports a value for a metric of your own. A later one with the same `id` replaces it."""
        await self._call("record_metric", metric=metric, value=value, id=id)

    async def window_use(self) -> WindowUse:
        """How full the window is."""
        return _wire.build(WindowUse, await self._call("window_use"))

    async def close(self, *, failed: bool = False) -> None:
        """Cancels or fails any open turn. The session can be opened again by its id."""
        await asyncio.wrap_future(self._channel.close(failed=failed))

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, _kind: object, error: BaseException | None, _traceback: object) -> None:
        await self.close(failed=_wire.is_crash(error))


class AsyncSidecar:
    """As `Sidecar`. `on_event` runs on the loop that made this, as a task if it is async."""

    def __init__(
        self,
        *,
        command: Command | None = None,
        version: str | None = None,
        env: Mapping[str, str] | None = None,
        on_event: Callable[[Event], object] | None = None,
    ) -> None:
        self._callbacks: set[asyncio.Future[Any]] = set()
        deliver = _on_this_loop(on_event, self._callbacks) if on_event else None
        self._connection = Connection(command, version, env, deliver)
        self._connection.end_with(self)

    async def open(self, **settings: Unpack[Settings]) -> AsyncSession:
        """Creates a session, or resumes the one that `session` names."""
        opened = self._connection.send("open", settings)
        try:
            result = await asyncio.wrap_future(opened)
        except asyncio.CancelledError:
            asyncio.wrap_future(opened).add_done_callback(self._close_unclaimed)
            raise
        return AsyncSession(self, result["session"], created=result["created"])

    def _close_unclaimed(self, opened: asyncio.Future[Any]) -> None:
        if opened.exception() is None:
            Channel(self._connection, opened.result()["session"]).close(failed=False)

    async def evaluate_flag(self, key: str, **context: Unpack[FlagContext]) -> Evaluation | None:
        """One of the host's own flags, or `None` if it is not defined."""
        sent = self._connection.send("evaluate_flag", {"key": key, **context})
        return _wire.evaluation(await asyncio.wrap_future(sent))

    async def close(self, *, failed: bool = False) -> None:
        """Cancels or fails any open turns, and waits for the sidecar to report and exit."""
        self._connection.hang_up(failed=failed)
        await asyncio.to_thread(self._connection.wait)
        if running := self._callbacks - {asyncio.current_task()}:
            await asyncio.wait(running, timeout=EXIT_SECONDS)

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, _kind: object, error: BaseException | None, _traceback: object) -> None:
        await self.close(failed=_wire.is_crash(error))


def _on_this_loop(
    on_event: Callable[[Event], object], running: set[asyncio.Future[Any]]
) -> Callable[[Event], object]:
    loop = asyncio.get_running_loop()

    def start(event: Event) -> None:
        outcome = on_event(event)
        if inspect.isawaitable(outcome):
            task = asyncio.ensure_future(outcome)
            running.add(task)
            task.add_done_callback(finish)

    def finish(task: asyncio.Future[Any]) -> None:
        running.discard(task)
        if not task.cancelled() and task.exception():
            log.error("`on_event` raised", exc_info=task.exception())

    return lambda event: loop.is_closed() or loop.call_soon_threadsafe(start, event)
