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
        """A session that is closed already, or whose sidecar is gone, is no error."""
        closed: Future[None] = Future()
        closed.set_running_or_notify_cancel()

        def settle(error: BaseException | None) -> None:
            if error is None or (isinstance(error, TransomError) and error.kind in ("sidecar", "not_found")):
                closed.set_result(None)
            else:
                closed.set_exception(error)

        try:
            self.send("close", failed=failed).add_done_callback(lambda sent: settle(sent.exception()))
        except TransomError as error:
            settle(error)
        self._is_closed = True
        return closed
