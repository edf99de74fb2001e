"""An asyncio agent on OpenAI's Responses, which can also compact for it. Each line of its input is a task.

python async_agent.py MODEL CONTEXT_WINDOW < tasks.txt
"""

import asyncio
import sys

import openai
from agent_tools import READ_FILE, read_file, show
from transom_sidecar import AsyncSession, AsyncSidecar, Request

# The session does the retrying.
model = openai.AsyncOpenAI(max_retries=0)


async def send(request: Request) -> object:
    try:
        if request.route == "/responses/compact":
            # The method has no keyword for some of the body, such as the tools.
            return await model.responses.compact(
                model=request.body["model"], extra_body=request.body, timeout=request.timeout
            )
        return await model.responses.create(**request.body, timeout=request.timeout)
    except openai.APIError as error:
        return error


async def run_turn(session: AsyncSession, task: str) -> None:
    await session.begin_turn(task)
    while request := await session.next_request():
        reply = await session.record_reply(request, await send(request))
        if reply.text:
            print(reply.text)
        for call in reply.calls:
            output, is_error = read_file(call.arguments)
            await session.record_output(call, output, is_error=is_error)


async def main(tasks: list[str]) -> None:
    async with model, AsyncSidecar(version="1.0.0", on_event=show) as sidecar:
        session = await sidecar.open(
            api="responses",
            base_url=str(model.base_url),
            model=sys.argv[1],
            context_window=int(sys.argv[2]),
            provider_compaction="on_demand",
            instructions="You answer questions about the files in this folder.",
            tools=[READ_FILE],
        )
        async with session:
            for task in tasks:
                await run_turn(session, task)


asyncio.run(main([line.strip() for line in sys.stdin if line.strip()]))
