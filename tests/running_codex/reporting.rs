//! What is reported of the session files that a stand-in for Codex writes.

use serde_json::{Value, json};

use super::{MOST_LAUNCHES, server_with_rollout, with_codex};
use crate::support::{assert_contains, eventually, shared_data};

/// Writes `$SAMPLE` as its session file, which it keeps open until the bridge has stored some of it.
pub(super) const WRITES_A_SESSION: &str = r#"
mkdir -p "$CODEX_HOME/sessions"
exec 3>>"$CODEX_HOME/sessions/rollout-1.jsonl"
items() { "$TRANSOM" session list --json 3>&- | grep -o '"items":[1-9][0-9]*'; }
before=$(items)
cat "$SAMPLE" >&3
deadline=$(($(date +%s) + 60))
until [ "$(items)" != "$before" ]; do [ "$(date +%s)" -lt $deadline ] || exit 1; done
"#;

#[test]
fn the_recorded_sessions_give_their_known_totals() {
    let Some(folder) = shared_data("codex") else { return };
    let tokens = ["model_calls", "input_tokens", "cached_tokens", "output_tokens"];
    let events = ["turns", "failed_turns", "overflows", "compactions", "window_switches", "retrievals"];
    let samples = [
        ("summary.jsonl", [5, 34_300, 17_150, 250], [3, 1, 1, 1, 0, 0], ("summary", "auto", 1)),
        ("fresh-window.jsonl", [6, 47_000, 23_500, 300], [1, 0, 0, 2, 2, 1], ("fresh_window", "model", 1)),
    ];
    for (sample, expected_tokens, expected_events, (strategy, trigger, compactions)) in samples {
        let server = server_with_rollout();
        let mut home = with_codex(server.home_of("u-1", "agent"), "0.177.3", WRITES_A_SESSION);
        home.set("SAMPLE", folder.join(sample).to_str().unwrap());
        home.ok("codex exec");

        eventually(sample, || (server.counts(events) == expected_events).then_some(()));
        assert_eq!(server.counts(tokens), expected_tokens);
        let metrics = server.get("/metrics");
        assert_contains(
            &metrics,
            &format!(r#""ok",strategy="{strategy}",trigger="{trigger}"}} {compactions}"#),
        );
    }
}

pub(super) fn lines(records: &[Value]) -> String {
    records.iter().map(|record| format!("{record}\n")).collect()
}

pub(super) fn turn(input_tokens: u64, end: Option<&str>) -> Vec<Value> {
    let event = |kind| json!({"type": "event_msg", "payload": {"type": kind, "turn_attribution": {}}});
    let said = json!({"type": "message", "role": "user", "content": format!("task {input_tokens}")});
    let spent = json!({"type": "token_usage_record", "payload": {"usage": {"input_tokens": input_tokens}}});
    let begun = [event("task_started"), json!({"type": "response_item", "payload": said}), spent];
    begun.into_iter().chain(end.map(event)).collect()
}

pub(super) fn event(payload: Value) -> Value {
    let mut record = json!({"type": "event_msg"});
    record["payload"] = payload;
    record
}

pub(super) fn meta() -> Vec<Value> {
    vec![json!({"type": "session_meta", "payload": {"id": "t-1"}})]
}

#[test]
fn a_shell_command_and_a_reviews_wrapper_are_no_turns_but_an_early_error_is() {
    let server = server_with_rollout();
    let mut home = with_codex(server.home_of("u-1", "agent"), "0.177.3", WRITES_A_SESSION);
    let said = |role: &str, kind: &str| {
        let mut message = json!({"type": "message", "role": role, "content": "text"});
        message["internal_chat_message_metadata_passthrough"] = json!({"content_item_kinds": [kind]});
        json!({"type": "response_item", "payload": message})
    };
    let started = || event(json!({"type": "task_started", "turn_attribution": {}}));
    let ended = |error: Value| event(json!({"type": "task_complete", "error": error}));
    let shell = vec![started(), said("user", "shell.user_command"), ended(Value::Null)];
    let entered = event(json!({"type": "item_completed", "item": {"type": "EnteredReviewMode"}}));
    let review = vec![entered, started(), said("assistant", "unknown"), ended(Value::Null)];
    let failed = vec![started(), ended(json!({"message": "no key"}))];
    home.write("new", lines(&[meta(), shell, review, failed, turn(7, Some("task_complete"))].concat()));
    home.set("SAMPLE", home.path("new").to_str().unwrap());

    home.ok("codex");

    eventually("the last turn is reported", || (server.counts(["input_tokens"]) == [7]).then_some(()));
    assert_eq!(server.counts(["turns", "failed_turns"]), [2, 1]);
}

#[test]
fn a_turn_that_is_aborted_or_left_open_is_cancelled_and_a_complete_one_is_not() {
    let server = server_with_rollout();
    let mut home = with_codex(server.home_of("u-1", "agent"), "0.177.3", WRITES_A_SESSION);
    let turns = [turn(1, Some("task_complete")), turn(10, Some("turn_aborted")), turn(100, None)];
    home.write("new", lines(&[meta(), turns.concat()].concat()));
    home.set("SAMPLE", home.path("new").to_str().unwrap());

    home.ok("codex");

    eventually("every turn is reported", || (server.counts(["turns"]) == [3]).then_some(()));
    assert_eq!(server.counts(["cancelled_turns", "failed_turns"]), [2, 0]);
}

#[test]
fn what_was_written_without_the_bridge_is_history_and_a_crash_fails_its_turn() {
    let server = server_with_rollout();
    let script = format!("{WRITES_A_SESSION}\nkill -KILL $$");
    let mut home = with_codex(server.home_of("u-1", "agent"), "0.177.3", &script);
    let before = [meta(), turn(1, Some("task_complete")), turn(10, None)].concat();
    home.write("codex-home/sessions/rollout-1.jsonl", lines(&before) + "{\"half a line\n");
    home.write("new", lines(&[turn(100, Some("turn_aborted")), turn(1_000, None)].concat()));
    home.set("SAMPLE", home.path("new").to_str().unwrap());

    assert_eq!(home.run("codex resume t-1").code, None);

    let names = ["turns", "failed_turns", "input_tokens"];
    eventually("both turns are reported", || (server.counts(names) == [2, 1, 1_100]).then_some(()));
    let session = home.json("session list")["sessions"][0]["id"].as_str().unwrap().to_owned();
    assert_eq!(home.json(&format!("session search {session} task"))["hits"].as_array().unwrap().len(), 4);
}

#[test]
fn a_thread_that_the_picker_resumes_in_the_other_arm_is_excluded() {
    let server = server_with_rollout();
    let script = format!("echo \"$2\"\n{WRITES_A_SESSION}");
    let mut home = with_codex(server.home_of("u-1", "agent"), "0.177.3", &script);
    home.set("SAMPLE", home.path("new").to_str().unwrap());
    home.write("new", lines(&[meta(), turn(1, Some("task_complete"))].concat()));
    let first = home.ok("codex").stdout;
    home.write("new", lines(&turn(1, Some("task_complete"))));
    assert_eq!(home.ok("codex resume t-1").stdout, first);

    let mut in_its_own_arm = 2;
    while home.ok("codex resume").stdout == first {
        in_its_own_arm += 1;
        assert!(in_its_own_arm < MOST_LAUNCHES, "no launch drew the other arm");
    }

    eventually("all are reported", || (server.counts(["turns"]) == [in_its_own_arm + 1]).then_some(()));
    let arm = if first.contains("enabled=true") { "treatment" } else { "control" };
    let counted = || server.admin.json("rollout status fresh-windows")["arms"][arm].clone();
    eventually("its arm has the rest", || (counted()["turns"] == in_its_own_arm).then_some(()));
    assert_eq!(counted()["units"], 1);
    assert_contains(&server.get("/metrics"), r#"turns_total{arm="excluded",outcome="ok""#);
}
