//! A platform team runs `transom gateway` as a service.

use std::fs::File;
use std::sync::{Mutex, mpsc};
use std::thread;

use reqwest::blocking::{Client, Response};
use rustix::process::Signal;
use serde_json::{Value, json};

use crate::support::{Answer, Home, MockModel, Process, Server, assert_contains, eventually};

pub(crate) fn greeting() -> Value {
    json!({"model": "mock", "max_tokens": 100, "messages": [{"role": "user", "content": "Good morning."}]})
}

fn http() -> Client {
    Client::builder().no_proxy().build().unwrap()
}

/// Posts to Chat Completions under a base URL that ends in `/v1`.
pub(crate) fn ask(url: &str, headers: &[(&str, &str)], body: &Value) -> Response {
    let request = http().post(format!("{url}/chat/completions")).bearer_auth("made-up-key").json(body);
    headers.iter().fold(request, |request, (name, value)| request.header(*name, *value)).send().unwrap()
}

pub(crate) fn start(home: &Home, model: &MockModel, options: &str) -> (Process, String) {
    let providers = format!("--openai {0} --anthropic {0} --context-window 20000", model.url());
    let mut command = home.command(&format!("gateway --json --listen 127.0.0.1:0 {providers} {options}"));
    let mut process = Process::spawn(command.stderr(File::create(home.path("log")).unwrap()));
    let url = process.listening_url().unwrap_or_else(|| panic!("{}", home.read("log")));
    (process, url)
}

#[test]
fn a_reply_that_is_under_way_at_a_sigterm_is_finished_and_reported() {
    let ((arrived, has_arrived), (go_on, may_go_on)) = (mpsc::channel(), mpsc::channel());
    let may_go_on = Mutex::new(may_go_on);
    let model = MockModel::start(20_000, move |_| {
        arrived.send(()).unwrap();
        may_go_on.lock().unwrap().recv().map_or(Answer::Hang, |()| Answer::Say("Hello.".into()))
    });
    let server = Server::start();
    let home = server.home_of("u-1", "agent");
    let (mut gateway, url) = start(&home, &model, "--log-format json");
    let base = format!("{url}/v1");
    let asking = thread::spawn(move || ask(&base, &[], &greeting()).text().unwrap());
    has_arrived.recv().unwrap();

    gateway.signal(Signal::TERM);
    eventually("it stops listening", || http().get(format!("{url}/healthz")).send().err());
    go_on.send(()).unwrap();

    assert_contains(&asking.join().unwrap(), "Hello.");
    assert!(gateway.wait().success());
    eventually("the turn is reported", || (server.counts(["turns", "failed_turns"]) == [1, 0]).then_some(()));
    let log = home.read("log");
    let lines = Vec::from_iter(log.lines().map(|line| line.parse::<Value>().unwrap()));
    assert!(lines.iter().any(|line| line["mode"] == "watched"), "{log}");
    assert!(["made-up-key", "morning", "Hello"].iter().all(|private| !log.contains(private)), "{log}");
}

#[test]
fn a_failed_turn_keeps_the_providers_error_without_the_key_that_it_quotes() {
    let (home, model) = (Home::new(), MockModel::start(20_000, |_| Answer::RefuseKey));
    for (session, choice) in [("watched", "out"), ("managed", "in")] {
        home.ok(&format!("opt {choice}"));
        let (_gateway, url) = start(&home, &model, "");

        assert_eq!(ask(&format!("{url}/v1"), &[("x-transom-session", session)], &greeting()).status(), 401);

        assert_contains(&home.ok(&format!("session show {session}")).stdout, "Incorrect key: [redacted]");
        assert!(!home.ok(&format!("session export {session}")).stdout.contains("made-up-key"));
    }
}

#[test]
fn the_token_in_the_environment_is_asked_of_every_request_and_ctrl_c_stops_it() {
    let model = MockModel::start(20_000, |_| Answer::Say("Hello.".into()));
    let mut home = Home::new();
    home.set("TRANSOM_GATEWAY_TOKEN", "the-token");
    let (mut gateway, url) = start(&home, &model, "");
    let status = |headers| ask(&format!("{url}/v1"), headers, &greeting()).status();

    assert_eq!(status(&[("x-transom-user", "u-1")]), 401);
    assert_eq!(status(&[("x-transom-user", "u-1"), ("x-transom-token", "the-token")]), 200);

    gateway.signal(Signal::INT);
    assert!(gateway.wait().success());
}

#[test]
fn the_flag_gateway_summaries_has_a_full_window_summarised() {
    let model = MockModel::start(4_000, |_| Answer::Say("Noted.".into()));
    let home = Home::new();
    home.ok("opt in gateway_summaries");
    let (_gateway, url) = start(&home, &model, "--context-window mock=4000");

    let mut body = greeting();
    for day in 0..8 {
        assert_eq!(ask(&format!("{url}/v1"), &[], &body).status(), 200);
        let said = json!({"role": "user", "content": crate::support::filler(day, 700)});
        body["messages"]
            .as_array_mut()
            .unwrap()
            .extend([json!({"role": "assistant", "content": "Noted."}), said]);
    }

    assert!(model.asked().iter().any(|asked| asked.is_for_summary()));
}

#[test]
fn a_gateway_that_cannot_start_says_what_to_change() {
    let home = Home::new();
    assert_contains(&home.fails("gateway --listen 0.0.0.0:0"), "set TRANSOM_GATEWAY_TOKEN");
    assert_contains(
        &home.fails("gateway --listen 127.0.0.1:0 --openai localhost:8080"),
        "give --openai or OPENAI_BASE_URL one like",
    );
    assert_eq!(home.run("gateway --context-window big").code, Some(2));

    let taken = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    assert_contains(&home.fails(&format!("gateway --listen {}", taken.local_addr().unwrap())), "--listen");
}
