//! A managed conversation: windows, hidden rounds and streams.

use std::time::Duration;

use serde_json::json;
use tokio::sync::oneshot;
use transom_flags::Definitions;
use transom_sdk::Api;

use crate::support::*;

#[tokio::test]
async fn an_agent_works_through_three_windows_and_finds_what_the_first_one_read() {
    for (api, streams) in ways() {
        let (rig, mut agent) = (Rig::managing().await, Agent::new(api, streams));
        rig.provider.will(
            [read("ERR_4417", 50)].into_iter().chain(reads(22)).chain([search("ERR_4417"), say("Found.")]),
        );

        let got = agent.turn(&rig, "Read it all.").await;

        assert_eq!(got.said(), "Let me look. Found.");
        assert!(
            rig.provider.last_prompt().contains("top of ERR_4417")
                && rig.provider.last_prompt().contains("Read it all.")
        );
        let switches = rig.events("window_switch").await.len();
        let prompts = rig.provider.prompts();
        let restarts =
            prompts.windows(2).filter(|pair| !pair[1].rendered.starts_with(&pair[0].rendered)).count();
        assert!(switches >= 2 && restarts == switches, "requests only grow within a window");
        assert_eq!(rig.turns().await, [FINISHED]);
        assert_eq!(rig.sum("input_tokens").await, prompts.iter().map(|prompt| prompt.tokens()).sum::<u64>());
        let usage = got.reply.unwrap().usage().map(|usage| usage.input_tokens);
        assert_eq!(usage, Some(prompts.last().unwrap().tokens()).filter(|_| api != Api::Chat || !streams));
    }
}

// https://github.com/headroomlabs-ai/headroom/issues/2089
#[tokio::test]
async fn a_reply_may_call_a_built_in_tool_among_the_agents_own() {
    for (api, streams) in ways() {
        let (rig, mut agent) = (Rig::managing().await, Agent::new(api, streams));
        let page = |name| ("read", json!({"name": name, "tokens": 5}));
        let saving = ("notes_write_file", json!({"path": "plan.md", "text": "Keep going."}));
        rig.provider.will([calling("Both.", &[page("a.txt"), saving, page("b.txt")])]);

        assert_eq!(agent.turn(&rig, "Go.").await.said(), "Done.");

        let rounds = rig.provider.prompts().pop().unwrap().rounds;
        let results = Vec::from_iter(rounds.iter().map(|(_, result)| &result[..12]));
        assert_eq!(results, ["top of a.txt", "Saved: the n", "top of b.txt"]);
    }
}

// https://github.com/headroomlabs-ai/headroom/issues/3587
#[tokio::test]
async fn words_reach_the_agent_as_they_come_in_either_arm_and_in_a_hidden_round() {
    for (api, is_treated) in APIS.into_iter().flat_map(|api| [(api, false), (api, true)]) {
        let (rig, mut agent) = (Rig::start(is_treated, |_| {}).await, Agent::new(api, true));
        let (release, stall) = oneshot::channel();
        rig.provider.will(
            is_treated
                .then(|| search("anything"))
                .into_iter()
                .chain([Act::Stall(Speech::saying("Early"), stall)]),
        );
        agent.says("Go.");

        let mut response = agent.request(&rig).send().await.unwrap();

        while !String::from_utf8_lossy(&response.chunk().await.unwrap().unwrap()).contains("Early") {}
        release.send(()).unwrap();
    }
}

// https://github.com/headroomlabs-ai/headroom/issues/3019
#[tokio::test]
async fn real_events_keep_a_stream_alive_through_a_slow_summary_and_the_reply_follows() {
    for (api, sign) in
        [(Api::Chat, r#""delta":{}"#), (Api::Responses, "response.in_progress"), (Api::Anthropic, "ping")]
    {
        let rig = Rig::start(false, |settings| settings.keep_alive = Duration::from_millis(5)).await;
        let flags: Definitions = "[flags.gateway_summaries]\ndefault = true".parse().unwrap();
        rig.plane.publish_definitions(&flags, |snapshot| snapshot);
        rig.plane.reaches(&rig.client).await;
        let (mut agent, (release, stall)) = (Agent::new(api, true), oneshot::channel());
        rig.provider.will([say(&"abc ".repeat(6_000))]);
        agent.turn(&rig, "Write at length.").await;
        rig.provider.world().summaries.push_back(Act::Stall(
            Speech::saying(format!("Asked to write at length, it wrote: {}", "abc ".repeat(80))),
            stall,
        ));
        agent.says(&"xyz ".repeat(4_800));

        let mut response = agent.request(&rig).send().await.unwrap();

        let mut stream = String::new();
        while !stream.contains(sign) {
            stream += str::from_utf8(&response.chunk().await.unwrap().unwrap()).unwrap();
        }
        release.send(()).unwrap();
        stream += &response.text().await.unwrap();
        let got = agent.read(axum::http::Response::new(stream).into()).await;
        assert_eq!(got.said(), "Done.");
        let prompt = rig.provider.last_prompt();
        assert!(prompt.contains("Asked to write at length"), "{prompt}");
    }
}

#[tokio::test]
async fn old_results_are_masked_and_a_later_question_brings_one_back_with_no_call() {
    for api in APIS {
        let (rig, mut agent) = (Rig::start(false, |_| {}).await, Agent::new(api, true));
        let flags = "[flags]\ngateway_summaries.default = true\nsummary_mode.default = 'masking'\nauto_recall.default = true";
        rig.plane.publish_definitions(&flags.parse::<Definitions>().unwrap(), |snapshot| snapshot);
        rig.plane.reaches(&rig.client).await;
        rig.provider.will(reads(14));
        agent.turn(&rig, "Read it all.").await;
        assert!(!rig.provider.last_prompt().contains("top of page_1.txt"));

        assert_eq!(agent.turn(&rig, "What is at the top of page_1.txt?").await.said(), "Done.");
        let prompt = rig.provider.last_prompt();
        assert!(
            prompt.contains("Read it all.")
                && prompt.split("<history_item").skip(1).any(|hit| hit.contains("top of page_1.txt"))
        );
        assert_eq!(rig.events("compaction").await[0]["strategy"], "masking");
        // One search followed the compaction, and one the question.
        assert_eq!([rig.events("recall").await.len(), rig.events("retrieval").await.len()], [2, 0]);
    }
}

// https://github.com/headroomlabs-ai/headroom/issues/2942
#[tokio::test]
async fn after_a_kill_a_history_that_no_longer_fits_goes_on_under_summaries() {
    for api in APIS {
        let (rig, mut agent) = (Rig::managing().await, Agent::new(api, true));
        rig.provider.will(reads(14));
        agent.turn(&rig, "Read it all.").await;

        rig.plane
            .publish(|snapshot| rolled_out(snapshot).kill("token_budget").kill("use_history_notes_history"));
        rig.plane.reaches(&rig.client).await;
        rig.provider.will(reads(14));

        assert_eq!(agent.turn(&rig, "Read on.").await.said(), "Done.");
        assert!(!rig.provider.prompts().pop().unwrap().offers("new_context"));
        let last = rig.events("compaction").await.pop().unwrap();
        assert_eq!(
            (&last["strategy"], &last["assignments"][0]["reason"]),
            (&json!("summary"), &json!("killed"))
        );
    }
}

#[tokio::test]
async fn a_watched_conversation_stays_watched_and_in_its_arm_when_the_rollout_advances() {
    let (rig, mut agent) = (Rig::watching().await, Agent::new(Api::Chat, false));
    agent.turn(&rig, "One.").await;

    rig.plane.publish(rolled_out);
    rig.plane.reaches(&rig.client).await;
    agent.turn(&rig, "Two.").await;

    assert!(!rig.provider.prompts().pop().unwrap().offers("new_context"));
    assert_eq!(rig.events("turn").await[1]["assignments"][0]["arm"], "control");
}

#[tokio::test]
async fn a_restart_in_mid_turn_loses_nothing() {
    for (api, streams) in ways() {
        let (mut rig, mut agent) = (Rig::managing().await, Agent::new(api, streams));
        rig.provider.will([note("The code is 4417."), read("a.txt", 9)]);
        agent.says("Go.");
        let got = agent.send(&rig).await;
        agent.take(&got);
        let before = rig.provider.last_prompt();

        rig.restart().await;
        agent.go_on(&rig).await;

        assert!(before.contains("4417") && rig.provider.last_prompt().starts_with(&before));
        assert_eq!((rig.turns().await, rig.sum("model_calls").await), (vec![FINISHED], 3));
    }
}

#[tokio::test]
async fn tokens_are_counted_for_the_window_that_would_be_sent() {
    for (api, route) in [(Api::Anthropic, "/count_tokens"), (Api::Responses, "/input_tokens")] {
        let (rig, mut agent) = (Rig::managing().await, Agent::new(api, false));
        rig.provider.will(reads(14));
        agent.turn(&rig, "Read it all.").await;
        agent.says("And now?");
        rig.provider.will([Act::Answer(200, json!({"input_tokens": 7}))]);

        let counted = agent.request_to(&rig, route).send().await.unwrap().text().await.unwrap();

        let would_be = rig.provider.last_body();
        agent.go_on(&rig).await;
        assert_eq!((counted.as_str(), would_be), (r#"{"input_tokens":7}"#, rig.provider.last_body()));
    }
}

// https://github.com/headroomlabs-ai/headroom/issues/1077
#[tokio::test]
async fn a_model_that_only_ever_looks_things_up_is_stopped() {
    let (rig, mut agent) = (Rig::managing().await, Agent::new(Api::Anthropic, true));
    rig.provider.world().otherwise = Some(Box::new(|_| search("anything")));

    let got = agent.turn(&rig, "Go.").await;

    assert!(got.text.contains("event: error") && got.text.contains("only built-in tools for 64 rounds"));
    assert_eq!(rig.turns().await, [FAILED]);
}
