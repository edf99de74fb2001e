//! The `OTEL_*` variables, and collectors that do not do their part.

use axum::http::StatusCode;
use serde_json::json;

use super::MARKER;
use super::collector::{Collector, assert_has};
use crate::support::{Answer, Chat, Home, MockModel, assert_contains, eventually};

fn agreeable() -> MockModel {
    MockModel::start(4_000, |_| Answer::Say("Noted.".into()))
}

/// Takes one turn, and returns the log.
fn chat_with(mut home: Home, variables: &[(&str, &str)]) -> String {
    variables.iter().for_each(|(name, value)| home.set(name, value));
    let model = agreeable();
    let mut chat = Chat::start(&home, &model.options());
    chat.say("Hello");
    assert_eq!(chat.leave(), Some(0));
    home.read("chat.log")
}

#[test]
fn headers_names_and_compression_are_the_variables_and_no_header_is_logged() {
    let collector = Collector::start();
    let variables = [
        ("OTEL_EXPORTER_OTLP_HEADERS", &*format!("authorization=Bearer%20{MARKER}")),
        ("OTEL_EXPORTER_OTLP_COMPRESSION", "gzip"),
        ("OTEL_SERVICE_NAME", "helper"),
        ("OTEL_RESOURCE_ATTRIBUTES", "team=search,service.version=7"),
        ("OTEL_METRICS_EXPORTER", "none"),
        ("TRANSOM_LOG", "trace"),
    ];

    let log = chat_with(collector.home(), &variables);

    for post in collector.posts() {
        assert_eq!(post.path, "/v1/traces");
        assert_eq!(post.headers["authorization"], format!("Bearer {MARKER}"));
        assert_eq!(post.headers["content-encoding"], "gzip");
    }
    assert_has(
        &collector.resource(),
        json!({"service.name": "helper", "team": "search", "service.version": "7"}),
    );
    assert!(!log.contains(MARKER), "{log}");
}

#[test]
fn nothing_is_sent_when_disabled_or_over_a_protocol_that_is_not_spoken() {
    let collector = Collector::start();

    assert_eq!(chat_with(collector.home(), &[("OTEL_SDK_DISABLED", "true")]), "");
    let log = chat_with(collector.home(), &[("OTEL_EXPORTER_OTLP_PROTOCOL", "grpc")]);

    assert_eq!(log.lines().count(), 1, "{log}");
    assert_contains(&log, "OTEL_EXPORTER_OTLP_PROTOCOL is `grpc`; set it to `http/protobuf`");
    assert!(collector.posts().is_empty());
}

#[cfg(target_os = "linux")]
#[test]
fn without_the_variables_no_exporting_thread_is_started() {
    use std::io::{BufRead, BufReader};
    use std::process::Stdio;

    let (collector, model) = (Collector::start(), agreeable());
    let exporting_threads = |home: Home| {
        let mut command = home.command(&format!("chat --json {}", model.options()));
        let mut chat = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        BufReader::new(chat.stdout.as_mut().unwrap()).read_line(&mut String::new()).unwrap();
        let threads = std::fs::read_dir(format!("/proc/{}/task", chat.id())).unwrap();
        let names =
            threads.filter_map(|thread| std::fs::read_to_string(thread.ok()?.path().join("comm")).ok());
        let count =
            names.filter(|name| name.starts_with("OpenTelemetry") || name.starts_with("reqwest")).count();
        chat.wait().unwrap();
        count
    };

    assert_eq!(exporting_threads(Home::new()), 0);
    assert_ne!(exporting_threads(collector.home()), 0);
}

#[test]
fn a_collector_that_hangs_or_refuses_holds_up_no_turn_and_gets_one_warning() {
    for (status, cause) in [(None, "not taken within 2s"), (Some(StatusCode::UNAUTHORIZED), "401")] {
        let (collector, model) = (Collector::answering(status), agreeable());
        let mut home = collector.home();
        home.set("OTEL_BSP_SCHEDULE_DELAY", "10");
        home.set("OTEL_EXPORTER_OTLP_TIMEOUT", "3600000");
        let mut chat = Chat::start(&home, &model.options());
        eventually("an export begins", || collector.posts().pop());

        assert_eq!([chat.say("One"), chat.say("Two")], ["Noted."; 2]);
        assert_eq!(chat.leave(), Some(0));

        let log = home.read("chat.log");
        assert_eq!(log.lines().count(), 1, "{log}");
        assert_contains(&log, cause);
    }
}
