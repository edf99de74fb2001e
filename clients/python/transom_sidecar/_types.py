"""What goes to a sidecar, and what comes back."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, NotRequired, Required, TypedDict

Event = dict[str, Any]
"""Something that happened: `session`, `type`, and the fields of that type."""


class TransomError(Exception):
    """A call failed. `kind` is the protocol's, or `sidecar` if there is no sidecar to answer."""

    def __init__(self, kind: str, message: str) -> None:
        super().__init__(kind, message)
        self.kind = kind

    def __str__(self) -> str:
        return str(self.args[1])


class TextPart(TypedDict):
    text: str


class ImagePart(TypedDict):
    image: str
    """An `https:` or base64 `data:` URL, or the id of an upload."""


class File(TypedDict):
    url: str
    """An `https:` or base64 `data:` URL, or the id of an upload."""
    name: NotRequired[str]


class FilePart(TypedDict):
    file: File


Part = TextPart | ImagePart | FilePart


class Tool(TypedDict):
    """One of the host's tools. `parameters` is the JSON Schema of an object."""

    name: str
    description: str
    parameters: Mapping[str, Any]
    strict: NotRequired[bool]
    """Asks the provider to hold the arguments to the schema."""


class Fork(TypedDict):
    """A stored session, and the last of its items that a new one is to share."""

    session: str
    item: int


class Settings(TypedDict, total=False):
    """An agent, and whose session to open. `session` is an id to resume or create.

    With `resume` it is never created. `history` is the API's own messages, for a session that is new.
    """

    api: Required[Literal["chat", "responses", "anthropic"]]
    model: Required[str]
    context_window: Required[int]
    base_url: str | None
    max_output_tokens: int | None
    provider_compaction: Literal["on_demand", "at_threshold"] | None
    instructions: str
    pinned: Sequence[str]
    project_files: Sequence[str | os.PathLike[str]]
    tools: Sequence[Tool]
    max_model_calls: int
    retries: int
    turn_timeout_ms: int
    compaction_timeout_ms: int
    session: str | None
    resume: bool
    history: Sequence[object]
    user: str | None
    attributes: Mapping[str, bool | float | str]
    flags: Mapping[str, bool | float | str]
    fork: Fork


class FlagContext(TypedDict, total=False):
    """Whom a flag is evaluated for. `flags` are the user's own choices."""

    user: str | None
    session: str | None
    attributes: Mapping[str, bool | float | str]
    flags: Mapping[str, bool | float | str]


@dataclass(frozen=True, kw_only=True)
class Evaluation:
    """A flag's value, and what decided it, such as `rule`, `rollout` or `default`."""

    value: bool | int | float | str
    reason: str


@dataclass(frozen=True, kw_only=True)
class Request:
    """A model call to make. `body` is in the provider's own form, and `timeout` in seconds."""

    id: str
    purpose: str
    route: str
    headers: dict[str, str]
    timeout: float
    body: dict[str, Any] = field(repr=False)


@dataclass(frozen=True, kw_only=True)
class ToolCall:
    """A call to one of the host's tools. `arguments` is meant as a JSON object, but not checked."""

    id: str
    name: str
    arguments: str
    item: int


@dataclass(frozen=True, kw_only=True)
class Reply:
    """What the model said to the user, if anything, and the calls that await an output."""

    text: str
    calls: list[ToolCall]


@dataclass(frozen=True, kw_only=True)
class WindowUse:
    """How full a session's window is, and how it would be compacted."""

    window: int
    tokens: int
    trigger_tokens: int
    strategy: str
