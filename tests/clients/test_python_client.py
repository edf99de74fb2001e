"""The installed Python client, on a real sidecar. `.ci/clients` runs this."""

import asyncio
import os
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from types import SimpleNamespace

import pytest
from transom_sidecar import AsyncSidecar, Sidecar, TransomError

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


@pytest.mark.parametrize(("error", "failed"), [(ValueError, True), (KeyboardInterrupt, False)])
def test_an_exception_in_the_loop_ends_the_turn_and_the_session_can_be_resumed(error, failed):
    events = []
    with Sidecar(on_event=events.append) as sidecar:
        with pytest.raises(error), sidecar.open(**AGENT) as session:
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


HOST = f"""
import os, signal, sys
from transom_sidecar import Sidecar, TransomError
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
