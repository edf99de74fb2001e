"""One turn of an agent on the OpenAI Agents SDK. It knows nothing of Transom."""

import argparse
import asyncio
from pathlib import Path

from agents import Agent, Runner, SQLiteSession, function_tool
from agents.memory import OpenAIResponsesCompactionSession

MODEL = "gpt-5.4"


@function_tool
def read_file(path: str) -> str:
    """Gives the text of a file."""
    return Path(path).read_text()


async def main() -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("--compact", action="store_true")
    parser.add_argument("prompt")
    arguments = parser.parse_args()

    session = SQLiteSession("conversation", "conversation.db")
    if arguments.compact:
        compacting = OpenAIResponsesCompactionSession(
            "conversation", session, model=MODEL, compaction_mode="input"
        )
        await compacting.run_compaction({"force": True})

    agent = Agent(name="Reader", instructions="You read files.", model=MODEL, tools=[read_file])
    result = Runner.run_streamed(agent, arguments.prompt, session=session, max_turns=100)
    async for _ in result.stream_events():
        pass
    print(result.final_output)


asyncio.run(main())
