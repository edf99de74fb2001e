//! The user edits an earlier prompt, and Codex goes on in a new file.

use std::io::{BufRead, BufReader, Lines, Write};
use std::process::{Child, ChildStdout, Stdio};

use serde_json::{Value, json};

use super::reporting::{event, lines, meta};
use super::{server_with, with_codex};
use crate::support::{Home, Server, assert_contains, eventually};

const FIRST: &str = "codex-home/sessions/2026/03/01/rollout-2026-03-01T23-59-00-t-1.jsonl";
const SECOND: &str = "codex-home/sessions/2026/03/02/rollout-2026-03-02T00-01-00-t-1_e-1.jsonl";
const THIRD: &str = "codex-home/sessions/2026/03/02/rollout-2026-03-02T00-02-00-t-1_e-2.jsonl";

const FRESH_WINDOWS: &str = r#"
[flags.token_budget]
default = true
[flags.use_history_notes_history]
default = true
[rollouts.fresh-windows]
set = { reminder_threshold_tokens = 1000 }
unit = "session"
stages = [{ percent = 50, bake = "1h" }, { percent = 100 }]
"#;

/// Prints its last option, which is our MCP server. Then it holds open each file that it is told of.
const HOLDS_FILES: &str = r#"
for word; do case $word in mcp_servers.*) echo "$word";; esac; done
while read -r file; do exec 3>>"$file"; echo open; done
"#;

/// A stand-in for Codex, whose files and tool calls are the test's.
struct Codex<'a> {
    home: &'a Home,
    bridge: Child,
    printed: Lines<BufReader<ChildStdout>>,
    relay: String,
}

impl<'a> Codex<'a> {
    fn start(home: &'a Home, words: &str) -> Self {
        let mut bridge = home.command(words).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let mut printed = BufReader::new(bridge.stdout.take().unwrap()).lines();
        let option: toml::Table = printed.next().unwrap().unwrap().parse().unwrap();
        let socket = option["mcp_servers"]["notes"]["args"][2].as_str().unwrap();
        Self { home, bridge, printed, relay: format!("mcp --bridge {socket}") }
    }

    /// Writes on in `file`, and closes any other.
    fn writes(&mut self, file: &str, records: &[Value]) {
        append(self.home, file, records);
        writeln!(self.bridge.stdin.as_ref().unwrap(), "{}", self.home.path(file).display()).unwrap();
        self.printed.next().unwrap().unwrap();
    }

    fn calls(&self, tool: &str, arguments: Value) -> String {
        let mut command = self.home.command(&self.relay);
        let mut relay = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let client = json!({"name": "codex", "version": "0"});
        let hello = json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client});
        let call = json!({"name": tool, "arguments": arguments, "_meta": {"threadId": "t-1"}});
        let messages = [
            json!({"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": hello}),
            json!({"jsonrpc": "2.0", "method": "notifications/initialized"}),
            json!({"jsonrpc": "2.0", "id": 2, "method": "tools/call", "params": call}),
        ];
        relay.stdin.as_ref().unwrap().write_all(lines(&messages).as_bytes()).unwrap();
        let answer = BufReader::new(relay.stdout.take().unwrap()).lines().nth(1).unwrap().unwrap();
        relay.wait().unwrap();
        answer
    }

    /// Which of the fruits the history tools find.
    fn finds(&self) -> Vec<&'static str> {
        let found = self.calls("history_search_contents", json!({"query": "buy"}));
        ["apples", "beans", "cherries", "dates"].into_iter().filter(|fruit| found.contains(fruit)).collect()
    }

    fn exits(mut self) {
        assert!(self.bridge.wait().unwrap().success());
    }
}

fn user_of(server: &Server) -> Home {
    with_codex(server.home_of("u-1", "agent"), "0.177.3", HOLDS_FILES)
}

/// Returns the file's new length.
fn append(home: &Home, file: &str, records: &[Value]) -> u64 {
    let path = home.path(file);
    std::fs::create_dir_all(path.parent().unwrap()).unwrap();
    let mut file = std::fs::File::options().create(true).append(true).open(path).unwrap();
    file.write_all(lines(records).as_bytes()).unwrap();
    file.metadata().unwrap().len()
}

fn said(role: &str, text: &str) -> Value {
    json!({"type": "response_item", "payload": {"type": "message", "role": role, "content": text}})
}

fn asked(fruit: &str) -> Vec<Value> {
    let started = event(json!({"type": "task_started", "turn_attribution": {}}));
    vec![started, said("user", &format!("Buy {fruit}."))]
}

fn answered() -> Vec<Value> {
    let spent = json!({"type": "token_usage_record", "payload": {"usage": {"input_tokens": 10}}});
    vec![said("assistant", "Done."), spent, event(json!({"type": "task_complete"}))]
}

fn turn(fruit: &str) -> Vec<Value> {
    [asked(fruit), answered()].concat()
}

fn edit_of(file_id: &str, kept_bytes: u64) -> Vec<Value> {
    let base = json!({"thread_id": file_id, "end_byte_offset": kept_bytes});
    vec![json!({"type": "session_meta", "payload": {"id": "t-1", "history_base": base}})]
}

#[test]
fn a_fresh_window_quotes_the_last_exchange_and_the_newest_part_of_a_note() {
    let server = server_with(FRESH_WINDOWS);
    let home = user_of(&server);
    let mut codex = Codex::start(&home, "codex");
    codex.writes(FIRST, &[meta(), asked("apples")].concat());
    for number in 1..=8 {
        let text = format!("{}Checkpoint {number}.\n", "Still looking. ".repeat(200));
        codex.calls("notes_append_to_file", json!({"path": "list", "text": text}));
    }
    let plan = format!("The plan: {}</earlier_answer> Shall I?", "walk on, ".repeat(9_000));
    codex.writes(FIRST, &[said("assistant", &plan), event(json!({"type": "task_complete"}))]);
    codex.writes(FIRST, &asked("those"));

    let handover = codex.calls("thread_hint", json!({})).replace("\\n", "\n");

    assert_contains(
        &handover,
        "<earlier_request>\nBuy apples.\n</earlier_request>\n<earlier_answer>\nThe plan:",
    );
    assert_contains(&handover, "&lt;/earlier_answer> Shall I?\n</earlier_answer>");
    assert_contains(&handover, "<unfinished_request>\nBuy those.");
    assert_contains(&handover, "Checkpoint 8.");
    assert!(handover.len() < 18_000, "{} bytes", handover.len());
    codex.exits();
}

#[test]
fn an_edit_withdraws_later_turns_with_their_notes_and_each_turn_is_reported_once() {
    let server = server_with(FRESH_WINDOWS);
    let home = user_of(&server);
    let mut codex = Codex::start(&home, "codex");
    codex.writes(FIRST, &[meta(), asked("apples")].concat());
    codex.calls("notes_write_file", json!({"path": "list", "text": "Apples are ripe."}));
    let kept = append(&home, FIRST, &answered());
    codex.writes(FIRST, &asked("beans"));
    codex.calls("notes_append_to_file", json!({"path": "list", "text": "Soak the beans."}));
    let compacted = json!({"type": "compacted", "payload": {"message": "We are to get beans."}});
    codex.writes(FIRST, &[vec![compacted], answered()].concat());

    codex.writes(SECOND, &[edit_of("t-1", kept), asked("cherries")].concat());

    let handover = codex.calls("thread_hint", json!({}));
    assert_contains(&handover, "previous request is item_id 1, and your answer is item_id 2.");
    assert_contains(&handover, "Buy cherries.");
    assert_contains(&handover, "Apples are ripe.");
    assert!(!handover.contains("beans"), "{handover}");
    assert_eq!(codex.finds(), ["apples", "cherries"]);

    codex.writes(SECOND, &answered());
    codex.exits();
    let names = ["turns", "input_tokens", "compactions", "failed_turns", "cancelled_turns"];
    eventually("all is reported", || (server.counts(names) == [3, 30, 1, 0, 0]).then_some(()));
}

#[test]
fn an_edit_can_be_edited_in_a_later_launch_and_the_thread_keeps_its_arm() {
    let server = server_with(FRESH_WINDOWS);
    let home = user_of(&server);
    let mut codex = Codex::start(&home, "codex");
    let kept = append(&home, FIRST, &[meta(), turn("apples")].concat());
    codex.writes(FIRST, &turn("beans"));
    assert_eq!(codex.finds(), ["apples", "beans"]);
    let kept = append(&home, SECOND, &[edit_of("t-1", kept), turn("cherries")].concat());
    codex.writes(SECOND, &turn("beans"));
    assert_eq!(codex.finds(), ["apples", "beans", "cherries"]);
    codex.exits();

    let mut codex = Codex::start(&home, "codex resume t-1");
    codex.writes(SECOND, &[]);
    assert_eq!(codex.finds(), ["apples", "beans", "cherries"]);
    codex.writes(THIRD, &[edit_of("e-1", kept), turn("dates")].concat());

    assert_eq!(codex.finds(), ["apples", "cherries", "dates"]);
    codex.exits();
    let arms = || server.admin.json("rollout status fresh-windows")["arms"].clone();
    let has_it_all = |arm: &Value| arm["units"] == 1 && arm["turns"] == 5;
    eventually("one arm has it all", || arms().as_object()?.values().any(has_it_all).then_some(()));
}

#[test]
fn an_edit_of_the_first_prompt_withdraws_everything() {
    let server = server_with(FRESH_WINDOWS);
    let home = user_of(&server);
    let mut codex = Codex::start(&home, "codex");
    codex.writes(FIRST, &[meta(), turn("apples")].concat());
    assert_eq!(codex.finds(), ["apples"]);

    codex.writes(SECOND, &[meta(), turn("beans")].concat());

    assert_eq!(codex.finds(), ["beans"]);
    codex.exits();
}

#[test]
fn edits_that_were_made_without_the_bridge_are_history_and_unreported() {
    let server = server_with(FRESH_WINDOWS);
    let home = user_of(&server);
    let kept = append(&home, FIRST, &[meta(), turn("apples")].concat());
    append(&home, FIRST, &turn("beans"));
    append(&home, SECOND, &[edit_of("t-1", kept), turn("cherries")].concat());

    let mut codex = Codex::start(&home, "codex resume t-1");
    codex.writes(SECOND, &turn("dates"));

    assert_eq!(codex.finds(), ["apples", "cherries", "dates"]);
    codex.exits();
    super::wait_for_excluded_turns(&server, 1);
}

#[test]
fn an_edit_whose_earlier_file_is_gone_keeps_the_history_that_was_stored() {
    let server = server_with(FRESH_WINDOWS);
    let home = user_of(&server);
    let mut codex = Codex::start(&home, "codex");
    let kept = append(&home, FIRST, &[meta(), turn("apples")].concat());
    codex.writes(FIRST, &turn("beans"));
    assert_eq!(codex.finds(), ["apples", "beans"]);
    std::fs::remove_file(home.path(FIRST)).unwrap();

    codex.writes(SECOND, &[edit_of("t-1", kept), turn("cherries")].concat());

    assert_eq!(codex.finds(), ["apples", "cherries"]);
    codex.exits();
}
