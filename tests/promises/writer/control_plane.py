"""Gives a control plane a history, and notes what it answers afterwards."""

import hashlib
from collections.abc import Callable

from machine import AGENT_TOKEN, Json, Machine, wait_until, without

SESSIONS_IN_AN_ARM = 40
TURNS_IN_A_SESSION = 4
FLAGS = [
    "summary_mode",
    "old_planner",
    "plan_review",
    "temperature",
    "greeting",
    "tidy_diffs",
    "short_replies",
]
USERS = [
    "--user u-staff-1 --attr seats=12 --attr version=2.5.0",
    "--user listed-0500 --attr team=orchard --attr region=south --attr version=2.4.0",
    "--user u-other --attr team=garden --attr region=east --attr version=3.0.0",
]
PASSING = ("age_s", "checked_at", "next_check_at", "pin")
# A later release may say these better.
WORDING = ("why", "reach", "serving", "offers", "written", "standing", "marks")


def session_events(rollout: str, stage: int, arm: str, number: int, failed: int) -> list[Json]:
    fresh = rollout == "fresh-windows" and arm == "treatment"
    common = {
        "at": "2026-01-01T10:00:00Z",
        "user": f"user-{number}",
        "session": f"{arm}-{number}",
        "window": 2,
        "strategy": "fresh_window" if fresh else "summary",
        "model": f"model-{number % 2}",
        "agent": "gardener",
        "assignments": [{"rollout": rollout, "attempt": 1, "stage": stage, "arm": arm}],
    }
    calls = {
        "duration_ms": 900 + number,
        "model_calls": 3,
        "tool_calls": 2,
        "repeated_calls": int(number == 7),
    }
    tokens = {
        "input_tokens": 4000 + 9 * number,
        "cached_tokens": 3000,
        "cache_write_tokens": 90,
        "output_tokens": 200,
    }
    turn = {"type": "turn", "overflows": int(number == 9), **calls, **tokens}
    sizes = {
        "tokens_before": 7000,
        "tokens_after": 800,
        "summary_tokens": 0 if fresh else 300,
        "identifiers_lost": 2,
    }
    events = [
        {"type": "exposure"},
        {"type": "compaction", "trigger": "auto", "outcome": "ok", "duration_ms": 40, **sizes},
        *({**turn, "failed": index < failed} for index in range(TURNS_IN_A_SESSION)),
        {"type": "outcome", "success": number % 5 != 0},
        {"type": "metric", "metric": "csat", "value": 1 + number % 5},
    ]
    if fresh:
        found = {"miss": number % 8 == 0, "first_in_window": number % 4 != 1, "tokens": 120}
        events.append({"type": "window_switch", "trigger": "auto", "notes_written": 1, "carried_tokens": 50})
        events.append({"type": "retrieval", "tool": "history_search_contents", **found})
    return [common | event for event in events]


def batch(name: str, events: list[Json]) -> Json:
    return {"batch_id": name, "agent": {"id": "agent-1", "version": "2.4.0", "revision": 2}, "events": events}


def report(machine: Machine, rollout: str, stage: int, failed: Callable[[str, int], int]) -> None:
    events = []
    for number in range(SESSIONS_IN_AN_ARM):
        for arm in ["treatment", "control"]:
            events += session_events(rollout, stage, arm, number, failed(arm, number))
    assert machine.fetch("/v1/events", batch(f"{rollout}-{stage}", events))["accepted"] == len(events)


def resent_batch() -> Json:
    """It is stored last, and holds one more turn of a session that was already counted."""
    return batch("sent-twice", session_events("fresh-windows", 2, "control", 1, failed=0)[2:3])


def make_history(machine: Machine) -> str:
    """Returns the statement that gives the token `agents` a secret fit to be published."""
    secret = machine.run("token create agents --role agent")["token"]
    machine.run("token create on-call --role operator --expires 36500d --why", "For the weekend")
    machine.run("token create lapsed --role viewer --expires 1s")
    machine.run("token create withdrawn --role editor")
    machine.run("token revoke withdrawn")

    first = machine.run("apply flags.toml --why", "The first plans")["revision"]
    (machine.home / "draft.toml").write_text("[flags.draft]\ndefault = 1\n")
    machine.run("apply draft.toml")
    machine.run(f"revert {first} --why", "That was the wrong file")
    machine.run("flag kill planner --why", "It loops — “again”")
    machine.run("flag kill compact_at_tokens")
    for step in ["start tidy-diffs", "pause tidy-diffs", "start short-replies", "start fresh-windows"]:
        machine.run(f"rollout {step}")

    report(machine, "short-replies", 1, lambda arm, _: 3 if arm == "treatment" else 0)
    wait_until(lambda: machine.run("rollout status short-replies")["state"] == "rolled_back")
    machine.run("rollout promote fresh-windows --force --why", "Staff are content")
    report(machine, "fresh-windows", 2, lambda _, number: int(number % 10 == 3))
    machine.fetch("/v1/events", resent_batch())
    turns = SESSIONS_IN_AN_ARM * TURNS_IN_A_SESSION + 1
    wait_until(lambda: machine.run("rollout status fresh-windows")["arms"]["control"]["turns"] == turns)
    wait_until(lambda: machine.fetch("/v1/rollouts/fresh-windows/looks")["looks"])

    old, new = (hashlib.sha256(text.encode()).hexdigest() for text in [secret, AGENT_TOKEN])
    return f"UPDATE tokens SET hash = '{new}' WHERE hash = '{old}'"


def answers(machine: Machine) -> Json:
    commands = {words: without(machine.run(words), "written") for words in ["export", "log", "token list"]}
    commands["fleet"] = without(machine.run("fleet"), "last_seen_at", *WORDING)
    for rollout in [
        "fresh-windows --by model",
        "fresh-windows --by version",
        "fresh-windows --by agent",
        "short-replies",
        "tidy-diffs",
        "quiet-tools",
    ]:
        words = f"rollout status {rollout}"
        commands[words] = without(machine.run(words), *WORDING, *PASSING)
    for words in [f"explain {flag} {user}" for flag in FLAGS for user in USERS]:
        commands[words] = without(machine.run(words), "why", "note", "warnings")
    for words in [
        f"explain {flag}" for flag in ["token_budget", "compact_at_percent", "carry_over", "temperature"]
    ]:
        commands[words] = without(machine.run(words), "why", "note")

    looks, activity = "/v1/rollouts/short-replies/looks", "/v1/activity?within_s=604800"
    routes = {route: without(machine.fetch(route), "times", "steps", *WORDING) for route in [looks, activity]}
    return {"commands": commands, "routes": routes, "counted_batch": resent_batch()}
