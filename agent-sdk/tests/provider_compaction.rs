//! The `provider` strategy.

use transom_sdk::CompactionOutcome::{self, Fallback};
use transom_sdk::Source::{Model as Assistant, Summary, Tool, User};
use transom_sdk::{
    Api, CompactionStatus, ErrorKind, Model, ProviderCompaction, ProviderError, Purpose, Request,
    SessionBuilder, Strategy, Trigger,
};

use crate::mock::{Mock, Speech};
use crate::support::*;

fn provider(session: SessionBuilder) -> SessionBuilder {
    using(Strategy::Provider)(session).id("s-1")
}

fn blocks(request: &Request) -> Vec<&str> {
    request.items().iter().filter_map(|item| Some(item.native()?.json())).collect()
}

fn stale() -> Step {
    Err(ProviderError::stale_block("bad signature"))
}

/// Its window opens with a block that stands for a fact and three reads.
async fn host_with_a_block() -> Host {
    let mut host = Host::new(provider).await;
    host.turn("The vault code is 4417.", then_done(reads(3, 900))).await;
    host.compact().await;
    host
}

/// Its trigger is at 56,000 tokens, and its turn has come just past that.
async fn host_at_its_threshold() -> Host {
    let model = Model::new("m-1", 64_000).provider_compaction(ProviderCompaction::AtThreshold);
    let mut host = Host::on(&client().await, agent_of(model), provider).await;
    host.context_window = 64_000;
    host.session.begin_turn("Fix it.").await.unwrap();
    host.play(reads(7, 8_100)).await.unwrap();
    host
}

fn compaction_by_anthropic(request: &Request, summary: &str) -> Step {
    Mock::new(Api::Anthropic, "m-1", 99_000).exchange(request, Ok(Speech::saying(summary))).reply
}

#[tokio::test]
async fn on_demand_the_block_opens_the_next_window_before_the_task_and_the_newest_step() {
    let mut host = Host::new(provider).await;
    host.summaries.push_back(block("OPAQUE"));

    host.turn("Fix it.", then_done(reads(8, 900))).await;

    let asked = host.requests(Purpose::ProviderCompaction)[0];
    assert_eq!(asked.items(), host.requests_in(1).pop().unwrap().items());
    assert_eq!(sources(host.last_request()), [Summary, User, Assistant, Tool]);
    assert_eq!(blocks(host.last_request()), [r#"{"content":"OPAQUE"}"#]);
    assert_eq!(host.recorder.outcomes(), [CompactionOutcome::Ok]);
}

#[tokio::test]
async fn at_a_threshold_the_provider_starts_the_same_lifecycle() {
    let mut host = host_at_its_threshold().await;
    let request = host.next_turn_request().await.unwrap().unwrap();
    assert_eq!((request.compaction_threshold(), host.window()), (Some(56_000), 1));

    host.session.record_reply(&request, compaction_by_anthropic(&request, "OPAQUE")).await.unwrap();
    host.play([say("Done.")]).await.unwrap();

    assert_eq!(host.recorder.lifecycle(), whole_life(Trigger::Auto, CompactionStatus::Completed));
    assert_eq!(sources(host.last_request()), [Summary, User, Assistant, Tool]);
    assert!(blocks(host.last_request())[0].contains("OPAQUE"));
    assert!(host.requests(Purpose::ProviderCompaction).is_empty());
}

#[tokio::test]
async fn a_veto_at_the_threshold_discards_the_block_and_the_turn_is_answered() {
    let mut host = host_at_its_threshold().await;
    host.recorder.veto(&[Trigger::Auto]);
    let request = host.next_turn_request().await.unwrap().unwrap();

    host.session.record_reply(&request, compaction_by_anthropic(&request, "OPAQUE")).await.unwrap();
    host.play([say("Done.")]).await.unwrap();

    let again = host.last_request();
    assert_eq!((again.items(), again.compaction_threshold()), (request.items(), None));
}

#[tokio::test]
async fn an_empty_block_at_the_threshold_falls_back_to_a_summary() {
    let mut host = host_at_its_threshold().await;
    let request = host.next_turn_request().await.unwrap().unwrap();

    host.session.record_reply(&request, compaction_by_anthropic(&request, "")).await.unwrap();
    host.play([say("Done.")]).await.unwrap();

    assert!(host.recorder.outcomes() == [Fallback] && mentions(host.last_request(), SUMMARY));
}

#[tokio::test]
async fn between_turns_a_threshold_model_is_asked_by_a_request_that_it_can_take() {
    let mut host = host_at_its_threshold().await;
    host.play([say("Done.")]).await.unwrap();
    host.session.request_compaction().await.unwrap();
    let request = host.session.next_request().await.unwrap().unwrap();

    host.session.record_reply(&request, compaction_by_anthropic(&request, "OPAQUE")).await.unwrap();
    assert!(host.next_turn_request().await.unwrap().is_none());
    host.turn("Again.", [say("Done.")]).await;

    assert_eq!(sources(host.last_request()), [Summary, User]);
    assert_eq!(host.recorder.outcomes(), [CompactionOutcome::Ok]);
}

#[tokio::test]
async fn every_failure_of_the_provider_falls_back_to_a_summary() {
    let failures = [
        vec![Err(ProviderError::fatal("no such route"))],
        vec![busy(); 3],
        vec![overflow()],
        vec![stale()],
        vec![say("An answer, and no block.")],
        vec![block(&file("block", 8_000))],
    ];
    for failure in failures {
        let mut host = Host::new(provider).await;
        host.summaries.extend(failure);

        host.turn("Fix it.", then_done(reads(8, 900))).await;

        let ended = &host.recorder.compactions()[0];
        assert_eq!((ended.strategy, ended.outcome), (Strategy::Provider, Some(Fallback)));
        assert!(
            mentions(host.last_request(), SUMMARY) && blocks(host.last_request()).is_empty(),
            "{ended:?}"
        );
    }
}

#[tokio::test]
async fn a_model_that_has_not_opted_in_is_never_asked() {
    let mut host = Host::on(&client().await, agent_of(Model::new("m-1", WINDOW)), provider).await;

    host.turn("Fix it.", then_done(reads(8, 900))).await;

    assert!(host.requests(Purpose::ProviderCompaction).is_empty() && mentions(host.last_request(), SUMMARY));
    assert_eq!(host.recorder.outcomes(), [CompactionOutcome::Ok]);
    assert!(host.recorder.warnings()[0].contains("not set up for provider compaction"));
}

#[tokio::test]
async fn a_window_under_the_providers_least_threshold_is_summarised_and_that_is_no_fallback() {
    let model = Model::new("m-1", 64_000).provider_compaction(ProviderCompaction::AtThreshold);
    let mut host = Host::on(&client().await, agent_of(model), provider).await;
    host.context_window = 64_000;
    host.turn("Hello.", [say("Hi.")]).await;

    host.compact().await;

    let ended = &host.recorder.compactions()[0];
    assert_eq!((ended.strategy, ended.outcome), (Strategy::Summary, Some(CompactionOutcome::Ok)));
}

#[tokio::test]
async fn a_model_whose_provider_cannot_compact_is_excluded_from_a_rollout_of_that() {
    let plane = Plane::start().await;
    let file = "rollouts.r = { set.summary_mode = 'provider', stages = [{ percent = 100 }] }";
    plane.publish_definitions(&file.parse().unwrap(), |snapshot| snapshot.serve("r", 1, 1));
    let (client, bare) = (plane.client().await, Model::new("m-1", WINDOW));

    for model in [bare.clone(), bare.provider_compaction(ProviderCompaction::AtThreshold), model(WINDOW)] {
        Host::on(&client, agent_of(model), plain).await;
    }

    client.flush().await.unwrap();
    let events = plane.events();
    let reasons: Vec<_> = events.iter().map(|event| event["assignments"][0]["reason"].as_str()).collect();
    assert_eq!(reasons, [Some("unsupported"), Some("unsupported"), None]);
}

// https://github.com/openai/codex/issues/45401
#[tokio::test]
async fn a_block_goes_back_to_its_issuer_and_another_model_gets_the_plain_log() {
    for (agent, is_issuer) in [(agent(), true), (agent_of(Model::new("m-2", WINDOW)), false)] {
        let client = host_with_a_block().await.client;
        let mut host = Host::on(&client, agent, provider).await;

        host.turn("Go on.", [say("Done.")]).await;

        let request = host.last_request();
        assert_eq!(blocks(request).len(), usize::from(is_issuer));
        assert_eq!([mentions(request, "4417"), mentions(request, "end of src/part3.rs")], [!is_issuer; 2]);
    }
}

#[tokio::test]
async fn a_block_that_its_issuer_refuses_gives_way_to_the_plain_log_and_then_to_summaries() {
    let mut host = host_with_a_block().await;

    host.turn("Go on.", then_done([vec![stale()], reads(6, 900)].concat())).await;

    let plain = host.requests_in(3)[0];
    assert!(blocks(plain).is_empty());
    assert_eq!(texts_from(plain, User), ["The vault code is 4417.", "Go on."]);
    assert_eq!(host.recorder.outcomes(), [CompactionOutcome::Ok, Fallback]);
    assert_eq!(host.requests(Purpose::ProviderCompaction).len(), 1);
}

#[tokio::test]
async fn a_refusal_of_blocks_that_were_never_sent_fails_the_turn() {
    let mut host = host_with_a_block().await;

    host.has_trials = true;

    let error = host.try_turn("Go on.", vec![stale(); 9]).await.unwrap_err();

    assert_eq!(error.kind(), ErrorKind::Provider);
    host.turn("Again.", [say("Done.")]).await;
}
