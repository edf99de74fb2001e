//! Replies that did not simply finish.

use transom_sdk::{Error, ErrorKind, Item, Native, OpaqueKind, Reply, StopReason};

use crate::support::*;

fn stopped(step: Step, stop: StopReason) -> Step {
    step.map(|reply| reply.with_stop(stop))
}

fn reason(error: &Error) -> String {
    assert_eq!(error.kind(), ErrorKind::Provider);
    std::error::Error::source(error).unwrap().to_string()
}

#[tokio::test]
async fn a_refusal_fails_the_turn_with_its_reason_and_leaves_the_window() {
    let mut host = Host::new(plain).await;
    host.turn("Hello.", [say("Hi.")]).await;

    let refusal = stopped(say("That is against the policy."), StopReason::Refusal);
    let error = host.try_turn("Something forbidden.", [refusal]).await.unwrap_err();

    assert!(
        reason(&error).ends_with("That is against the policy.") && host.session.last_turn().unwrap().failed
    );
    host.turn("Something else.", [say("Done.")]).await;
    assert_eq!(texts(host.last_request()), ["Hello.", "Hi.", "Something else."]);
}

#[tokio::test]
async fn a_refusal_of_a_tools_result_runs_no_call_and_keeps_the_earlier_work() {
    let mut host = Host::new(plain).await;
    let steps = [read("a.rs", 9), read("poison.rs", 9), stopped(read("b.rs", 9), StopReason::Refusal)];

    host.try_turn("Fix it.", steps).await.unwrap_err();
    host.turn("Continue.", [say("Done.")]).await;

    assert_eq!(host.outputs().len(), 2);
    let request = host.last_request();
    assert!(
        mentions(request, "top of a.rs")
            && mentions(request, "It had called read")
            && !mentions(request, "poison")
    );
}

#[tokio::test]
async fn a_call_that_was_cut_off_is_never_run_and_the_model_is_told() {
    let cut_off = || stopped(read("a.rs", 9), StopReason::Length);
    let mut host = Host::new(plain).await;

    host.turn("Fix it.", [cut_off(), say("Done.")]).await;
    assert!(texts(host.last_request())[1].contains("none of its tool calls was run"));
    let error = host.try_turn("Again.", [cut_off(), cut_off(), cut_off()]).await.unwrap_err();

    assert!(reason(&error).ends_with("raise `max_output_tokens`") && host.outputs().is_empty());
}

#[tokio::test]
async fn a_reply_with_no_answer_fails_the_turn() {
    let thought = Ok(Reply::new(vec![Item::opaque(OpaqueKind::Reasoning, Native::new("api", "{}"))]));
    for (step, why) in [(say(" "), "was empty"), (stopped(thought, StopReason::Length), "max_output_tokens")]
    {
        let mut host = Host::new(plain).await;

        let error = host.try_turn("Fix it.", [step]).await.unwrap_err();

        assert!(reason(&error).contains(why) && host.session.last_turn().unwrap().failed);
        host.turn("Again.", [say("Done.")]).await;
    }
}

#[tokio::test]
async fn a_paused_reply_goes_back_as_it_is_and_the_turn_goes_on() {
    let searching = Item::opaque(OpaqueKind::Reasoning, Native::new("api", r#"{"type": "server_tool_use"}"#));
    let paused =
        Reply::new(vec![Item::assistant("Searching."), searching.clone()]).with_stop(StopReason::Paused);
    let mut host = Host::new(fresh).await;
    host.session.begin_turn("Look it up.").await.unwrap();

    host.play([Ok(paused)]).await.unwrap();

    let request = host.session.next_request().await.unwrap().unwrap();
    assert_eq!(request.items().last().unwrap().native(), searching.native());
    host.session.record_reply(&request, say("Found.")).await.unwrap();
    assert_eq!(host.session.last_turn().map(|turn| (turn.model_calls, turn.failed)), Some((2, false)));
}
