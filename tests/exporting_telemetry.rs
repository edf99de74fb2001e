//! What `chat` sends to an OTLP receiver.

mod collector;
mod own_loop;
#[cfg(unix)]
mod serving;
mod variables;

use opentelemetry_proto::tonic::trace::v1::Span;
use opentelemetry_proto::tonic::trace::v1::span::SpanKind;
use opentelemetry_proto::tonic::trace::v1::status::StatusCode;
use serde_json::{Value, json};

use crate::support::{Answer, Asked, Chat, MockModel, assert_contains, filler};
use collector::{Collector, assert_has, assert_under, object};

/// It stands for everything private, and must be in no exported byte.
const MARKER: &str = "PLUM7731";

fn has_failed(span: &Span) -> bool {
    span.status.as_ref().is_some_and(|status| status.code() == StatusCode::Error)
}

fn flag_event(span: &Span, key: &str) -> Value {
    let events = span.events.iter().filter(|event| event.name == "feature_flag.evaluation");
    events.map(|event| object(&event.attributes)).find(|event| event["feature_flag.key"] == key).unwrap()
}

#[test]
fn a_summary_is_a_call_under_a_compaction_under_a_turn_with_the_providers_counts() {
    let (collector, model) = (Collector::start(), MockModel::start(4_000, |_| Answer::Say(MARKER.into())));
    let mut home = collector.home();
    home.set("TRANSOM_USER", MARKER);
    let mut chat = Chat::start(&home, &format!("{} --session s-1", model.options()));
    let mut turns = 0;
    while chat.compactions("outcome").is_empty() {
        turns += 1;
        assert!(turns < 100, "the window never filled");
        chat.say(&format!("{MARKER} {}", filler(turns, 700)));
    }
    let shown = chat.events.iter().find(|event| event["status"] == "completed").unwrap().clone();
    assert_eq!(chat.leave(), Some(0));

    let (asked, calls) = (model.asked(), collector.spans("chat mock"));
    assert_eq!((asked.len(), calls.len()), (turns + 1, turns + 1));
    for (asked, call) in asked.iter().zip(&calls) {
        assert_eq!((call.kind(), has_failed(call)), (SpanKind::Client, false));
        let expected = json!({
            "gen_ai.operation.name": "chat",
            "gen_ai.provider.name": "openai",
            "gen_ai.request.model": "mock",
            "gen_ai.conversation.id": "s-1",
            "gen_ai.response.finish_reasons": ["stop"],
            "gen_ai.usage.input_tokens": asked.tokens(),
            "gen_ai.usage.output_tokens": 10,
            "server.address": "127.0.0.1",
            "transom.request.purpose": if asked.is_for_summary() { "summary" } else { "turn" },
        });
        assert_has(&object(&call.attributes), expected);
    }
    let (turn, compaction) =
        (&collector.spans("invoke_agent")[turns - 1], collector.only_span("transom.compact"));
    assert_under(&calls[turns - 1], &compaction);
    assert_under(&compaction, turn);
    assert_under(&calls[turns], turn);
    assert_has(&object(&calls[turns].attributes), json!({"gen_ai.conversation.compacted": true}));
    let expected = json!({
        "transom.compaction.tokens_before": shown["tokens_before"],
        "transom.compaction.tokens_after": shown["tokens_after"],
        "transom.compaction.summary_tokens": 10,
    });
    assert_has(&object(&compaction.attributes), expected);

    let durations = collector.points("transom.compaction.duration", "s");
    let labels = json!({
        "gen_ai.provider.name": "openai",
        "gen_ai.request.model": "mock",
        "transom.strategy": "summary",
        "transom.compaction.trigger": "auto",
        "transom.outcome": "ok",
    });
    assert_eq!((durations.len(), durations[0].count, &durations[0].labels), (1, 1, &labels));
    let count = |name| collector.points(name, "s").iter().map(|point| point.count as usize).sum::<usize>();
    assert_eq!(count("gen_ai.invoke_agent.duration"), turns);
    assert_eq!(count("gen_ai.client.inference.duration"), turns + 1);
    let sent = asked.iter().map(Asked::tokens).sum::<u64>();
    assert_eq!(collector.tokens("gen_ai.client.inference.usage.input_tokens"), sent);
    assert_eq!(collector.tokens("gen_ai.client.inference.operation.input_tokens"), sent);
    assert_eq!(collector.tokens("gen_ai.client.inference.usage.output_tokens"), 10 * calls.len() as u64);
    assert_eq!(collector.tokens("transom.compaction.tokens_before"), shown["tokens_before"]);
    assert_eq!(collector.tokens("transom.compaction.tokens_after"), shown["tokens_after"]);
    assert_eq!(collector.resource()["service.name"], "transom-chat");
    assert!(collector.has_seen("s-1") && !collector.has_seen(MARKER));
}

#[test]
fn a_fresh_window_makes_no_call_and_its_retrieval_is_counted_without_the_query() {
    let model = MockModel::start(8_000, |asked| match asked.last("user").unwrap_or_default() {
        text if text.ends_with("Note it") => {
            Answer::Call("notes_write_file", json!({"path": MARKER, "text": MARKER}))
        }
        text if text.ends_with("Invent a tool") => Answer::Call(MARKER, json!({})),
        text if text.ends_with("Find it") => {
            Answer::Call("history_search_contents", json!({"query": MARKER}))
        }
        _ => Answer::Say("Done.".into()),
    });
    let collector = Collector::start();
    let home = collector.home();
    home.ok("opt in");
    let mut chat = Chat::start(&home, &model.options());
    for line in [&format!("The hint is {MARKER}"), "Note it", "Invent a tool", "/compact", "Find it"] {
        chat.say(line);
    }
    assert_eq!(chat.leave(), Some(0));

    assert_contains(model.asked().last().unwrap().last("tool").unwrap(), MARKER);
    let compaction = collector.only_span("transom.compact");
    let expected = json!({
        "transom.strategy": "fresh_window",
        "transom.compaction.trigger": "manual",
        "transom.compaction.summary_tokens": 0,
        "transom.outcome": "ok",
    });
    assert_has(&object(&compaction.attributes), expected);
    assert!(collector.spans("chat mock").iter().all(|call| call.parent_span_id != compaction.span_id));
    let search = collector.only_span("execute_tool history_search_contents");
    assert_under(&search, collector.spans("invoke_agent").last().unwrap());
    let found = object(&search.attributes);
    assert_has(&found, json!({"transom.retrieval.miss": false, "transom.outcome": "ok"}));
    assert_eq!(collector.tokens("transom.retrieval.tokens"), found["transom.retrieval.tokens"]);
    assert_eq!(collector.points("gen_ai.execute_tool.duration", "s").len(), 2);
    let expected =
        json!({"feature_flag.result.value": true, "feature_flag.result.reason": "targeting_match"});
    assert_has(&flag_event(&collector.only_span("transom.read_flags"), "token_budget"), expected);
    assert!(!collector.has_seen(MARKER));
}

#[cfg(unix)]
#[test]
fn a_failed_turn_is_an_error_without_the_providers_words_and_a_cancelled_one_is_not() {
    let model = MockModel::start(4_000, |asked| match asked.last("user") {
        Some("Think forever") => Answer::Hang,
        _ => Answer::RefuseKey,
    });
    let collector = Collector::start();
    let mut home = collector.home();
    home.set("OPENAI_API_KEY", MARKER);
    let mut chat = Chat::start(&home, &model.options());
    chat.send("Hello");
    chat.read_until(&["error"]);
    chat.send("Think forever");
    crate::support::eventually("the model is asked again", || model.asked().get(1).cloned());
    chat.press_ctrl_c();
    chat.read_until(&["cancelled"]);
    assert_eq!(chat.leave(), Some(1));

    for (name, error_type) in [("invoke_agent", "provider"), ("chat mock", "fatal")] {
        let spans = collector.spans(name);
        assert_eq!(spans.iter().map(has_failed).collect::<Vec<_>>(), [true, false]);
        assert_has(
            &object(&spans[0].attributes),
            json!({"transom.outcome": "failed", "error.type": error_type}),
        );
        assert_has(
            &object(&spans[1].attributes),
            json!({"transom.outcome": "cancelled", "error.type": null}),
        );
    }
    assert!(!collector.has_seen("Incorrect key") && !collector.has_seen(MARKER));
}
