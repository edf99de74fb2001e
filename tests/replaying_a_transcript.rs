//! Someone plays a recorded transcript, to compare strategies or to give a rollout traffic.

mod forgetting;
mod real;

use serde_json::{Value, json};

use crate::support::{Home, Server, assert_contains, eventually};

const REPLAY: &str = "replay run.json --context-window 4000";

fn said(role: &str, content: &str) -> Value {
    json!({"role": role, "content": content})
}

/// A task of twelve commands, whose output comes back as the user's and fills 4,000 tokens twice.
fn long_task() -> Vec<Value> {
    let mut messages = vec![said("system", "You fix bugs."), said("user", "Find the leak.")];
    for part in 0..12 {
        let output = format!("let buffer_{part} = allocate();\n").repeat(80);
        messages.push(said("assistant", &format!("Next file.\n```bash\ncat part_{part}.rs\n```")));
        messages.push(said("user", &format!("<returncode>0</returncode>\n{output}")));
    }
    messages.push(said("assistant", "No buffer of part_0.rs is ever freed."));
    messages
}

fn record(home: &Home, messages: &[Value]) {
    home.write("run.json", json!({"messages": messages}).to_string());
}

fn home_with(messages: &[Value]) -> Home {
    let home = Home::new();
    record(&home, messages);
    home
}

fn count(figures: &Value, name: &str) -> u64 {
    figures[name].as_u64().unwrap()
}

#[track_caller]
fn assert_played_in_full(report: &Value) {
    for figures in report["strategies"].as_array().unwrap() {
        for name in ["turns", "replies"] {
            assert_eq!(figures[name], report["recorded"][name], "{name} in {report}");
        }
        assert_eq!(count(figures, "failed_turns") + count(figures, "failed_compactions"), 0, "{report}");
        assert!(count(figures, "peak_tokens") < count(report, "context_window"), "{report}");
    }
}

#[test]
fn every_strategy_compacts_and_only_masking_and_fresh_windows_need_no_summary() {
    let home = home_with(&long_task());
    let report = home.json(REPLAY);
    assert_played_in_full(&report);
    assert_eq!((&report["recorded"]["turns"], &report["recorded"]["replies"]), (&json!(1), &json!(13)));

    let strategies = report["strategies"].as_array().unwrap();
    let names: Vec<_> = strategies.iter().map(|figures| &figures["strategy"]).collect();
    assert_eq!(names, ["summary", "provider", "incremental", "masking", "fresh_window"]);
    assert!(strategies.iter().all(|figures| count(figures, "compactions") > 0), "{report}");
    let (summary, fresh) = (&strategies[0], &strategies[4]);
    assert_eq!(
        (count(summary, "summary_calls"), count(fresh, "summary_calls")),
        (count(summary, "compactions"), 0)
    );

    let shown = home.ok(REPLAY);
    assert_contains(&shown.stdout, "Assumed: ");
    assert_eq!(shown.stderr, "");
    assert_eq!(home.path("").read_dir().unwrap().count(), 1, "it left a file behind");
}

#[test]
fn the_second_request_finds_the_first_in_the_cache() {
    // With its overhead, each message takes 10 tokens.
    let text = "x".repeat(24);
    let home = home_with(&["user", "assistant", "user", "assistant"].map(|role| said(role, &text)));
    let report = home.json(&format!("{REPLAY} --strategy summary --repeat 2"));
    assert_eq!(report["strategies"].as_array().unwrap().len(), 1);
    let figures = ["input_tokens", "cached_tokens", "output_tokens", "cost", "peak_tokens"]
        .map(|name| report["strategies"][0][name].as_f64().unwrap());
    assert_eq!(figures, [80.0, 20.0, 40.0, 60.0 + 2.0 + 200.0, 30.0]);
}

#[test]
fn a_models_name_gives_dollars_at_its_published_price_or_at_your_own() {
    let home = home_with(&long_task());
    home.write("flags.toml", "prices.mine = { input = 30.0, cached = 3.0, output = 150.0 }");
    for (options, dollars_per_million) in [("claude-sonnet-4-5", 3.0), ("mine --flags flags.toml", 30.0)] {
        let figures = &home.json(&format!("{REPLAY} --model {options}"))["strategies"][0];
        let [cost, dollars] = ["cost", "dollars"].map(|name| figures[name].as_f64().unwrap());
        assert!((dollars * 1e6 / dollars_per_million - cost).abs() < 1.0, "{figures}");
    }
    assert_contains(&home.ok(&format!("{REPLAY} --model gpt-5")).stdout, "as published on 20");
    assert_contains(&home.fails(&format!("{REPLAY} --model mine")), "give it under [prices.\"mine\"]");
}

#[test]
fn it_ends_with_how_the_strategies_differ_or_says_that_they_cannot() {
    let home = home_with(&long_task());
    let report = home.json(&format!("{REPLAY} --model gpt-5 --strategy summary --strategy masking"));
    let [summary, masking] = [0, 1].map(|place| report["strategies"][place]["cost"].as_f64().unwrap());
    let percent = (100.0 * (masking / summary - 1.0)).round().abs();
    assert_contains(report["verdict"][0].as_str().unwrap(), &format!("`masking` costs {percent}% "));
    assert_contains(report["verdict"][0].as_str().unwrap(), "than `summary`, or $0.0");
    assert_contains(
        &home.ok("replay run.json --context-window 200000").stdout,
        "No conversation filled the window",
    );
}

#[test]
fn untidy_recordings_play_to_their_end() {
    let home = Home::new();
    let files = [(include_str!("transcripts/chat.json"), 0), (include_str!("transcripts/codex.jsonl"), 1)];
    for (contents, skipped) in files {
        home.write("run.json", contents);
        let report = home.json(REPLAY);
        let recorded = ["conversations", "turns", "replies", "skipped_records"];
        assert_eq!(recorded.map(|name| count(&report["recorded"], name)), [1, 2, 4, skipped]);
        assert_played_in_full(&report);
    }
}

#[test]
fn a_request_too_large_for_the_window_is_reported_and_the_rest_is_played() {
    let mut messages = long_task();
    messages[1] = said("user", &"Find the leak. ".repeat(2_000));
    let home = home_with(&messages);
    assert_contains(
        &home.ok(REPLAY).stderr,
        "conversation 1 of run.json: the request of turn 1 is too large",
    );
    assert_played_in_full(&home.json(REPLAY));
}

#[test]
fn a_huge_last_result_that_no_model_saw_costs_nothing() {
    let ending_with = |output: &str| {
        let last = said("user", &format!("<returncode>0</returncode>{output}"));
        home_with(&[&long_task()[..3], &[last]].concat()).json(REPLAY)["strategies"].take()
    };
    assert_eq!(ending_with(&"+ a line\n".repeat(20_000)), ending_with(""));
}

#[test]
fn a_file_that_cannot_be_played_is_named_with_the_place_and_the_cure() {
    let home = Home::new();
    assert_contains(&home.fails(REPLAY), "cannot read run.json");
    let cases = [
        ("[\n  {\"role\": user}\n]", "line 2 column 12; correct that"),
        ("{\"name\": \"shop\"}", "the sessions of Claude Code, Codex,"),
        ("", "no conversation"),
        ("[{\"role\": \"user\", \"content\": \"Hello?\"}]", "no reply"),
    ];
    for (contents, expected) in cases {
        home.write("run.json", contents);
        let error = home.fails(REPLAY);
        assert_contains(&error, "run.json");
        assert_contains(&error, expected);
    }
}

#[test]
fn reported_sessions_summarise_in_control_and_switch_windows_in_treatment() {
    let server = Server::start();
    for words in ["start", "promote --force", "promote --force"] {
        server.admin.ok(&format!("rollout {words} fresh-windows"));
    }
    let home = server.home_of("tester", "agent");
    // The user's own choice must not reach the replayed sessions.
    home.ok("opt in");
    record(&home, &long_task());
    let report = home.json(&format!("{REPLAY} --report-to {} --repeat 40", server.url));

    let arms = eventually("a check has counted every turn", || {
        let arms = server.admin.json("rollout status fresh-windows")["arms"].take();
        (count(&arms["control"], "turns") + count(&arms["treatment"], "turns") == 40).then_some(arms)
    });
    let (summary, fresh) = (&report["strategies"][0], &report["strategies"][1]);
    let seen = |arm: &str| ["units", "compactions", "window_switches"].map(|name| count(&arms[arm], name));
    let (summaries, switches) = (count(summary, "compactions"), count(fresh, "compactions"));
    assert_eq!(seen("control"), [count(summary, "sessions"), summaries, 0]);
    assert_eq!(seen("treatment"), [count(fresh, "sessions"), switches, switches]);
    assert_eq!((count(fresh, "searches"), count(&arms["treatment"], "retrievals")), (0, 0));
    assert_eq!(report["verdict"], json!([]), "fresh windows look cheap with no searches");

    let metrics = server.get("/metrics");
    let total = |name: &str, arm: &str| -> u64 {
        let series = metrics.lines().filter(|line| line.starts_with(name) && line.contains(arm));
        series.map(|line| line.rsplit(' ').next().unwrap().parse::<u64>().unwrap()).sum()
    };
    let by_arm = |name| (total(name, "arm=\"control\""), total(name, "arm=\"treatment\""));
    assert_eq!(by_arm("transom_rollout_window_switches_total"), (0, switches));
    assert!(matches!(by_arm("transom_rollout_compaction_output_tokens_total"), (1.., 0)), "{metrics}");
}

#[test]
fn a_recording_that_stops_short_of_an_answer_is_no_cancelled_turn() {
    let server = Server::start();
    let home = server.home_of("tester", "agent");
    let mut messages = long_task();
    messages.pop();
    record(&home, &messages);

    home.ok(&format!("{REPLAY} --report-to {}", server.url));

    let counts = eventually("the turn is counted", || {
        let activity: Value = server.get("/v1/activity").parse().unwrap();
        let strategies = activity["strategies"].as_array().unwrap();
        strategies.iter().map(|each| each["total"]["counts"].clone()).find(|counts| counts["turns"] == 1)
    });
    assert_eq!(["cancelled_turns", "failed_turns"].map(|name| counts[name].as_u64().unwrap_or(0)), [0, 0]);
}

#[test]
fn reporting_fails_with_a_wrong_token_or_a_stopped_server() {
    let mut server = Server::start();
    let mut home = home_with(&long_task());
    let replay = format!("{REPLAY} --report-to {}", server.url);
    home.set("TRANSOM_TOKEN", "not-a-token");
    assert_contains(&home.fails(&replay), "the token came from TRANSOM_TOKEN");
    server.stop();
    let error = home.fails(&replay);
    assert_contains(&error, "cannot reach");
    assert_contains(&error, "name another with --report-to");
}

#[test]
fn a_folder_is_searched_to_any_depth_and_its_other_files_are_counted() {
    let home = home_with(&long_task());
    home.write("logs/.agent/session.jsonl", include_str!("transcripts/claude-code.jsonl"));
    home.write("logs/claw.jsonl", include_str!("transcripts/openclaw.jsonl"));
    home.write("logs/other/README.md", "# Logs");
    home.write("logs/other/settings.json", "{}");
    let report = home.json(&format!("{REPLAY} logs"));
    let recorded = ["files", "skipped_files", "conversations"].map(|name| count(&report["recorded"], name));
    assert_eq!(recorded, [3, 2, 5]);
    assert_contains(&report["warnings"].to_string(), "skipped 2 files in logs with no conversation");
    assert_played_in_full(&report);
    assert_contains(
        &home.fails(&format!("{REPLAY} logs/other")),
        "no file in logs/other holds a conversation",
    );
}

#[test]
fn conversations_that_each_fit_the_window_outgrow_it_when_joined() {
    let home = home_with(&[&long_task()[..4], &[said("assistant", "Found it.")]].concat());
    let replay = format!("{REPLAY} {}--strategy summary", "run.json ".repeat(7));
    let (apart, joined) = (home.json(&replay), home.json(&format!("{replay} --join")));
    assert_played_in_full(&joined);
    assert_eq!(apart["recorded"], joined["recorded"]);
    let seen = |report: &Value| ["sessions", "compactions"].map(|name| count(&report["strategies"][0], name));
    assert_eq!(seen(&apart), [8, 0]);
    assert!(matches!(seen(&joined), [1, (1..)]), "{joined}");
}

#[test]
fn instructions_too_large_for_the_window_cost_only_their_own_conversation() {
    let home = home_with(&long_task());
    let wordy =
        [said("system", &"Be careful. ".repeat(2_000)), said("user", "Go"), said("assistant", "Gone")];
    home.write("wordy.json", json!(wordy).to_string());
    let report = home.json(&format!("{REPLAY} wordy.json"));
    assert_eq!(count(&report["strategies"][0], "sessions"), 1);
    assert_contains(&report["warnings"].to_string(), "conversation 1 of wordy.json: it was not played");
    assert_contains(&home.fails("replay wordy.json --context-window 4000"), "the instructions");
}

#[test]
fn a_last_line_that_stops_inside_a_character_is_skipped() {
    let home = Home::new();
    let lines = format!("{}\n{}\n{{\"role\": \"caf\u{e9}", said("user", "Go"), said("assistant", "Gone"));
    home.write("run.json", &lines.as_bytes()[..lines.len() - 1]);
    assert_contains(&home.ok(REPLAY).stderr, "skipped 1 record of run.json");
}
