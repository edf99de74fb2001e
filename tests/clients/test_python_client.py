"""The installed Python client, on a real sidecar. `.ci/clients` runs this."""

import asyncio
import io
import json
import os
import signal
import sqlite3
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from pathlib import Path
from types import SimpleNamespace
from urllib.error import HTTPError

import pytest
from openai.types.chat import ChatCompletionMessage
from transom_sidecar import AsyncSidecar, Evaluation, Sidecar, TransomError

AGENT = {"api": "chat", "model": "mock", "context_window": 8000}
BUSY = SimpleNamespace(status_code=429, headers={"retry-after": "100"}, content=b"Busy")
# Runs the sidecar with a copy of its output in a file, for hosts that do not live to hear it.
TAPPED = ["bash", "-c", 'exec 3>&1; transom "$@" | (trap "" INT; exec tee -p "$TRANSOM_HOME/heard" >&3)', "-"]


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    monkeypatch.setenv("TRANSOM_HOME", str(tmp_path))
    return tmp_path


def saying(text):
    return {"choices": [{"message": {"role": "assistant", "content": text}, "finish_reason": "stop"}]}


def failures(events):
    return [event["failed"] for event in events if event["type"] == "turn_ended"]


def test_threads_share_a_sidecar_and_each_gets_its_own_answers():
    def converse(number):
        with sidecar.open(**AGENT, project_files=[Path("none.md")]) as session:
            session.begin_turn(f"I am {number}")
            request = session.next_request()
            reply = session.record_reply(request, saying(request.body["messages"][-1]["content"]))
            session.record_outcome(True)
            assert session.next_request() is None
            return reply.text

    with Sidecar() as sidecar, ThreadPoolExecutor(16) as pool:
        assert list(pool.map(converse, range(48))) == [f"I am {number}" for number in range(48)]


def test_a_cancelled_task_cancels_its_turn_and_holds_up_no_other():
    events = []

    async def wait_to_retry(sidecar, waiting):
        async with await sidecar.open(**AGENT) as session:
            await session.begin_turn("Hello")
            await session.record_reply(await session.next_request(), BUSY)
            waiting.set()
            await session.next_request()

    async def main():
        async with AsyncSidecar(on_event=events.append) as sidecar:
            waiting = asyncio.Event()
            slow = asyncio.create_task(wait_to_retry(sidecar, waiting))
            await waiting.wait()
            assert (await (await sidecar.open(**AGENT)).window_use()).window == 1
            slow.cancel()
            with pytest.raises(asyncio.CancelledError):
                await slow

    asyncio.run(main())
    assert "again in 100.0 s" in events[0]["message"]
    assert failures(events) == [False]


@pytest.mark.parametrize(
    ("error", "failed"),
    [(ValueError(), True), (KeyboardInterrupt(), False), (SystemExit(1), True), (SystemExit(0), False)],
)
def test_an_exception_in_the_loop_ends_the_turn_and_the_session_can_be_resumed(error, failed):
    events = []
    with Sidecar(on_event=events.append) as sidecar:
        with pytest.raises(type(error)), sidecar.open(**AGENT) as session:
            session.begin_turn("Half an emoji: \ud83d")
            raise error
        assert failures(events) == [failed]

        resumed = sidecar.open(**AGENT, session=session.id)
        session.close()
        resumed.begin_turn("Go on")
        assert resumed.next_request().body["messages"][0]["content"] == "Half an emoji: \ufffd"


def test_a_callback_that_raises_or_calls_back_is_logged_and_stops_nothing(caplog):
    with Sidecar(on_event=lambda _: session.window_use()) as sidecar:
        session = sidecar.open(**AGENT)
        session.begin_turn("Hello")
        assert session.record_reply(session.next_request(), saying("Hi")).text == "Hi"
    assert "`on_event` cannot call the sidecar" in caplog.text


def test_a_refusal_has_its_kind_and_the_session_goes_on():
    with Sidecar() as sidecar, sidecar.open(**AGENT) as session:
        for task, kind in [("x" * (65 << 20), "limit"), ("word " * 20_000, "context_full")]:
            with pytest.raises(TransomError) as refused:
                session.begin_turn(task)
            assert refused.value.kind == kind
        session.begin_turn("Hello")
        session.record_reply(session.next_request(), saying("Hi"))
        session.request_compaction()
        assert session.next_request().purpose == "summary"


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("./no-such-transom", "cannot start `./no-such-transom`"),
        (["sh", "-c", "read call; kill -9 $$"], "was killed by signal 9"),
        (["sh", "-c", "echo Welcome; exec cat"], "not its protocol"),
        (["transom", "--url", "nonsense"], "exited with code 1"),
    ],
)
def test_a_sidecar_that_is_missing_or_dies_fails_the_call(command, message):
    with pytest.raises(TransomError, match=message) as failure, Sidecar(command=command) as sidecar:
        sidecar.open(**AGENT)
    assert failure.value.kind == "sidecar"


def test_urllibs_errors_and_bytes_are_read_and_an_unawaited_answer_is_named():
    events = []
    with Sidecar(on_event=events.append) as sidecar, sidecar.open(**AGENT) as session:
        session.begin_turn("Hello")
        busy = HTTPError("http://127.0.0.1/", 429, "", {"retry-after-ms": "100"}, io.BytesIO(b"Slow down"))
        session.record_reply(session.next_request(), busy)
        assert "again in 0.1 s" in events[0]["message"]
        assert "Slow down" in events[0]["message"]

        request = session.next_request()
        with closing(asyncio.sleep(0)) as unawaited, pytest.raises(TypeError, match="await the model"):
            session.record_reply(request, unawaited)
        assert session.record_reply(request, json.dumps(saying("Hi")).encode()).text == "Hi"


@contextmanager
def a_store_error(home):
    with closing(sqlite3.connect(home / "sessions.db")) as store:
        store.execute("CREATE TRIGGER no_room BEFORE INSERT ON records BEGIN SELECT RAISE(FAIL, 'full'); END")
        with pytest.raises(TransomError) as failure:
            yield
        store.execute("DROP TRIGGER no_room")
    assert failure.value.kind == "store"


def test_a_reply_that_was_not_stored_is_asked_for_again_and_a_failed_close_is_told(home):
    with Sidecar() as sidecar:
        session = sidecar.open(**AGENT)
        session.begin_turn("Hello")
        request = session.next_request()
        with a_store_error(home):
            session.record_reply(request, saying("Lost"))

        again = session.next_request()
        assert again.body == request.body
        assert session.record_reply(again, saying("Hi")).text == "Hi"

        session.begin_turn("More")
        with a_store_error(home):
            session.close(failed=True)


def test_an_async_callback_is_run_to_its_end_or_refused():
    events = []

    async def note(event):
        await asyncio.sleep(0)
        events.append(event)

    async def main():
        async with AsyncSidecar(on_event=note) as sidecar:
            session = await sidecar.open(**AGENT)
            await session.begin_turn("Hello")
            await session.fail_turn()
            await session.begin_turn("Again")

    asyncio.run(main())
    assert failures(events) == [True, False]
    with pytest.raises(TypeError, match="AsyncSidecar"):
        Sidecar(on_event=note)


def test_a_sidecar_ends_once_it_and_its_sessions_are_dropped():
    events = []
    before = set(threading.enumerate())
    session = Sidecar(on_event=events.append).open(**AGENT)
    threads = set(threading.enumerate()) - before
    session.begin_turn("Hello")
    session.fail_turn()

    del session

    for thread in threads:
        thread.join(30)
    assert [thread.is_alive() for thread in threads] == [False, False]
    assert failures(events) == [True]


HOST = f"""
import os, signal, sys
from transom_sidecar import Sidecar, TransomError
# A shell starts a background job with this signal ignored.
signal.signal(signal.SIGINT, signal.default_int_handler)
session = Sidecar(command={TAPPED}).open(**{AGENT})
session.begin_turn("Hello")
if os.fork() == 0:
    os.setsid()
    try:
        session.window_use()
    except TransomError as error:
        print(error, flush=True)
    os.close(2)
    sys.stdin.read()
    os._exit(0)
sys.stdin.read()
"""


@pytest.mark.parametrize("ctrl_c", [False, True])
def test_a_host_that_dies_leaves_no_sidecar_even_if_its_forked_child_lives_on(home, ctrl_c):
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    with subprocess.Popen([sys.executable, "-c", HOST], **pipes, text=True, start_new_session=True) as host:
        assert "forked from" in host.stdout.readline()
        if ctrl_c:
            os.killpg(host.pid, signal.SIGINT)
        else:
            host.kill()
        # The sidecar holds this pipe for as long as it runs.
        host.stderr.read()
    assert ('"failed":false' if ctrl_c else '"failed":true') in (home / "heard").read_text()


def test_a_parked_turn_is_taken_up_by_another_sidecar():
    agent = {**AGENT, "session": "s", "tools": [{"name": "look", "description": "Looks.", "parameters": {}}]}
    call = {"id": "c", "type": "function", "function": {"name": "look", "arguments": "{}"}}
    calling = {"choices": [{"message": {"role": "assistant", "tool_calls": [call]}}]}
    with Sidecar() as sidecar, sidecar.open(**agent) as session:
        session.begin_turn("What is there?")
        calls = session.record_reply(session.next_request(), calling).calls
        session.park()

    with Sidecar() as sidecar, sidecar.open(**agent) as session:
        assert session.open_calls() == calls
        session.record_output(calls[0], "A wall.")
        assert session.next_request().body["messages"][-1]["content"] == "A wall."


def test_a_flag_is_evaluated_with_its_reason_and_an_unknown_one_is_none():
    async def ask_for_fresh_windows():
        async with AsyncSidecar() as sidecar:
            return await sidecar.evaluate_flag("token_budget", user="ann", flags={"token_budget": True})

    with Sidecar() as sidecar:
        evaluation = sidecar.evaluate_flag("token_budget", session="s", attributes={"plan": "pro"})
        assert evaluation == Evaluation(value=False, reason="default")
        assert sidecar.evaluate_flag("unheard_of") is None
    assert asyncio.run(ask_for_fresh_windows()) == Evaluation(value=True, reason="user_override")


def test_a_history_with_an_official_clients_message_begins_a_session_that_only_its_owner_resumes():
    answer = ChatCompletionMessage(role="assistant", content="8417.")
    history = [{"role": "user", "content": "Which port?"}, answer]

    async def resume(**whose):
        async with AsyncSidecar() as sidecar:
            try:
                return (await sidecar.open(**AGENT, resume=True, **whose)).created
            except TransomError as error:
                return error.kind

    with Sidecar() as sidecar, sidecar.open(**AGENT, session="s", user="one", history=history) as session:
        session.begin_turn("Again?")
        sent = [message["content"] for message in session.next_request().body["messages"]]
        assert (session.created, sent) == (True, ["Which port?", "8417.", "Again?"])
    assert asyncio.run(resume(session="s", user="one")) is False
    assert asyncio.run(resume(session="s", user="two")) == "forbidden"
    assert asyncio.run(resume(session="elsewhere")) == "not_found"


def test_a_strict_tool_keeps_its_key_order_and_a_file_reaches_the_model():
    schema = {"type": "object", "properties": {"reason": {}, "amount": {}}}
    tool = {"name": "refund", "description": "Refunds.", "parameters": schema, "strict": True}
    pdf = "data:application/pdf;base64,JVBERi0="

    with Sidecar() as sidecar, sidecar.open(**AGENT, tools=[tool]) as session:
        session.begin_turn([{"text": "Read it."}, {"file": {"url": pdf, "name": "terms.pdf"}}])
        body = session.next_request().body

    sent = body["tools"][0]["function"]
    assert (sent["strict"], list(sent["parameters"]["properties"])) == (True, ["reason", "amount"])
    assert body["messages"][0]["content"][1]["file"] == {"filename": "terms.pdf", "file_data": pdf}
