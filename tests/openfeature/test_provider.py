"""The official Python provider against the server that .ci/conformance starts."""

import os
import subprocess

import pytest
import requests
from openfeature import api
from openfeature.contrib.provider.ofrep import OFREPProvider
from openfeature.evaluation_context import EvaluationContext
from openfeature.exception import ErrorCode

URL = os.environ["TRANSOM_URL"]
AUTHORIZATION = {"Authorization": f"Bearer {os.environ['AGENT_TOKEN']}"}
USER = EvaluationContext("u-1")


def client_with(headers):
    api.set_provider_and_wait(OFREPProvider(URL, headers_factory=lambda: headers))
    return api.get_client()


def transom(*words):
    subprocess.run([os.environ["TRANSOM"], *words], check=True)


@pytest.fixture
def client():
    return client_with(AUTHORIZATION)


def test_each_type_of_flag_has_its_value(client):
    for details, value in [
        (client.get_boolean_details("streaming", False, USER), True),
        (client.get_integer_details("max_retries", 0, USER), 3),
        (client.get_float_details("temperature", 0.0, USER), 2.0),
        (client.get_string_details("greeting", "", USER), "hello"),
        (client.get_string_details("summary_prompt", "unset", USER), ""),
    ]:
        assert (details.value, details.reason, details.error_code) == (value, "STATIC", None)
        assert type(details.value) is type(value)


def test_a_rule_matches_beside_attributes_that_it_cannot_test(client):
    context = EvaluationContext("u-1", {"plan": "pro", "team": {"tags": ["a"]}, "boss": None})
    details = client.get_string_details("greeting", "", context)
    assert (details.value, details.variant, details.reason) == ("welcome", "welcome", "TARGETING_MATCH")


def test_a_kill_beats_the_default_in_the_code(client):
    transom("flag", "kill", "streaming")
    details = client.get_boolean_details("streaming", True, USER)
    transom("flag", "revive", "streaming")
    assert (details.value, details.reason, details.flag_metadata["reason"]) == (False, "DISABLED", "killed")


def test_the_metadata_makes_events_that_the_server_takes(client):
    events = []
    for session in (f"s-{number}" for number in range(20)):
        details = client.get_boolean_details("planner", False, EvaluationContext("u-1", {"session": session}))
        metadata = details.flag_metadata
        assert (details.value, details.reason) == (metadata["arm"] == "treatment", "SPLIT")
        events.append(
            {
                "type": "turn",
                "at": "2026-12-25T10:00:00Z",
                "user": metadata["user"],
                "session": session,
                "window": 1,
                "strategy": "summary",
                "assignments": [{field: metadata[field] for field in ("rollout", "attempt", "stage", "arm")}],
            }
        )
    assert {event["assignments"][0]["arm"] for event in events} == {"treatment", "control"}

    batch = {"batch_id": "python", "events": events}
    receipt = requests.post(f"{URL}/v1/events", json=batch, headers=AUTHORIZATION, timeout=30).json()
    assert (receipt["accepted"], receipt["rejected"]) == (20, [])


@pytest.mark.parametrize(
    ("key", "context", "code"),
    [
        ("nonesuch", USER, ErrorCode.FLAG_NOT_FOUND),
        ("max_retries", USER, ErrorCode.TYPE_MISMATCH),
        ("greeting", None, ErrorCode.TARGETING_KEY_MISSING),
        ("greeting", EvaluationContext("u-1", {"session": ["s-1"]}), ErrorCode.INVALID_CONTEXT),
    ],
)
def test_a_failure_keeps_its_code(client, key, context, code):
    details = client.get_string_details(key, "fallback", context)
    assert (details.value, details.error_code) == ("fallback", code)


def test_a_bad_token_gets_no_value():
    details = client_with({"X-API-Key": "guess"}).get_string_details("greeting", "fallback", USER)
    assert (details.value, details.reason) == ("fallback", "ERROR")
