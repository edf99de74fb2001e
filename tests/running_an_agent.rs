//! `transom run`, with shell scripts standing in for agents. `real` has the tests of the agents themselves.

mod agents;
mod local_model;
mod machine;
mod real;
mod script;
mod tap;

use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::ExitStatusExt;
use std::process::Stdio;

use rustix::process::{Pid, Signal, kill_process};
use serde_json::json;

use crate::serving_a_gateway::{ask, greeting};
use crate::support::{Answer, Home, MockModel, Process, Server, assert_contains, eventually};

/// Says where its gateway is, and stays until its stdin closes.
const WAITS: &str = r#"echo "$OPENAI_BASE_URL"; read line; echo last words >&2"#;

/// A machine whose user has set no address of any provider, with this script as `./NAME`.
fn with_agent(mut home: Home, name: &str, script: &str) -> Home {
    home.write(name, format!("#!/bin/sh\n{script}\n"));
    fs::set_permissions(home.path(name), fs::Permissions::from_mode(0o755)).unwrap();
    for variable in ["OPENAI_BASE_URL", "ANTHROPIC_BASE_URL", "NO_PROXY", "no_proxy"] {
        home.set(variable, "");
    }
    home.set("CODEX_HOME", home.path("codex-home").to_str().unwrap());
    home
}

/// Starts an agent that [`WAITS`], and gives its gateway's base URL.
fn start(home: &Home, words: &str) -> (Process, String) {
    let stderr = fs::File::create(home.path("stderr")).unwrap();
    let mut process = Process::spawn(home.command(words).stdin(Stdio::piped()).stderr(stderr));
    let url = process.lines().recv().unwrap();
    (process, url)
}

fn leave(mut process: Process) {
    process.close_stdin();
    assert!(process.wait().success());
}

#[test]
fn an_agent_gets_the_gateways_address_and_its_arguments_and_exit_code_pass_through() {
    let script = r#"printf '%s\n' "$OPENAI_BASE_URL" "$ANTHROPIC_BASE_URL" "$no_proxy" "$OPENAI_CUSTOM_HEADERS" "$*"
                    exit 42"#;
    let mut home = with_agent(Home::new(), "agent", script);
    home.set("NO_PROXY", ".corp");
    home.set("OPENAI_CUSTOM_HEADERS", "x-team: 7");

    let run = home.run("run -- ./agent --json --url x -- --help");

    let lines = Vec::from_iter(run.stdout.lines());
    assert!(lines[1].starts_with("http://127.0.0.1:"), "{lines:?}");
    assert_eq!(lines[0], format!("{}/v1", lines[1]));
    assert_eq!(lines[2..], [".corp,127.0.0.1,localhost", "x-team: 7", "--json --url x -- --help"]);
    assert_eq!((run.code, run.stderr.as_str()), (Some(42), ""));
}

#[test]
fn opting_in_needs_no_control_plane() {
    let model = MockModel::start(20_000, |_| Answer::Say("Hello.".into()));
    let mut home = with_agent(Home::new(), "agent", WAITS);
    home.set("OPENAI_BASE_URL", model.url());
    let is_managed = || {
        let (agent, url) = start(&home, "run --context-window mock=20000 -- ./agent");
        assert_eq!(ask(&url, &[], &greeting()).status(), 200);
        leave(agent);
        model.asked().last().unwrap().offers("new_context")
    };

    assert!(!is_managed());
    home.ok("opt in");
    assert!(is_managed());
}

#[test]
fn a_warning_waits_until_the_agent_has_gone() {
    let model = MockModel::start(20_000, |_| Answer::Say("Hello.".into()));
    let home = with_agent(Home::new(), "agent", WAITS);
    let (agent, url) = start(&home, &format!("run --openai {} -- ./agent", model.url()));

    assert_eq!(ask(&url, &[], &greeting()).status(), 200);
    assert_eq!(home.read("stderr"), "");

    leave(agent);
    assert!(home.read("stderr").starts_with("last words\n"));
    assert_contains(&home.read("stderr"), "--context-window");
}

#[test]
fn a_turn_that_the_agent_leaves_open_is_reported_as_cancelled() {
    let (server, model) = (Server::start(), MockModel::start(20_000, |_| Answer::Call("read", json!({}))));
    let home = with_agent(server.home_of("u-1", "agent"), "agent", WAITS);
    let (agent, url) =
        start(&home, &format!("run --openai {} --context-window 20000 -- ./agent", model.url()));
    assert_eq!(ask(&url, &[], &greeting()).status(), 200);

    leave(agent);

    let counts = || server.counts(["turns", "cancelled_turns"]);
    eventually("the turn is reported", || (counts() == [1, 1]).then_some(()));
}

#[test]
fn codexs_own_provider_is_redirected_and_becomes_the_gateways() {
    let model = MockModel::start(20_000, |_| Answer::Say("Hello.".into()));
    let home = with_agent(Home::new(), "codex", r#"echo "$@"; read line; exit 0"#);
    let config = format!("model_provider = 'corp'\nmodel_providers.corp.base_url = '{}'", model.url());
    home.write("codex-home/config.toml", &config);

    let (codex, arguments) = start(&home, "run -- ./codex exec hello");

    let parts = Vec::from_iter(arguments.split('"'));
    assert_eq!((parts[0], parts[2]), ("-c model_providers.corp.base_url=", " exec hello"));
    assert_eq!(ask(parts[1], &[], &greeting()).status(), 200);
    leave(codex);
    assert_eq!((model.asked().len(), home.read("codex-home/config.toml")), (1, config));
}

#[test]
fn the_agent_runs_as_it_comes_if_the_gateway_cannot_start() {
    let home = with_agent(Home::new(), "agent", r#"echo "[$OPENAI_BASE_URL] $*"; exit 42"#);
    home.write("config.toml", "url = ");

    let run = home.run("run -- ./agent hello");

    assert_eq!((run.code, run.stdout.as_str()), (Some(42), "[] hello\n"));
    assert_contains(&run.stderr, "`./agent` runs without Transom");
}

#[test]
fn a_mistyped_provider_keeps_the_agent_from_calling_its_vendor() {
    let home = with_agent(Home::new(), "agent", "exit 0");
    assert_contains(
        &home.fails("run --openai localhost:9000/v1 -- ./agent"),
        "give --openai or OPENAI_BASE_URL one like",
    );
}

#[test]
fn a_missing_agent_is_named() {
    assert_contains(&Home::new().fails("run -- ./nothing"), "cannot run `./nothing`");
    assert_eq!(Home::new().run("run").code, Some(2));
}

#[test]
fn stdin_and_signals_reach_the_agent_and_its_death_by_a_signal_is_ours() {
    let home =
        with_agent(Home::new(), "agent", "trap 'echo told' INT; while :; do read line && echo $line; done");
    let mut run = home.command("run ./agent").stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let mut lines = BufReader::new(run.stdout.take().unwrap()).lines().map(Result::unwrap);
    let mut stdin = run.stdin.take().unwrap();
    writeln!(stdin, "typed").unwrap();
    assert_eq!(lines.next().unwrap(), "typed");

    kill_process(Pid::from_child(&run), Signal::INT).unwrap();
    assert_eq!(lines.next().unwrap(), "told");
    kill_process(Pid::from_child(&run), Signal::TERM).unwrap();

    assert_eq!(run.wait().unwrap().signal(), Some(15));
}
