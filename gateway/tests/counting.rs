//! What is reported, which must be alike in both arms.

use serde_json::json;
use transom_sdk::Api;

use crate::support::*;

const CLASS: &str = "x-claude-code-request-class";

/// The agent compacts as Claude Code does: it asks for a summary, and keeps its newest step.
async fn compact(agent: &mut Agent, rig: &Rig) {
    let newest = agent.history.split_off(agent.history.len() - 2);
    agent.clone().turn(rig, "CRITICAL: Respond with TEXT ONLY.").await;
    agent.history.clear();
    agent.says("This session is being continued from a previous conversation. It read page_1.txt.");
    agent.history.extend(newest);
}

#[tokio::test]
async fn titles_side_questions_subagents_and_compactions_count_their_tokens_and_no_turn() {
    for is_treated in [false, true] {
        let (rig, mut agent) = (Rig::start(is_treated, |_| {}).await, Agent::new(Api::Anthropic, true));
        Agent::new(Api::Anthropic, true).with(CLASS, "auxiliary").turn(&rig, "Name this.").await;
        agent.turn(&rig, "One.").await;
        agent.says("Two.");
        for step in reads(3) {
            rig.provider.will([step]);
            let got = agent.send(&rig).await;
            agent.take(&got);
        }
        agent.clone().with(CLASS, "auxiliary").turn(&rig, "By the way?").await;
        rig.provider.will(reads(1));
        Agent::new(Api::Anthropic, true).with("x-claude-code-agent-id", "a1").turn(&rig, "Explore.").await;

        compact(&mut agent, &rig).await;
        // The signature of the step that it kept is bound to the history that is gone.
        agent.history[1]["content"].as_array_mut().unwrap().remove(0);
        rig.provider.will([read("page_2.txt", 900)]);
        agent.go_on(&rig).await;
        agent.turn(&rig, "Three.").await;

        assert_eq!(rig.turns().await, [FINISHED; 3]);
        let prompts = rig.provider.prompts();
        assert_eq!(rig.sum("model_calls").await, prompts.len() as u64);
        assert_eq!(rig.sum("input_tokens").await, prompts.iter().map(|prompt| prompt.tokens()).sum::<u64>());
        assert_eq!((rig.sum("tool_calls").await, rig.sum("repeated_calls").await), (5, 1));
        let compactions = rig.events("compaction").await;
        assert_eq!(Vec::from_iter(compactions.iter().map(|event| &event["summary_tokens"])), [10]);
        let arm = if is_treated { "treatment" } else { "control" };
        assert!(
            rig.plane
                .events()
                .iter()
                .all(|event| event["session"] == "c1" && event["assignments"][0]["arm"] == arm)
        );
    }
}

// https://github.com/ranxianglei/billion-context/issues/249
#[tokio::test]
async fn the_agents_own_compaction_request_gets_the_window_too() {
    let (rig, mut agent) = (Rig::managing().await, Agent::new(Api::Anthropic, true));
    rig.provider.will(reads(20));
    agent.turn(&rig, "Read it all.").await;

    let got = agent.turn(&rig, "CRITICAL: Respond with TEXT ONLY.").await;

    assert_eq!((got.said().as_str(), rig.turns().await), ("Done.", vec![FINISHED]));
    assert!(!rig.provider.last_prompt().contains("page_1.txt"));
}

#[tokio::test]
async fn a_reply_that_its_agent_drops_and_asks_for_again_makes_no_second_turn() {
    for is_treated in [false, true] {
        let (mut rig, mut agent) = (Rig::start(is_treated, |_| {}).await, Agent::new(Api::Responses, true));
        rig.provider.will([read("DROPPED", 9), read("a.txt", 9)]);
        agent.says("Go.");

        agent.send(&rig).await;
        agent.go_on(&rig).await;

        assert!(!rig.provider.last_prompt().contains("DROPPED"));
        rig.end_turns().await;
        assert_eq!((rig.turns().await, rig.sum("model_calls").await), (vec![FINISHED], 3));
    }
}

#[tokio::test]
async fn a_turn_that_the_user_interrupts_or_leaves_is_cancelled() {
    for is_treated in [false, true] {
        let (mut rig, mut agent) = (Rig::start(is_treated, |_| {}).await, Agent::new(Api::Anthropic, false));
        for input in ["Go.", "[Request interrupted by user] Try the other one."] {
            rig.provider.will(reads(1));
            agent.says(input);
            let got = agent.send(&rig).await;
            agent.take(&got);
        }

        rig.end_turns().await;

        assert_eq!(rig.turns().await, [CANCELLED; 2]);
    }
}

#[tokio::test]
async fn a_conversation_that_cannot_be_followed_from_its_start_is_in_no_arm() {
    for is_treated in [false, true] {
        let rig = Rig::start(is_treated, |settings| settings.context_windows.clear()).await;

        Agent::new(Api::Chat, false).turn(&rig, "Go.").await;

        assert!(!rig.provider.prompts()[0].offers("new_context"));
        assert_eq!(rig.events("turn").await[0]["assignments"][0]["reason"], "unsupported");
    }
}

#[tokio::test]
async fn a_request_that_names_an_earlier_response_is_passed_on_and_keeps_its_arm() {
    let rig = Rig::managing().await;
    rig.provider.world().is_lenient = true;
    let call = json!({"type": "function_call", "call_id": "c", "name": "read", "arguments": "{}"});
    rig.provider
        .will([Act::Answer(200, json!({"id": "resp_1", "output": [call]})), Act::Answer(400, json!({}))]);
    rig.request("/v1/responses").json(&json!({"model": "m", "input": "Go."})).send().await.unwrap();

    let input = json!([{"type": "function_call_output", "call_id": "c", "output": "A page."}]);
    let body = json!({"model": "m", "previous_response_id": "resp_1", "input": input});
    rig.request("/v1/responses").json(&body).send().await.unwrap();

    assert_eq!((rig.provider.last_body(), rig.turns().await), (body, vec![FAILED]));
    assert_eq!(rig.events("turn").await[0]["assignments"][0]["arm"], "treatment");
}

#[tokio::test]
async fn flags_can_target_the_agent_and_the_attributes_that_a_request_gives() {
    let rig = Rig::watching().await;
    let flags = r#"
        cohorts.early.match = [{ attribute = "agent", in = ["claude-code"] }, { attribute = "team", in = ["a"] }]
        flags.token_budget.rules = [{ cohort = "early", value = true }]"#;
    rig.plane.publish_definitions(&flags.parse().unwrap(), |snapshot| snapshot);
    rig.plane.reaches(&rig.client).await;

    for program in ["claude-cli/2.1", "curl/8"] {
        let agent = Agent::nameless(Api::Anthropic, false).with("user-agent", program);
        agent.with("x-transom-attributes", r#"{"team": "a"}"#).turn(&rig, "Go.").await;
    }

    assert_eq!(
        Vec::from_iter(rig.provider.prompts().iter().map(|prompt| prompt.offers("new_context"))),
        [true, false]
    );
}
