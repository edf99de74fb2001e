//! The real Codex, against a mock on loopback.

use serde_json::{Value, json};
use tempfile::TempDir;

use super::script::{Mock, NOTE_IT, SUMMARY, TASK, WINDOW, offers_notes};
use super::{MOST_LAUNCHES, server_with_rollout, wait_for_excluded_turns};
use crate::support::{Home, Server, arm_counts, assert_contains, eventually};

struct User {
    home: Home,
    mock: Mock,
    config: String,
    /// Codex makes no sandbox helpers under the system's scratch folder.
    codex_home: TempDir,
}

impl User {
    fn of(mut home: Home) -> Self {
        let (mock, codex_home) = (Mock::start(), TempDir::new_in(env!("CARGO_TARGET_TMPDIR")).unwrap());
        let config = format!(
            r#"model = "gpt-5.5"
            model_provider = "mock"
            model_context_window = {WINDOW}
            check_for_update_on_startup = false
            analytics.enabled = false
            features = {{ apps = false, plugins = false }}
            [model_providers.mock]
            name = "mock"
            base_url = "{}"
            wire_api = "responses"
            request_max_retries = 0
            stream_max_retries = 0"#,
            mock.server.url()
        );
        std::fs::write(codex_home.path().join("config.toml"), &config).unwrap();
        home.set("CODEX_HOME", codex_home.path().to_str().unwrap());
        home.set("NO_PROXY", "127.0.0.1");
        home.write("settings.txt", "listen_port = 8417\n");
        Self { home, mock, config, codex_home }
    }

    /// Returns Codex's answer.
    fn asks(&self, options: &str, prompt: &str) -> String {
        let output =
            self.home.command(&format!("codex exec --skip-git-repo-check {options}")).arg(prompt).output();
        let output = output.unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        assert_eq!(std::fs::read_to_string(self.codex_home.path().join("config.toml")).unwrap(), self.config);
        String::from_utf8(output.stdout).unwrap().trim().to_owned()
    }

    fn was_treated(&self) -> bool {
        offers_notes(self.mock.seen().requests.last().unwrap())
    }
}

#[track_caller]
fn wait_for_arm(server: &Server, arm: &str, expected: &Value) {
    let status = || server.admin.json("rollout status fresh-windows");
    eventually(&format!("{arm} is {expected}"), || {
        (arm_counts(&status()["arms"][arm]) == *expected).then_some(())
    });
}

#[test]
#[ignore = "needs the Codex CLI: run it under .ci/codex"]
fn both_arms_cross_a_compaction_and_are_counted_once_across_a_resume() {
    let server = server_with_rollout();
    let user = User::of(server.home_of("u-1", "agent"));
    let (mut treated, mut untreated) = (0, 0);
    while treated == 0 || untreated == 0 {
        assert!(treated + untreated < MOST_LAUNCHES, "every launch drew the same arm");
        assert_eq!(user.asks("", TASK), "It is 8417.");
        let (is_treated, requests) = (user.was_treated(), user.mock.seen().requests);
        let after_compacting = requests[requests.len() - if is_treated { 2 } else { 1 }]["input"].to_string();
        assert_contains(&after_compacting, TASK);
        assert_eq!(after_compacting.contains(SUMMARY), !is_treated);
        assert!(!after_compacting.contains("listen_port"));
        *(if is_treated { &mut treated } else { &mut untreated }) += 1;

        assert_eq!(user.asks("resume --last", "Say it again."), "It is 8417.");
        assert_eq!(user.was_treated(), is_treated);
    }

    let seen = user.mock.seen();
    let arm = |units: u64, switches: u64, retrievals: u64| {
        json!({
            "units": units,
            "turns": 2 * units,
            "compactions": units,
            "window_switches": switches,
            "retrievals": retrievals,
        })
    };
    assert_eq!((seen.summaries, seen.searches), (untreated, treated));
    wait_for_arm(&server, "treatment", &arm(treated, treated, treated));
    wait_for_arm(&server, "control", &arm(untreated, 0, 0));
    let names = ["model_calls", "input_tokens", "first_retrievals", "retrieval_misses", "failed_turns"];
    let expected = [seen.requests.len() as u64, seen.input_tokens, treated, 0, 0];
    eventually("the sums are the mock's", || (server.counts(names) == expected).then_some(()));
}

#[test]
#[ignore = "needs the Codex CLI: run it under .ci/codex"]
fn the_users_own_switch_wins_and_is_reported_as_excluded() {
    let server = server_with_rollout();
    let user = User::of(server.home_of("u-1", "agent"));

    user.asks("--enable token_budget", TASK);

    let expected = [1, 1];
    eventually("it is reported", || (server.counts(["turns", "window_switches"]) == expected).then_some(()));
    assert_contains(&user.mock.seen().requests[1]["input"].to_string(), TASK);
    wait_for_excluded_turns(&server, 1);
}

#[test]
#[ignore = "needs the Codex CLI: run it under .ci/codex"]
fn a_kill_acts_at_the_next_launch_and_carry_over_none_drops_the_task() {
    let server = Server::start();
    let on = "[flags.token_budget]\ndefault = true\n[flags.use_history_notes_history]\ndefault = true\n";
    server.deploy(&format!("{on}[flags.carry_over]\ndefault = 'none'"), &[]);
    let user = User::of(server.home_of("u-1", "agent"));
    assert_eq!(user.asks("", TASK), "I do not know.");

    server.admin.ok("flag kill token_budget");
    assert_eq!(user.asks("resume --last", TASK), "It is 8417.");
    assert_eq!(user.mock.seen().summaries, 1);
}

#[test]
#[ignore = "needs the Codex CLI: run it under .ci/codex"]
fn a_model_that_hides_other_servers_tools_is_shown_ours() {
    let user = User::of(Home::new());
    user.home.ok("opt in");
    user.asks("-m gpt-6-sol", "Hello.");
    assert!(user.was_treated());
}

#[test]
#[ignore = "needs the Codex CLI: run it under .ci/codex"]
fn a_note_is_written_unasked_and_a_fresh_window_points_to_the_previous_exchange() {
    let user = User::of(Home::new());
    user.home.ok("opt in");
    user.asks("", NOTE_IT);

    user.asks("resume --last", TASK);

    let session = user.home.json("session list")["sessions"][0]["id"].as_str().unwrap().to_owned();
    let id_of = |word| user.home.json(&format!("session search {session} {word}"))["hits"][0]["item"].clone();
    let fresh = user.mock.seen().requests[3]["input"].to_string();
    let (request, answer) = (id_of("Jot"), id_of("know"));
    assert_contains(&fresh, &format!("request is item_id {request}, and your answer is item_id {answer}."));
    assert_contains(&fresh, "Ask before renaming.");
}
