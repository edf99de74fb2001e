//! `transom codex`, with a shell script standing in for Codex. `real` has the tests of Codex itself.

mod editing;
mod real;
mod reporting;
mod resuming;
mod script;
mod settings;

use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::ExitStatusExt;
use std::process::Stdio;

use rustix::process::{Pid, Signal, kill_process};

use crate::support::{Home, Server, assert_contains, eventually};

const ROLLOUT: &str = r#"
[rollouts.fresh-windows]
set = { token_budget = true, use_history_notes_history = true }
unit = "session"
stages = [{ percent = 50, bake = "1h" }, { percent = 100 }]
"#;

/// A launch draws either arm at even odds, so a test that waits for one gives up after so many.
const MOST_LAUNCHES: u64 = 40;

fn server_with_rollout() -> Server {
    server_with(ROLLOUT)
}

fn server_with(rollout: &str) -> Server {
    Server::with(rollout, &["fresh-windows"])
}

fn with_codex(mut home: Home, version: &str, script: &str) -> Home {
    let answers_version = format!("if [ \"$1\" = --version ]; then echo codex-cli {version}; exit; fi");
    home.write("codex", format!("#!/bin/sh\n{answers_version}\n{script}\n"));
    fs::set_permissions(home.path("codex"), fs::Permissions::from_mode(0o755)).unwrap();
    home.set("TRANSOM_CODEX", home.path("codex").to_str().unwrap());
    home.set("CODEX_HOME", home.path("codex-home").to_str().unwrap());
    home.set("TRANSOM", env!("CARGO_BIN_EXE_transom"));
    home
}

fn echoing() -> Home {
    with_codex(Home::new(), "0.177.3", r#"printf '%s\n' "$@"; exit 42"#)
}

/// Waits for so many turns, none of which may be in an arm.
#[track_caller]
fn wait_for_excluded_turns(server: &Server, turns: u64) {
    eventually("the turns are reported", || (server.counts(["turns"]) == [turns]).then_some(()));
    let metrics = server.get("/metrics");
    assert_contains(&metrics, r#"turns_total{arm="excluded",outcome="ok",rollout="fresh-windows""#);
    assert!(!metrics.contains(r#"turns_total{arm="treatment""#));
    assert!(!metrics.contains(r#"turns_total{arm="control""#));
}

#[test]
fn our_keys_go_first_and_arguments_and_the_exit_code_pass_through() {
    let run = echoing().run("codex -m m exec --json --url x -- --help");

    let expected = "-c features.token_budget.enabled=false -m m exec --json --url x -- --help";
    assert_eq!(run.stdout.split_whitespace().collect::<Vec<_>>().join(" "), expected);
    assert_eq!((run.code, run.stderr.as_str()), (Some(42), ""));
}

#[test]
fn a_command_that_runs_no_agent_gets_no_keys() {
    assert_eq!(echoing().run("codex login status").stdout, "login\nstatus\n");
    assert_eq!(echoing().run("codex --help").stdout, "--help\n");
}

#[test]
fn all_that_follows_the_command_is_codexs_as_typed() {
    let home = echoing();
    for words in ["-- -v", "--json exec", "--url x", "-- -- codex"] {
        let run = home.run(&format!("--json codex {words}"));
        assert_eq!(run.stdout.lines().skip(2).collect::<Vec<_>>().join(" "), words);
    }
    assert_contains(&home.ok("help codex").stdout, "TRANSOM_CODEX");
}

#[test]
fn codex_runs_though_the_config_is_broken_or_the_control_plane_is_down() {
    let home = echoing();
    home.write("config.toml", "url = ");
    let run = home.run("codex exec hello");
    assert_eq!((run.code, run.stdout.as_str()), (Some(42), "exec\nhello\n"));
    assert_contains(&run.stderr, "Codex runs without Transom");

    let mut server = server_with_rollout();
    let home = with_codex(server.home_of("u-1", "agent"), "0.177.3", "exit 42");
    server.stop();
    assert_eq!(home.run("codex exec hello").code, Some(42));
}

#[test]
fn a_version_that_refuses_our_keys_runs_without_them() {
    let script = r#"if [ "$1" = -c ]; then echo "Error: no more -c" >&2; exit 1; fi; echo "$@""#;
    let run = with_codex(Home::new(), "9.0.0", script).ok("codex exec hello");
    assert_eq!(run.stdout, "exec hello\n");
    assert_contains(&run.stderr, "no more -c");
}

#[test]
fn a_users_own_notes_server_is_left_alone() {
    let home = echoing();
    home.ok("opt in");
    home.write("codex-home/config.toml", "\u{feff}[mcp_servers.notes]\r\ncommand = 'theirs'\r\n");
    let run = home.run("codex exec hello");
    assert_eq!(run.stdout, "exec\nhello\n");
    assert_contains(&run.stderr, "an MCP server called `notes`");
}

#[test]
fn a_missing_codex_or_one_that_runs_transom_again_is_named() {
    let mut home = echoing();
    home.write("codex", "#!/bin/sh\nexec \"$TRANSOM\" codex \"$@\"\n");
    assert_contains(&home.fails("codex exec hello"), "set TRANSOM_CODEX to the real program");
    home.set("TRANSOM_CODEX", home.path("nothing").to_str().unwrap());
    assert_contains(&home.fails("codex exec hello"), "install Codex");
}

#[test]
fn stdin_and_signals_reach_codex_and_its_death_by_a_signal_is_ours() {
    let home =
        with_codex(Home::new(), "0.177.3", "trap 'echo told' INT; while :; do read line && echo $line; done");
    let mut bridge = home.command("codex").stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let mut lines = BufReader::new(bridge.stdout.take().unwrap()).lines().map(Result::unwrap);
    let mut stdin = bridge.stdin.take().unwrap();
    writeln!(stdin, "typed").unwrap();
    assert_eq!(lines.next().unwrap(), "typed");

    kill_process(Pid::from_child(&bridge), Signal::INT).unwrap();
    assert_eq!(lines.next().unwrap(), "told");
    kill_process(Pid::from_child(&bridge), Signal::TERM).unwrap();

    assert_eq!(bridge.wait().unwrap().signal(), Some(15));
    assert_eq!(lines.next(), None);
}
