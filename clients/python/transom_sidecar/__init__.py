"""Context management for agents: summaries or fresh windows, chosen by Transom's flags.

Start one `Sidecar` (or `AsyncSidecar`) for the process, and open a session for each conversation.
"""

from ._asyncio import AsyncSession, AsyncSidecar
from ._blocking import Session, Sidecar
from ._types import (
    Evaluation,
    Event,
    FlagContext,
    Fork,
    Part,
    Reply,
    Request,
    Settings,
    Tool,
    ToolCall,
    TransomError,
    WindowUse,
)

__all__ = [
    "AsyncSession",
    "AsyncSidecar",
    "Evaluation",
    "Event",
    "FlagContext",
    "Fork",
    "Part",
    "Reply",
    "Request",
    "Session",
    "Settings",
    "Sidecar",
    "Tool",
    "ToolCall",
    "TransomError",
    "WindowUse",
]
