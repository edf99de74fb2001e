//! What a resumed thread keeps of its earlier launches.

use serde_json::json;

use super::reporting::{WRITES_A_SESSION, event, lines, meta, turn};
use super::{server_with_rollout, wait_for_excluded_turns, with_codex};
use crate::support::{assert_contains, eventually};

#[test]
fn a_reset_that_opens_a_launch_knows_the_overflow_and_the_size_before_it() {
    let server = server_with_rollout();
    let mut home = with_codex(server.home_of("u-1", "agent"), "0.177.3", WRITES_A_SESSION);
    home.set("SAMPLE", home.path("new").to_str().unwrap());
    let size = event(json!({"type": "token_count", "info": {"last_token_usage": {"total_tokens": 31_234}}}));
    let error = json!({"codex_error_info": "context_window_exceeded"});
    let overflow = event(json!({"type": "task_complete", "error": error}));
    home.write("new", lines(&[meta(), turn(1, None), vec![size, overflow]].concat()));
    home.ok("codex");

    let mut next = turn(1, Some("task_complete"));
    next.insert(1, json!({"type": "compacted", "payload": {"message": "So far."}}));
    home.write("new", lines(&next));
    home.ok("codex resume t-1");

    eventually("it is reported", || (server.counts(["turns", "compactions"]) == [2, 1]).then_some(()));
    assert_contains(&server.get("/metrics"), r#"trigger="overflow"} 1"#);
    assert_eq!(server.counts(["tokens_before"]), [31_234]);
}

#[test]
fn a_thread_whose_session_is_gone_is_excluded_at_every_resume() {
    let server = server_with_rollout();
    let mut home = with_codex(server.home_of("u-1", "agent"), "0.177.3", WRITES_A_SESSION);
    let one_turn = turn(1, Some("task_complete"));
    home.write("codex-home/sessions/rollout-1.jsonl", lines(&[meta(), one_turn.clone()].concat()));
    home.write("new", lines(&one_turn));
    home.set("SAMPLE", home.path("new").to_str().unwrap());

    home.ok("codex resume t-1");
    home.ok("codex resume t-1");

    wait_for_excluded_turns(&server, 2);
}
