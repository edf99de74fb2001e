"""The official MCP client, against `transom mcp`."""

import asyncio
import json
import os
import subprocess
from pathlib import Path

import pytest
from mcp import Client, MCPError, StdioServerParameters

TRANSOM = os.environ["TRANSOM"]
TRANSCRIPT = Path(__file__).parent.parent / "transcripts" / "chat.json"


def transom(home, *words):
    run = subprocess.run(
        [TRANSOM, *words, "--json"], env={"TRANSOM_HOME": home}, capture_output=True, check=True
    )
    return json.loads(run.stdout)


def connect(home, *options):
    return Client(
        StdioServerParameters(command=TRANSOM, args=["mcp", *options], env={"TRANSOM_HOME": str(home)})
    )


async def call(client, tool, meta=None, **arguments):
    result = await client.call_tool(tool, arguments, meta=meta)
    return result.content[0].text


def test_it_lists_the_tools_writes_a_note_and_searches_an_imported_transcript(tmp_path):
    session = transom(tmp_path, "session", "import", TRANSCRIPT)["sessions"][0]["id"]
    best = transom(tmp_path, "session", "search", session, "refund")["hits"][0]["item"]

    async def story():
        async with connect(tmp_path, "--session", session) as client:
            tools = (await client.list_tools()).tools
            writers = {tool.name for tool in tools if not tool.annotations.read_only_hint}
            assert (len(tools), writers) == (9, {"notes_write_file", "notes_append_to_file"})
            assert [tool.name for tool in tools if tool.annotations.destructive_hint] == ["notes_write_file"]
            assert "no history" not in await call(client, "history_search_contents", query="zebra")
            await call(client, "notes_write_file", path="plan.md", text="rename the port")
            found = await call(client, "history_search_contents", query="refund")
            assert found.startswith(f'<history_item item_id="{best}"')
        async with connect(tmp_path, "--session", session) as client:
            assert "rename the port" in await call(client, "notes_read_file", path="plan.md")

    asyncio.run(story())


def test_two_servers_that_append_at_once_lose_no_line(tmp_path):
    async def append(name):
        async with connect(tmp_path, "--session", "shared") as client:
            lines = [f"{name}-{number}\n" for number in range(20)]
            await asyncio.gather(
                *(call(client, "notes_append_to_file", path="log", text=line) for line in lines)
            )

    async def story():
        await asyncio.gather(append("one"), append("other"))
        async with connect(tmp_path, "--session", "shared") as client:
            note = await call(client, "notes_read_file", path="log")
        assert (note.count("one-"), note.count("other-")) == (20, 20)

    asyncio.run(story())


def test_without_a_session_no_thread_reads_anothers_notes(tmp_path):
    async def story():
        async with connect(tmp_path) as client:
            await call(client, "notes_write_file", {"threadId": "t-1"}, path="mine", text="secret")
            assert "secret" in await call(client, "notes_read_file", {"threadId": "t-1"}, path="mine")
            assert "secret" not in await call(client, "notes_read_file", {"threadId": "t-2"}, path="mine")
            assert "secret" not in await call(client, "notes_read_file", path="mine", session="mcp-t-1")

    asyncio.run(story())


def test_bad_arguments_are_for_the_model_and_an_unknown_tool_is_for_the_client(tmp_path):
    async def story():
        async with connect(tmp_path) as client:
            result = await client.call_tool("history_read_item", {"item_id": "first"})
            assert result.is_error and "whole number" in result.content[0].text
            with pytest.raises(MCPError, match="no tool `new_context`"):
                await client.call_tool("new_context", {})

    asyncio.run(story())


def test_a_mistyped_session_is_refused_or_says_that_it_has_no_history(tmp_path):
    with pytest.raises(subprocess.CalledProcessError) as refusal:
        transom(tmp_path, "mcp", "--session", "imported-typo")
    assert b"no session imported-typo" in refusal.value.stderr
    assert transom(tmp_path, "session", "list")["sessions"] == []

    async def story():
        async with connect(tmp_path, "--session", "typo") as client:
            assert "has no history" in await call(client, "history_search_contents", query="refund")

    asyncio.run(story())
