"""Fills a session store through the sidecar, playing the model, and notes what it answers afterwards."""

import json

from machine import Json, Machine, Sidecar, wait_until, without

STORE = "sessions.db"
TOOL = {"name": "read_file", "description": "Reads a file.", "parameters": {"type": "object"}}
AGENT = {"model": "model-1", "context_window": 8000, "instructions": "Tend the garden.", "tools": [TOOL]}
SUMMARISING = {"token_budget": False, "use_history_notes_history": False}
FRESH = {"token_budget": True, "use_history_notes_history": True, "carry_over": "task"}
SESSIONS: dict[str, Json] = {
    "summary": {"api": "chat", "pinned": ["Never dig."], "flags": SUMMARISING | {"summary_mode": "summary"}},
    "incremental": {"api": "responses", "flags": SUMMARISING | {"summary_mode": "incremental"}},
    "provider": {
        "api": "anthropic",
        "provider_compaction": "on_demand",
        "flags": SUMMARISING | {"summary_mode": "provider"},
    },
    "masking": {"api": "chat", "flags": SUMMARISING | {"summary_mode": "masking", "auto_recall": True}},
    "fresh": {"api": "anthropic", "flags": FRESH, "user": "u-own"},
    "open-turn": {"api": "chat", "flags": FRESH},
}
PLANTS = ["quince", "medlar", "sorrel", "borage", "lovage", "damson", "fennel", "chervil"]
SUMMARY = (
    "The user is going through the beds in order, and each so far needs water. The files are under beds/."
)
NOTE = {"path": "plan.md", "text": "Water the quince first.\nThen the café's sorrel."}


def opening(session: str) -> Json:
    return {"session": session, **AGENT, **SESSIONS[session]}


def model_reply(api: str, text: str, call: tuple[str, Json] | None, call_id: str) -> Json:
    name, arguments = call or ("", None)
    function = {"name": name, "arguments": json.dumps(arguments)}
    if api == "chat":
        calls = {"tool_calls": [{"id": call_id, "type": "function", "function": function}]}
        return {"choices": [{"message": {"role": "assistant", **(calls if call else {"content": text})}}]}
    if api == "responses":
        thought = {"type": "reasoning", "id": f"rs_{call_id}", "summary": [], "encrypted_content": "opaque"}
        said = {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": text}]}
        return {
            "output": [thought, {"type": "function_call", "call_id": call_id, **function} if call else said]
        }
    use = {"type": "tool_use", "id": call_id, "name": name, "input": arguments}
    return {"content": [use if call else {"type": "text", "text": text}]}


def take_turn(
    sidecar: Sidecar, session: str, words: Json, calls: list[tuple[str, Json]], output: str | None
) -> None:
    """The model makes these calls in turn. With no `output`, the turn is left open at the host's tool."""
    api = SESSIONS[session]["api"]
    sidecar.call("begin_turn", session=session, input=words)
    while request := sidecar.call("next_request", session=session):
        call_id = f"call_{request['id'][-8:]}"
        if request["purpose"] == "provider_compaction":
            body = {"content": [{"type": "compaction", "content": SUMMARY}], "stop_reason": "compaction"}
        elif request["purpose"] == "summary":
            body = model_reply(api, SUMMARY, None, call_id)
        else:
            body = model_reply(api, "That bed needs water.", calls.pop(0) if calls else None, call_id)
        for call in sidecar.call("record_reply", session=session, request=request["id"], body=body)["calls"]:
            if output is None:
                return
            sidecar.call("record_output", session=session, call=call, output=output)


def talk(sidecar: Sidecar, session: str) -> None:
    sidecar.call("open", **opening(session))
    for number, plant in enumerate(PLANTS):
        calls: list[tuple[str, Json]] = [("read_file", {"path": f"beds/bed_{number}.txt"})]
        if session == "fresh" and number == 1:
            calls.append(("notes_write_file", NOTE))
        if session == "fresh" and number == 4:
            calls.append(("history_search_contents", {"query": "quince"}))
        if number in (3, 6):
            sidecar.call("request_compaction", session=session)
        words = [{"text": f"Look at bed {number}."}] + [{"image": "data:image/png;base64,AAAA"}] * (
            number == 7
        )
        # Only a history of over 64 KiB has its search index stored.
        lines = 4_000 if (session, number) == ("fresh", 2) else 40
        take_turn(sidecar, session, words, calls, f"It holds {plant}. " + "The soil is dry. " * lines)
    sidecar.call("record_outcome", session=session, success=True)


def cache_the_snapshot(machine: Machine) -> None:
    sidecar = Sidecar(machine)
    sidecar.call("open", **opening("summary") | {"session": "scratch"})
    wait_until(
        lambda: machine.sql(STORE, "SELECT 1 FROM id_lists") and machine.sql(STORE, "SELECT 1 FROM snapshots")
    )
    sidecar.shut_down()
    machine.run("session delete scratch")


def move_control_plane(machine: Machine, old: str, new: str) -> None:
    for table in ["snapshots", "id_lists", "spooled_events", "sealed_batches"]:
        machine.sql(STORE, f"UPDATE {table} SET url = replace(url, '{old}', '{new}')")


def work_through_an_outage(machine: Machine) -> None:
    """Leaves a batch that was never answered, later events, and a turn whose host crashed."""
    for session in ["summary", "incremental", "provider", "masking", "fresh"]:
        sidecar = Sidecar(machine)
        talk(sidecar, session)
        sidecar.shut_down()
        machine.run(f"session search {session} soil")
    sidecar = Sidecar(machine)
    sidecar.call("open", **opening("open-turn"))
    take_turn(sidecar, "open-turn", "Look at the shed.", [("read_file", {"path": "shed.txt"})], None)
    sidecar.crash()
    for rows in ["segments", "notes", "sealed_batches", "spooled_events", "leases"]:
        assert machine.sql(STORE, f"SELECT 1 FROM {rows}"), rows


def readings(machine: Machine) -> Json:
    commands = {"session list": machine.run("session list")}
    for session in SESSIONS:
        commands[f"session show {session}"] = machine.run(f"session show {session}")
    for words in [f"session search {session} medlar --limit 1" for session in list(SESSIONS)[:-1]]:
        commands[words] = without(machine.run(words), "snippet")
    return commands


def answers(machine: Machine) -> Json:
    """It changes the store, so keep a copy first."""
    [(unsent,)] = machine.sql(
        STORE, "SELECT sum(events) + (SELECT count(*) FROM spooled_events) FROM sealed_batches"
    )
    commands = readings(machine)

    sidecar, resumed, cached = Sidecar(machine), [], []
    for session in SESSIONS:
        sidecar.call("open", **opening(session))
        sidecar.call("begin_turn", session=session, input="Go on.")
        resumed.append(
            {"open": opening(session), "body": sidecar.call("next_request", session=session)["body"]}
        )
    for message in resumed[-1]["body"]["messages"][-3:-1]:
        # The open turn is closed in the words of the release that finds it.
        del message["content"]
    for number, user in enumerate(["u-staff-1", *["listed-0500", "u-other"] * 4]):
        params = {"session": f"new-{number}", "api": "chat", "user": user, **AGENT}
        sidecar.call("open", **params)
        strategy = sidecar.call("window_use", session=params["session"])["strategy"]
        cached.append({"open": params, "strategy": strategy})
    sidecar.crash()
    return {
        "commands": commands,
        "resumed": resumed,
        "by_cached_flags": cached,
        "note": NOTE,
        "unsent_events": unsent,
    }
