"""An agent on OpenAI's Chat Completions. Each line of its input is a task.

python agent.py MODEL CONTEXT_WINDOW
"""

import sys

import openai
from agent_tools import READ_FILE, read_file, show
from transom_sidecar import Session, Sidecar

# The session does the retrying.
model = openai.OpenAI(max_retries=0)


def run_turn(session: Session, task: str) -> None:
    session.begin_turn(task)
    while request := session.next_request():
        try:
            answer = model.chat.completions.create(**request.body, timeout=request.timeout)
        except openai.APIError as error:
            answer = error
        reply = session.record_reply(request, answer)
        if reply.text:
            print(reply.text)
        for call in reply.calls:
            output, is_error = read_file(call.arguments)
            session.record_output(call, output, is_error=is_error)


with (
    Sidecar(version="1.0.0", on_event=show) as sidecar,
    sidecar.open(
        api="chat",
        base_url=str(model.base_url),
        model=sys.argv[1],
        context_window=int(sys.argv[2]),
        instructions="You answer questions about the files in this folder.",
        tools=[READ_FILE],
    ) as session,
):
    for line in filter(str.strip, sys.stdin):
        run_turn(session, line.strip())
