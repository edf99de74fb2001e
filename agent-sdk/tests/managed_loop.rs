//! `Session::turn`, which runs the model and the tools itself.

use std::collections::VecDeque;
use std::sync::Mutex;
use std::time::Duration;

use futures_util::FutureExt;
use transom_sdk::{
    Agent, Deltas, ErrorKind, Model, Provider, ProviderError, Purpose, Request, Session, SessionEvent, Tool,
    ToolCall, ToolOutput, ToolSpec,
};

use crate::support::*;

/// Streams each reply a word at a time, and hangs once its script is used up.
struct Scripted(Mutex<VecDeque<Step>>);

impl Provider for Scripted {
    async fn complete(&self, request: &Request, deltas: &Deltas<'_>) -> Step {
        let step = match request.purpose() {
            Purpose::Turn => self.0.lock().unwrap().pop_front(),
            _ => Some(say(SUMMARY)),
        };
        let Some(step) = step else { return std::future::pending().await };
        let reply = step?;
        for item in reply.items().iter().filter(|item| item.as_tool_call().is_none()) {
            for word in item.text().split_inclusive(' ') {
                deltas.text(word);
                tokio::task::yield_now().await;
            }
        }
        Ok(reply)
    }
}

struct Read;

impl Tool for Read {
    fn spec(&self) -> ToolSpec {
        read_spec()
    }

    async fn call(&self, call: &ToolCall) -> ToolOutput {
        if call.arguments().contains("hangs") {
            std::future::pending::<()>().await;
        }
        run_tool(call)
    }
}

fn managed(steps: impl IntoIterator<Item = Step>) -> Agent {
    Agent::new(Model::new("m-1", WINDOW))
        .tool(Read)
        .provider(Scripted(Mutex::new(steps.into_iter().collect())))
}

async fn open(agent: &Agent) -> Session {
    client().await.session(agent).open().await.unwrap()
}

fn label(event: &SessionEvent) -> String {
    match event {
        SessionEvent::Text { delta, .. } => delta.clone(),
        other => serde_json::to_value(other).unwrap()["type"].as_str().unwrap().to_owned(),
    }
}

#[tokio::test]
async fn a_turn_streams_its_events_and_keeps_the_summary_out_of_its_text() {
    let recorder = Recorder::default();
    let steps = [reads(8, 900), vec![say("All done.")]].concat();
    let mut session = open(&managed(steps).hooks(recorder.clone())).await;
    let (mut turn, mut events) = (session.turn("Fix it."), Vec::new());

    while let Some(event) = turn.next().await.unwrap() {
        events.push(event);
    }

    let end = vec!["context_compaction", "context_compaction", "All ", "done.", "turn_ended"];
    assert_eq!(
        events.iter().map(label).collect::<Vec<_>>(),
        [["tool_started", "tool_finished"].repeat(8), end].concat()
    );
    assert_eq!(events, recorder.events());
    assert_eq!(turn.finish().await.unwrap(), "All done.");
}

#[tokio::test]
async fn next_loses_nothing_when_it_is_dropped_at_every_wait() {
    let mut session = open(&managed([read("a.rs", 1), say("All done.")])).await;
    let (mut turn, mut labels, mut dropped) = (session.turn("Fix it."), Vec::new(), 0);

    loop {
        match turn.next().now_or_never().map(Result::unwrap) {
            Some(Some(event)) => labels.push(label(&event)),
            Some(None) => break,
            None => dropped += 1,
        }
        tokio::task::yield_now().await;
    }

    assert!(dropped > 0);
    assert_eq!(labels, ["tool_started", "tool_finished", "All ", "done.", "turn_ended"]);
}

#[tokio::test]
async fn dropping_a_turn_cancels_it_and_the_session_takes_another() {
    let client = client().await;
    let mut session = client.session(&managed([read("hangs", 1), say("Back.")])).open().await.unwrap();
    let mut turn = session.turn("Fix it.");
    assert_eq!(label(&turn.next().await.unwrap().unwrap()), "tool_started");

    drop(turn);

    assert_eq!(session.last_turn().map(|turn| (turn.cancelled, turn.failed)), Some((true, false)));
    assert_eq!(session.turn("Again.").finish().await.unwrap(), "Back.");
    assert!(!session.last_turn().unwrap().cancelled);
    let items = client.archive(session.id()).await.unwrap().items(3..=3).await.unwrap();
    assert!(items[0].text().contains("interrupted, may have run"));
}

#[tokio::test]
async fn a_failure_comes_after_the_last_event() {
    let mut session = open(&managed([Err(ProviderError::fatal("no"))])).await;
    let mut turn = session.turn("Fix it.");

    assert!(matches!(turn.next().await, Ok(Some(SessionEvent::TurnEnded(report))) if report.failed));
    assert_eq!(turn.next().await.unwrap_err().kind(), ErrorKind::Provider);
}

#[tokio::test]
async fn a_model_that_never_answers_is_timed_out() {
    let mut session = open(&managed([]).retries(0).turn_timeout(Duration::ZERO)).await;

    assert_eq!(session.turn("Fix it.").finish().await.unwrap_err().kind(), ErrorKind::Provider);
}

#[tokio::test]
async fn a_host_can_compact_between_turns() {
    let mut session = open(&managed([say("Hi.")])).await;
    session.turn("Hello.").finish().await.unwrap();

    session.compact().finish().await.unwrap();

    assert_eq!(session.window_use().window, 2);
}

#[tokio::test]
async fn it_needs_a_provider_and_tools_that_it_can_run() {
    for agent in [Agent::new(Model::new("m-1", WINDOW)), agent().provider(Scripted(Mutex::default()))] {
        assert_eq!(open(&agent).await.turn("Hi.").finish().await.unwrap_err().kind(), ErrorKind::Config);
    }
}
