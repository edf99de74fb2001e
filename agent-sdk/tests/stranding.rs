//! Ways in which a session could lose its task or be left unable to go on.

use transom_sdk::{CompactionOutcome, ErrorKind, ProviderError, Purpose, Reply, Strategy, Usage};

use crate::support::*;

const TASK: &str = "Rename foo to bar in every file.";

#[tokio::test]
async fn an_interrupted_task_outlives_compactions_until_a_turn_is_answered() {
    for strategy in STRATEGIES {
        let mut host = Host::new(using(strategy)).await;
        host.session.begin_turn(TASK).await.unwrap();
        host.play(reads(2, 100)).await.unwrap();
        let quoted = format!("<interrupted_request>\n{TASK}\n</interrupted_request>");

        host.turn("Continue.", then_done(reads(20, 900))).await;

        assert!(host.window() > 2 && mentions(host.last_request(), &quoted), "{strategy}");
        host.turn("Now something else.", then_done(reads(12, 900))).await;
        assert!(!mentions(host.last_request(), &quoted), "{strategy}");
    }
}

#[tokio::test]
async fn compacting_after_a_failed_turn_leaves_behind_what_the_provider_refuses() {
    for strategy in [Strategy::Summary, Strategy::Incremental] {
        let mut host = Host::new(using(strategy)).await;
        let filtered = || Err(ProviderError::fatal("blocked by the content filter"));
        let steps = [reads(3, 900), vec![read("poison.rs", 50), filtered()]].concat();
        host.try_turn(TASK, steps).await.unwrap_err();

        host.summaries.push_back(filtered());
        host.compact().await;
        host.turn("Continue.", [say("Done.")]).await;

        assert_eq!(host.recorder.compactions()[0].outcome, Some(CompactionOutcome::Fallback));
        assert!(mentions(host.last_request(), TASK) && !mentions(host.last_request(), "poison.rs"));
    }
}

#[tokio::test]
async fn a_wrong_key_costs_no_history() {
    for strategy in [Strategy::Summary, Strategy::Incremental] {
        let mut host = Host::new(using(strategy)).await;
        let refused = || Err(ProviderError::fatal("wrong key").for_every_request());
        host.summaries.extend([refused(), refused()]);

        host.try_turn(TASK, [reads(8, 900), vec![refused()]].concat()).await.unwrap_err();

        assert_eq!(host.window(), 1, "{strategy}");
    }
}

#[tokio::test]
async fn a_request_over_the_window_that_the_server_states_fails_at_once_and_alone() {
    let mut host = Host::new(plain).await;
    host.turn("Hello.", [say("Hello.")]).await;
    let refusal = Err(ProviderError::overflow("prompt is too long: 5100 tokens > 4000 maximum"));

    let error = host.try_turn(&file("spec", 5_000), [refusal]).await.unwrap_err();

    assert_eq!((error.kind(), host.recorder.compactions().len()), (ErrorKind::ContextFull, 0));
    host.turn("Never mind.", [say("Done.")]).await;
    assert!(host.requests(Purpose::Turn).last().unwrap().estimated_tokens() < 4_000);
}

#[tokio::test]
async fn one_odd_signal_does_not_shrink_the_window() {
    let counted = |tokens| Ok(Reply::text("Noted.").with_usage(Usage::new(tokens, 2)));
    let confirmed =
        Err(ProviderError::overflow(format!("prompt is too long: 9000 tokens > {WINDOW} maximum")));
    let mut host = Host::new(plain).await;
    let trigger = host.session.window_use().trigger_tokens;

    host.turn("One.", [counted(100)]).await;
    host.turn("Two.", [counted(95)]).await;
    host.turn("Three.", [read("a.b64", 900), confirmed, say("Done.")]).await;

    assert_eq!(host.session.window_use().trigger_tokens, trigger);
}

#[tokio::test]
async fn a_resumed_session_tries_the_configured_window_again() {
    let client = client().await;
    let mut host = Host::on(&client, agent(), |session| session.id("s")).await;
    let trigger = host.session.window_use().trigger_tokens;
    host.turn(TASK, [read("a.rs", 900), overflow(), say("Done.")]).await;
    assert!(host.session.window_use().trigger_tokens < trigger);

    let resumed = client.session(&agent()).id("s").open().await.unwrap();

    assert_eq!(resumed.window_use().trigger_tokens, trigger);
}
