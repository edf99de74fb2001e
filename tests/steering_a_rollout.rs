//! An operator takes the shipped rollout through its life by hand.

use std::time::{Duration, SystemTime};

use serde_json::{Value, json};

use crate::support::{Home, Http, Server, assert_contains, assignment, eventually, turn};

fn steer(server: &Server, words: &str) -> Value {
    let status = server.admin.json(&format!("rollout {words} fresh-windows"));
    json!([status["state"], status["attempt"], status["stage"], status["percent"]])
}

#[test]
fn a_rollout_widens_pauses_rolls_back_and_starts_again() {
    let server = Server::start();
    assert_eq!(steer(&server, "start"), json!(["running", 1, 1, 1.0]));
    assert_contains(&server.admin.fails("rollout promote fresh-windows"), "--force");
    assert_eq!(steer(&server, "promote --force"), json!(["running", 1, 2, 10.0]));
    assert_eq!(steer(&server, "pause"), json!(["paused", 1, 2, 10.0]));
    assert_eq!(steer(&server, "resume"), json!(["running", 1, 2, 10.0]));
    assert_eq!(steer(&server, "rollback --why costly"), json!(["rolled_back", 1, 2, 0.0]));
    assert_eq!(steer(&server, "start"), json!(["running", 2, 1, 1.0]));
    assert_contains(&server.admin.ok("rollout status").stdout, "1% of sessions");
}

#[test]
fn explain_follows_a_session_into_the_rollout_and_out_again() {
    let server = Server::start();
    // In the first attempt, this session is in bucket 55782.
    let explain = || {
        let answer = server.admin.json("explain token_budget --user someone --session u-1");
        json!([answer["value"], answer["reason"], answer["assignment"]["arm"]])
    };
    for words in ["start", "promote --force", "promote --force"] {
        steer(&server, words);
    }
    assert_eq!(explain(), json!([false, "default", "control"]));
    steer(&server, "promote --force");
    assert_eq!(explain(), json!([true, "rollout", "treatment"]));
    steer(&server, "rollback");
    assert_eq!(explain(), json!([false, "default", null]));
}

#[test]
fn status_shows_what_each_arm_has_reported() {
    let server = Server::start();
    steer(&server, "start");
    let turn = |session, arm| turn(session, &[assignment("fresh-windows", 1, arm)]);
    let mut events = [turn("s-1", "treatment"), turn("s-2", "control"), turn("s-2", "control")];
    events[0]["failed"] = true.into();
    let batch = json!({"batch_id": "b-1", "events": events});
    let reply = Http::with(&server.token("fleet", "agent")).report(&server.url, &batch).unwrap();
    assert_eq!(reply.body["accepted"], 3);

    eventually("a check has counted the turns", || {
        (server.admin.json("rollout status fresh-windows")["arms"]["control"]["turns"] == 2).then_some(())
    });
    let shown = server.admin.ok("rollout status fresh-windows").stdout;
    let shown = shown.split_whitespace().collect::<Vec<_>>().join(" ");
    assert_contains(&shown, "treatment 1 1 0 0 0 $0.00 control 1 2 0 0 0 -");
    assert_contains(&shown, "failed_turns 100% 0% +100 pt - 1 pt few units");
}

#[test]
fn status_shows_no_counts_before_a_stages_first_check() {
    let server = Server::checking_every("1h", Home::new());
    let hence = humantime::format_rfc3339(SystemTime::now() + Duration::from_mins(30)).to_string();
    let due = eventually("the check at start-up is over", || {
        let status = server.admin.json("rollout status fresh-windows");
        status["next_check_at"].as_str().map(str::to_owned).filter(|due| *due > hence)
    });
    steer(&server, "start");

    let shown = server.admin.ok("rollout status fresh-windows").stdout;
    assert_contains(
        &shown,
        &format!("Nothing is summed yet for this stage. The next check is due at {due}."),
    );
    assert!(!shown.contains("TURNS"), "{shown}");
}
