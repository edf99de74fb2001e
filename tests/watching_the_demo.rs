//! A newcomer runs the demo.

use std::fs;
use std::io::{BufRead, BufReader};
use std::process::{Child, Stdio};

use serde_json::Value;

use crate::support::{Home, assert_contains};

/// Its `scratch` folder takes the place of the system's, and its config file must never be read.
fn newcomer() -> Home {
    let mut home = Home::new();
    home.write("config.toml", "this is not TOML");
    let scratch = home.path("scratch");
    fs::create_dir(&scratch).unwrap();
    home.set("TMPDIR", scratch.to_str().unwrap());
    home
}

/// A demo whose first rollout has started, another terminal that points at it, and its later events.
fn begin(home: &Home, words: &str) -> (Child, Home, impl Iterator<Item = Value> + use<>) {
    let mut demo = home.command(words).arg("--json").stdout(Stdio::piped()).spawn().unwrap();
    let lines = BufReader::new(demo.stdout.take().unwrap()).lines();
    let mut events = lines.map(|line| serde_json::from_str::<Value>(&line.unwrap()).unwrap());
    let started = events.next().unwrap();
    events.find(|event| event["action"] == "rollout.start").unwrap();

    let mut terminal = Home::new();
    terminal.set("TRANSOM_URL", started["url"].as_str().unwrap());
    terminal.set("TRANSOM_TOKEN", started["token"].as_str().unwrap());
    (demo, terminal, events)
}

#[track_caller]
fn assert_nothing_is_left(home: &Home) {
    let count = |folder| fs::read_dir(home.path(folder)).unwrap().count();
    assert_eq!((count("."), count("scratch")), (2, 0));
}

#[test]
fn one_rollout_completes_and_two_are_rolled_back_for_repeating_work_and_for_breaking_one_model() {
    let home = newcomer();
    let run = home.ok("demo --exit --json");
    let events: Vec<Value> = run.stdout.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    let last_change = |rollout: &str| events.iter().rfind(|event| event["subject"] == rollout).unwrap();

    assert_eq!(events[0]["traffic"], "simulated");
    assert_eq!(last_change("fresh-windows")["action"], "rollout.complete");
    let report = events.iter().find(|event| event["type"] == "report").unwrap();
    assert_eq!([&report["name"], &report["state"]], ["fresh-windows", "completed"]);
    assert!(report["dollars"]["saved_so_far"]["estimate"].is_number(), "{report}");
    let rollback = last_change("empty-windows");
    assert_eq!(rollback["action"], "rollout.rollback");
    assert_eq!(rollback["detail"]["reason"], "guardrail_breached");
    assert!(rollback["why"].as_str().unwrap().contains("repeated_calls"), "{rollback}");
    let tripped = last_change("marked-guidance");
    assert_eq!(tripped["detail"]["reason"], "tripwire");
    assert_contains(tripped["why"].as_str().unwrap(), "on the model `simulated-c`");
    assert_nothing_is_left(&home);
}

#[cfg(unix)]
#[test]
fn other_commands_can_look_at_it_and_ctrl_c_cleans_up() {
    use rustix::process::{Pid, Signal, kill_process};

    let home = newcomer();
    let (mut demo, terminal, mut events) = begin(&home, "demo");
    events.find(|event| event["action"] == "rollout.advance").unwrap();
    let (status, log) = (terminal.run("rollout status fresh-windows"), terminal.run("log"));
    kill_process(Pid::from_child(&demo), Signal::INT).unwrap();

    assert!(demo.wait().unwrap().success());
    assert_contains(&status.stdout, "fresh-windows is");
    for evidence in ["running at stage 1 -> running at stage 2", "into stage 1", "repeated_calls"] {
        assert_contains(&log.stdout, evidence);
    }
    assert_nothing_is_left(&home);
}

#[test]
fn a_story_that_ends_otherwise_is_a_failure() {
    let home = newcomer();
    let (mut demo, terminal, _events) = begin(&home, "demo --exit");
    terminal.run("rollout rollback fresh-windows");

    assert_eq!(demo.wait().unwrap().code(), Some(1));
    assert_nothing_is_left(&home);
}
