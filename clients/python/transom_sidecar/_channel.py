"""What blocking and asyncio sessions share."""

from concurrent.futures import Future
from typing import Any

from ._connection import Connection
from ._types import TransomError


class Channel:
    """One session's calls."""

    def __init__(self, connection: Connection, session: str) -> None:
        self._connection = connection
        self._session = session
        self._is_closed = False

    def send(self, method: str, **params: Any) -> Future[Any]:
        if self._is_closed:
            raise TransomError("not_found", "the session has been closed")
        return self._connection.send(method, {"session": self._session, **params})

    def close(self, *, failed: bool) -> Future[None]:
        """Never fails: a session whose sidecar is gone is closed too."""
        closed: Future[None] = Future()
        closed.set_running_or_notify_cancel()
        try:
            self.send("close", failed=failed).add_done_callback(lambda _: closed.set_result(None))
        except TransomError:
            closed.set_result(None)
        self._is_closed = True
        return closed
