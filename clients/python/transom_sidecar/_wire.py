"""From the host's objects to the protocol's JSON, and back."""

import errno
import inspect
import socket
from dataclasses import fields
from http.client import HTTPException, HTTPResponse
from typing import Any, TypeVar
from urllib.error import HTTPError

from ._types import Evaluation, Reply, Request, ToolCall

T = TypeVar("T")

RETRY_HEADERS = ("date", "retry-after", "retry-after-ms", "x-should-retry")
NO_ROUTE = (errno.ECONNREFUSED, errno.EHOSTUNREACH, errno.ENETUNREACH)
MOST_CAUSES = 10


def build(kind: type[T], result: dict[str, Any]) -> T:
    """Leaves out any field that a newer sidecar has added."""
    dataclass: Any = kind
    return kind(**{field.name: result[field.name] for field in fields(dataclass)})


def request(result: dict[str, Any] | None) -> Request | None:
    if result is None:
        return None
    return build(Request, {**result, "timeout": result["timeout_ms"] / 1000})


def reply(result: dict[str, Any]) -> Reply:
    return Reply(text=result["text"], calls=[build(ToolCall, call) for call in result["calls"]])


def evaluation(result: dict[str, Any] | None) -> Evaluation | None:
    return None if result is None else build(Evaluation, result)


def dump(model: Any) -> object:
    """An official client's object, as JSON's types."""
    # A field that the provider did not send must not go back to it as null.
    return model.model_dump(mode="json", by_alias=True, exclude_unset=True, warnings=False)


def answer(outcome: Any) -> dict[str, Any]:
    """The parameters of `record_reply` for whatever a model client returned or raised."""
    if inspect.isawaitable(outcome):
        raise TypeError("await the model's answer before you record it")
    if isinstance(outcome, HTTPError | HTTPResponse):
        try:
            return _http(outcome.status, outcome.headers or {}, outcome.read())
        except (OSError, HTTPException) as error:
            return answer(error)
    if isinstance(outcome, BaseException):
        response = getattr(outcome, "response", None)
        if hasattr(response, "status_code"):
            return answer(response)
        return {"error": str(outcome) or type(outcome).__name__, "unreachable": _is_unreachable(outcome)}
    if hasattr(outcome, "model_dump"):
        return {"body": dump(outcome)}
    if hasattr(outcome, "status_code"):
        return _http(outcome.status_code, outcome.headers, outcome.content)
    if isinstance(outcome, bytes | bytearray):
        return {"body": outcome.decode(errors="replace")}
    return {"body": outcome}


def _http(status: int | None, headers: Any, body: bytes) -> dict[str, Any]:
    advice = {name: headers[name] for name in RETRY_HEADERS if name in headers}
    return {"status": status, "headers": advice, "body": body.decode(errors="replace")}


def _is_unreachable(error: BaseException | None) -> bool:
    for _ in range(MOST_CAUSES):
        if error is None:
            break
        if isinstance(error, socket.gaierror) or getattr(error, "errno", None) in NO_ROUTE:
            return True
        if type(error).__name__ in ("ConnectError", "ConnectTimeout"):
            return True
        error = error.__cause__ or error.__context__
    return False


def is_crash(error: BaseException | None) -> bool:
    """Ctrl-C, a clean exit and a cancelled task only cancel a turn."""
    if isinstance(error, SystemExit):
        return error.code not in (None, 0)
    return isinstance(error, Exception)
