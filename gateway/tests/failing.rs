//! Providers, agents and stores that fail.

use serde_json::json;
use tokio::sync::oneshot;
use transom_sdk::Api;
use transom_test_kit::Asked;

use crate::support::*;

fn in_both_arms() -> impl Iterator<Item = (Api, bool)> {
    APIS.into_iter().flat_map(|api| [(api, false), (api, true)])
}

#[tokio::test]
async fn an_error_reaches_the_agent_unchanged_and_its_retry_is_the_same_turn() {
    for (api, is_treated) in in_both_arms() {
        let (rig, mut agent) = (Rig::start(is_treated, |_| {}).await, Agent::nameless(api, true));
        let cut = Speech { breaks_off: true, ..Speech::saying("HALF_SAID") };
        rig.provider.will([Act::Refuse(Refusal::Down), Act::Say(cut)]);

        let got = agent.turn(&rig, "Go.").await;
        assert!(
            got.status >= 500
                && got.text == rig.provider.seen()[0].answer
                && got.headers["x-request-id"] == "r-1"
        );
        assert!(agent.go_on(&rig).await.reply.is_none());
        agent.go_on(&rig).await;

        assert!(!rig.provider.last_prompt().contains("HALF_SAID"));
        assert_eq!((rig.turns().await, rig.sum("model_calls").await), (vec![FINISHED], 3));
        assert_eq!(rig.client.sessions().await.unwrap().len(), 1);
    }
}

#[tokio::test]
async fn a_turn_whose_agent_gives_up_or_is_refused_has_failed() {
    for (api, is_treated) in in_both_arms() {
        let (mut rig, mut agent) = (Rig::start(is_treated, |_| {}).await, Agent::new(api, false));
        rig.provider
            .will([Act::Refuse(Refusal::Busy), Act::Answer(401, json!({"error": {"message": "Who?"}}))]);

        assert_eq!(agent.turn(&rig, "One.").await.status, 429);
        assert_eq!(agent.turn(&rig, "Two.").await.text, r#"{"error":{"message":"Who?"}}"#);
        agent.turn(&rig, "Three.").await;

        assert_eq!(rig.all_turns().await, [FINISHED, FAILED, FAILED]);
    }
}

// https://github.com/headroomlabs-ai/headroom/issues/1054
#[tokio::test]
async fn a_managed_agent_never_sees_an_overflow_that_a_smaller_window_cures() {
    for (api, streams) in ways() {
        for refusal in [|| Act::Refuse(Refusal::TooLong), || Act::Answer(413, json!({}))] {
            let (rig, mut agent) = (Rig::managing().await, Agent::new(api, streams));
            rig.provider.will(reads(5));
            let small_only =
                move |asked: &Asked| if asked.rounds.len() < 5 { say("Done.") } else { refusal() };
            rig.provider.world().otherwise = Some(Box::new(small_only));

            assert_eq!(agent.turn(&rig, "Go.").await.said(), "Done.");

            assert_eq!((rig.turns().await, rig.sum("overflows").await), (vec![FINISHED], 1));
        }
    }
}

#[tokio::test]
async fn an_error_in_a_hidden_round_ends_the_stream_in_the_apis_own_way() {
    for (api, event) in [
        (Api::Chat, r#"data: {"error""#),
        (Api::Responses, "response.failed"),
        (Api::Anthropic, "event: error"),
    ] {
        let (rig, mut agent) = (Rig::managing().await, Agent::new(api, true));
        rig.provider.will([search("anything"), Act::Refuse(Refusal::Busy)]);

        let got = agent.turn(&rig, "Go.").await;

        assert!(got.text.contains(event) && got.text.contains("Slow down."), "{}", got.text);
        assert_eq!(agent.go_on(&rig).await.said(), "Done.");
    }
}

#[tokio::test]
async fn an_agent_that_hangs_up_cancels_the_call_and_its_turn() {
    for (api, is_treated) in in_both_arms() {
        let (mut rig, mut agent) = (Rig::start(is_treated, |_| {}).await, Agent::new(api, true));
        let (mut release, stall) = oneshot::channel();
        rig.provider.will([Act::Stall(Speech::saying("Early words"), stall)]);
        agent.says("One.");

        drop(agent.request(&rig).send().await.unwrap());

        release.closed().await;
        agent.turn(&rig, "Two.").await;
        assert_eq!(rig.all_turns().await, [FINISHED, CANCELLED]);
    }
}

#[tokio::test]
async fn requests_pass_as_they_come_once_the_store_has_failed() {
    let (rig, mut agent) = (Rig::managing().await, Agent::new(Api::Chat, false));
    agent.turn(&rig, "One.").await;

    std::fs::remove_file(rig.home.path().join("sessions.db")).unwrap();

    assert_eq!(agent.turn(&rig, "Two.").await.said(), "Done.");
    assert!(!rig.provider.prompts().pop().unwrap().offers("new_context"));
}

#[tokio::test]
async fn with_the_control_plane_down_a_new_gateway_follows_the_cached_flags() {
    let mut rig = Rig::managing().await;
    Agent::nameless(Api::Chat, false).turn(&rig, "One.").await;
    rig.client.flush().await.unwrap();

    rig.plane.set(|world| world.stopped = true);
    rig.restart().await;

    Agent::nameless(Api::Chat, false).turn(&rig, "Two.").await;
    assert!(rig.provider.prompts().pop().unwrap().offers("new_context"));
}

#[tokio::test]
async fn a_provider_that_cannot_be_reached_is_an_error_in_the_apis_own_form() {
    let unused = tokio::net::TcpSocket::new_v4().unwrap();
    unused.bind("127.0.0.1:0".parse().unwrap()).unwrap();
    let url = format!("http://{}/v1", unused.local_addr().unwrap());
    let rig = Rig::start(true, |settings| settings.anthropic = url.parse().unwrap()).await;

    let got = Agent::new(Api::Anthropic, true).turn(&rig, "Go.").await;

    assert!(got.status == 502 && got.text.contains(r#""type":"api_error""#), "{}", got.text);
}
