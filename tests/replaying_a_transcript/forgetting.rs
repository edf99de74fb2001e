//! What each strategy forgets, what it costs to look that up, and what a real model's summaries change.

use std::net::TcpListener;
use std::sync::atomic::{AtomicBool, Ordering};

use serde_json::{Value, json};

use super::{assert_played_in_full, count, home_with, said};
use crate::support::{APIS, Answer, Home, MockModel, assert_contains, filler};

const WINDOW: usize = 8_000;
const REPLAY: &str = "replay run.json --context-window 8000";

/// The model names `free_buffers`, reads for longer than a window lasts, and ends with these words.
fn task_ending_with(last_words: [&str; 2]) -> Home {
    let mut messages = vec![said("user", "Find the leak.")];
    let mut step = |words: &str, output: String| {
        messages.push(said("assistant", &format!("{words}\n```bash\nmake\n```")));
        messages.push(said("user", &format!("<returncode>0</returncode>\n{output}")));
    };
    step("I suspect free_buffers.", filler(0, 500));
    (1..17).for_each(|page| step("Reading on.", filler(page, 500)));
    step(last_words[0], "Built.".to_owned());
    messages.push(said("assistant", last_words[1]));
    home_with(&messages)
}

fn task() -> Home {
    task_ending_with(["I will mend free_buffers.", "I mended free_buffers."])
}

fn forgetting(figures: &Value) -> Value {
    json!(["needed_later", "still_in_window", "found_by_search", "searches"].map(|name| &figures[name]))
}

fn strategy<'a>(report: &'a Value, name: &str) -> &'a Value {
    report["strategies"].as_array().unwrap().iter().find(|figures| figures["strategy"] == name).unwrap()
}

#[test]
fn a_lost_name_is_looked_up_once_and_what_filler_keeps_is_unknown() {
    let home = task();
    let report = home.json(REPLAY);
    assert_played_in_full(&report);
    assert_eq!(forgetting(strategy(&report, "summary")), json!([1, null, null, 0]));
    assert_eq!(forgetting(strategy(&report, "provider")), json!([1, null, null, 0]));
    assert_eq!(forgetting(strategy(&report, "incremental")), json!([1, null, 1, 1]));
    assert_eq!(forgetting(strategy(&report, "fresh_window")), json!([1, 0, 1, 1]));

    let shown = home.ok(REPLAY).stdout;
    for words in ["unknown, at least 0", "has no search tool", "1 of the other 1", "█"] {
        assert_contains(&shown, words);
    }
    assert!(shown.lines().all(|line| line.chars().count() <= 80), "{shown}");
}

#[test]
fn fresh_windows_pay_for_their_notes_and_searches() {
    let fresh = |home: Home| strategy(&home.json(REPLAY), "fresh_window").clone();
    let needing = fresh(task());
    // A name that was never used before is not one that was lost.
    let inventing = fresh(task_ending_with(["I will mend drop_buffers.", "I mended drop_buffers."]));
    assert_eq!(forgetting(&inventing), json!([0, 0, 0, 0]));
    assert!(count(&needing, "input_tokens") > count(&inventing, "input_tokens") + 1_000);

    let notes = count(&needing, "notes_written");
    assert!(notes > 0 && notes >= count(&needing, "compactions"), "{needing}");
    let unhurried = task().json("replay run.json --context-window 100000 --strategy fresh_window");
    let recorded_output = count(&unhurried["strategies"][0], "output_tokens");
    assert!(count(&inventing, "output_tokens") >= recorded_output + notes * 250, "{inventing}");
}

#[test]
fn a_turn_that_was_cut_short_is_not_taken_for_a_reminder() {
    let home = home_with(&[
        said("user", "Build it."),
        said("assistant", "```bash\nmake\n```"),
        said("user", "<returncode>0</returncode>"),
        said("user", "Stop."),
        said("assistant", "Stopped."),
    ]);
    let report = home.json(REPLAY);
    assert_eq!(count(&report["recorded"], "turns"), 2);
    assert_eq!(count(strategy(&report, "fresh_window"), "notes_written"), 0);
}

#[test]
fn the_context_is_drawn_once_however_often_a_conversation_is_repeated() {
    let report = task().json(&format!("{REPLAY} --strategy summary --repeat 3"));
    let sizes: Vec<u64> = serde_json::from_value(report["strategies"][0]["context_tokens"].clone()).unwrap();
    assert_eq!(sizes.len() as u64, count(&report["recorded"], "replies"));
    assert_eq!(sizes.windows(2).filter(|pair| pair[1] < pair[0]).count(), 1, "{sizes:?}");
}

#[test]
fn a_real_model_is_asked_only_for_summaries_and_what_they_keep_is_known() {
    for api in APIS {
        let model = MockModel::start(WINDOW * 2, |_| Answer::Say("The suspect is free_buffers.".into()));
        let report = task().json(&format!("replay run.json {}", model.options_for(api, WINDOW)));
        assert_played_in_full(&report);
        assert_eq!(forgetting(strategy(&report, "summary")), json!([1, 1, null, 0]), "{api}");
        assert_eq!(forgetting(strategy(&report, "incremental")), json!([1, 1, 0, 0]), "{api}");
        assert_eq!(forgetting(strategy(&report, "provider")), json!([1, null, null, 0]), "{api}");

        let calls = ["summary", "incremental"].map(|name| count(strategy(&report, name), "summary_calls"));
        assert_eq!(model.asked().len() as u64, calls.iter().sum::<u64>(), "{api}");
    }
}

#[test]
fn every_api_accepts_what_other_agents_recorded() {
    let home = Home::new();
    home.write("logs/chat.json", include_str!("../transcripts/chat.json"));
    home.write("logs/claude.jsonl", include_str!("../transcripts/claude-code.jsonl"));
    home.write("logs/codex.jsonl", include_str!("../transcripts/codex.jsonl"));
    home.write("logs/claw.jsonl", include_str!("../transcripts/openclaw.jsonl"));
    for api in APIS {
        let model = MockModel::start(WINDOW * 2, |_| Answer::Say("Lorem ipsum ".repeat(55)));
        let options = model.options_for(api, 4_000);
        let report = home.json(&format!("replay {} --join --strategy summary {options}", "logs ".repeat(10)));
        assert_played_in_full(&report);
        assert!(!model.asked().is_empty(), "{api}");
    }
}

#[test]
fn a_real_summary_that_drops_a_name_has_lost_it_and_is_counted_as_filler_is() {
    let model = MockModel::start(WINDOW * 2, |_| {
        Answer::Say("There is a leak. I ran make in bash, and am reading on.".into())
    });
    let options = model.options_for("chat", WINDOW);
    let real = task().json(&format!("replay run.json --strategy summary {options}"));
    let pretend = task().json(&format!("{REPLAY} --strategy summary"));
    assert_eq!(forgetting(&real["strategies"][0]), json!([1, 0, null, 0]));
    // The largest prompt is the request for the summary.
    assert_eq!(real["strategies"][0]["peak_tokens"], pretend["strategies"][0]["peak_tokens"]);
}

#[test]
fn a_server_that_can_compact_is_asked_for_blocks_which_cannot_be_read() {
    let model = MockModel::start(WINDOW * 2, |_| Answer::Say("The suspect is free_buffers.".into()));
    let options = model.options_for("responses", WINDOW);
    let report = task().json(&format!("replay run.json --strategy provider --provider-compaction {options}"));
    assert_eq!(model.asked().iter().map(|asked| asked.is_for_block).collect::<Vec<_>>(), [true]);
    assert_eq!(forgetting(&report["strategies"][0]), json!([1, null, null, 0]));
}

#[test]
fn a_model_that_stops_answering_leaves_fallbacks_and_warnings() {
    let has_answered = AtomicBool::new(false);
    let model = MockModel::start(WINDOW * 2, move |_| match has_answered.swap(true, Ordering::Relaxed) {
        false => Answer::Say("There is a leak. I ran make in bash, and am reading on.".into()),
        true => Answer::RefuseKey,
    });
    let options = model.options_for("chat", WINDOW);
    let report = task().json(&format!("replay run.json --strategy summary --repeat 2 {options}"));
    assert_eq!(["compactions", "fallbacks"].map(|name| count(&report["strategies"][0], name)), [2, 1]);
    assert_contains(&report["warnings"].to_string(), "Incorrect key");
}

#[test]
fn a_model_that_never_answers_fails_the_replay() {
    let home = task();
    let model = MockModel::start(WINDOW, |_| Answer::RefuseKey);
    let wrong_path = model.options().replace("/v1", "/v2");
    assert_contains(&home.fails(&format!("replay run.json {wrong_path}")), "check --api, --base-url");

    let closed = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap();
    let error = home.fails(&format!("{REPLAY} --api chat --model m --base-url http://{closed}/v1"));
    assert_contains(&error, &format!("no answer from http://{closed}"));
}

#[test]
fn the_options_of_a_model_come_together() {
    let home = task();
    for options in
        ["--flags flags.toml", "--api chat", "--provider-compaction", "--base-url http://127.0.0.1:1/v1"]
    {
        assert_eq!(home.run(&format!("{REPLAY} {options}")).code, Some(2), "{options}");
    }
}
