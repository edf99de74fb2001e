//! The summary path.

use transom_sdk::Source::{Guidance, Model, Summary, Tool, User};
use transom_sdk::{CompactionOutcome, CompactionStatus, ProviderError, Purpose, Trigger};

use crate::support::*;

#[tokio::test]
async fn the_next_window_holds_past_requests_the_summary_the_task_and_the_newest_step() {
    let mut host = Host::new(plain).await;
    host.turn("Use tabs.", [say("I will.")]).await;

    host.turn("Fix it.", then_done(reads(8, 900))).await;

    let next = host.requests_in(2)[0];
    assert_eq!(sources(next), [Guidance, User, Summary, User, Model, Tool]);
    let expected = [
        "<earlier_request>\nUse tabs.\n</earlier_request>".to_owned(),
        format!("<conversation_summary covers_items=\"1-17\">\n{SUMMARY}\n</conversation_summary>"),
        "Fix it.".to_owned(),
        r#"{"path":"src/part8.rs","tokens":900}"#.to_owned(),
        file("src/part8.rs", 900),
    ];
    assert_eq!(texts(next)[1..], expected);
    assert_eq!((next.instructions(), tool_names(next)), ("You fix bugs.", vec!["read"]));
}

#[tokio::test]
async fn the_summary_request_extends_the_last_prompt() {
    let mut host = Host::new(plain).await;

    host.turn("Fix it.", then_done(reads(8, 900))).await;

    let (last, asked) = (host.requests_in(1).pop().unwrap(), host.requests(Purpose::Summary)[0]);
    let (question, before) = asked.items().split_last().unwrap();
    assert_eq!(
        (asked.instructions(), asked.tools(), before),
        (last.instructions(), last.tools(), last.items())
    );
    assert!(question.text().contains("write a summary"));
}

#[tokio::test]
async fn a_later_summary_sees_the_earlier_one_and_replaces_it() {
    let mut host = Host::new(plain).await;
    host.summaries.extend([summary("FIRST"), summary("SECOND")]);

    host.turn("Fix it.", then_done(reads(16, 900))).await;

    assert!(mentions(host.requests(Purpose::Summary)[1], "FIRST"));
    assert!(mentions(host.last_request(), "SECOND") && !mentions(host.last_request(), "FIRST"));
}

#[tokio::test]
async fn a_summary_request_that_is_too_long_is_made_in_parts() {
    let mut host = Host::new(plain).await;
    host.summaries.extend([overflow(), summary("PART ONE")]);

    host.turn("Fix it.", then_done(reads(8, 900))).await;

    let parts = &host.requests(Purpose::Summary)[1..];
    assert!(mentions(parts[0], "top of src/part1.rs") && mentions(parts[1], "PART ONE"));
    assert!(mentions(parts.last().unwrap(), "end of src/part7.rs"));
    assert_eq!(host.recorder.compactions()[0].outcome, Some(CompactionOutcome::Ok));
}

#[tokio::test]
async fn without_a_summary_a_full_window_falls_back_and_the_turn_goes_on() {
    let mut host = Host::new(plain).await;
    host.summaries.push_back(Err(ProviderError::fatal("no")));

    host.turn("Fix it.", then_done(reads(8, 900))).await;

    assert_eq!(host.recorder.compactions()[0].outcome, Some(CompactionOutcome::Fallback));
    assert!(mentions(host.last_request(), "Fix it.") && mentions(host.last_request(), "src/part7.rs"));
}

#[tokio::test]
async fn without_a_summary_a_manual_compaction_fails_and_gives_nothing_up() {
    let mut host = Host::new(plain).await;
    host.turn("Hello.", [say("Hi.")]).await;
    host.summaries.extend(vec![say(" "); 4]);

    host.compact().await;
    host.turn("Again.", [say("Hi.")]).await;

    assert_eq!(host.recorder.lifecycle(), whole_life(Trigger::Manual, CompactionStatus::Failed));
    assert_eq!(texts(host.last_request()), ["Hello.", "Hi.", "Again."]);
}

#[tokio::test]
async fn a_failed_manual_compaction_of_an_overfull_window_does_not_cost_the_turn() {
    let mut host = Host::new(plain).await;
    host.summaries.extend(vec![Err(ProviderError::fatal("no")); 2]);
    host.session.begin_turn("Fix it.").await.unwrap();
    host.play(reads(4, 1_950)).await.unwrap();

    host.session.request_compaction().await.unwrap();
    host.play([say("Done.")]).await.unwrap();

    assert_eq!(host.recorder.outcomes(), [CompactionOutcome::Failed, CompactionOutcome::Fallback]);
}
