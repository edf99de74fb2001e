"""One turn with a tool call, on a scripted model and the program that came with the client."""

from transom_sidecar import Sidecar

CLOCK = {"name": "clock", "description": "Tells the time", "parameters": {"type": "object"}}
CALL = {"id": "c1", "type": "function", "function": {"name": "clock", "arguments": "{}"}}


def model(body):
    last = body["messages"][-1]
    message = {"content": f"It is {last['content']}."} if last["role"] == "tool" else {"tool_calls": [CALL]}
    return {"choices": [{"message": {"role": "assistant", **message}, "finish_reason": "stop"}]}


with (
    Sidecar() as sidecar,
    sidecar.open(api="chat", model="my-model", context_window=32_000, tools=[CLOCK]) as session,
):
    session.begin_turn("What time is it?")
    while request := session.next_request():
        reply = session.record_reply(request, model(request.body))
        for call in reply.calls:
            session.record_output(call, "noon")
    print(reply.text)
