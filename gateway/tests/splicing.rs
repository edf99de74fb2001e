//! What reaches the provider, and what does not change on the way.

use serde_json::{Value, json};
use transom_sdk::Api;

use crate::support::*;

#[tokio::test]
async fn a_watched_request_and_its_answer_pass_byte_for_byte() {
    for (api, streams) in ways() {
        let (rig, mut agent) = (Rig::watching().await, Agent::new(api, streams));
        agent.says("Café?");
        let body = format!("{:#}", agent.body()).replace('é', r"\u00e9");

        let got = agent
            .read(agent.request(&rig).header("x-transom-user", "u").body(body.clone()).send().await.unwrap())
            .await;

        let seen = rig.provider.seen().remove(0);
        assert_eq!(seen.headers["authorization"], "Bearer made-up-key");
        assert!(!seen.headers.contains_key("x-transom-user") && got.headers["x-transom-session"] == "c1");
        if api == Api::Chat && streams {
            assert_eq!(seen.body.replace(r#","stream_options":{"include_usage":true}"#, ""), body);
            let events = seen.answer.split_inclusive("\n\n");
            assert_eq!(got.text, String::from_iter(events.filter(|event| !event.contains("usage"))));
        } else {
            assert_eq!((seen.body, seen.answer), (body, got.text));
        }
        assert_eq!(rig.sum("input_tokens").await, rig.provider.prompts()[0].tokens());
    }
}

// https://github.com/BerriAI/litellm/issues/41456
#[tokio::test]
async fn a_managed_request_keeps_every_field_and_block_that_it_came_with() {
    let strange = json!({"type": "hologram", "beam": [1, 2.50], "z": null});
    let image =
        json!({"type": "image", "source": {"type": "base64", "media_type": "image/png", "data": "AAAA"}});
    let text = json!([{"type": "text", "text": "Hi."}]);
    for (api, list, answer) in [
        (
            Api::Chat,
            "messages",
            json!({"choices": [{"message": {"role": "assistant", "content": "Hi.", "mood": 3}}]}),
        ),
        (
            Api::Responses,
            "input",
            json!({"output": [{"type": "message", "role": "assistant", "content": text, "mood": 3}]}),
        ),
        (Api::Anthropic, "messages", json!({"content": [{"type": "text", "text": "Hi.", "mood": 3}]})),
    ] {
        let (rig, mut agent) = (Rig::managing().await, Agent::new(api, false));
        rig.provider.world().is_lenient = true;
        rig.provider.will([Act::Answer(200, answer.clone()), Act::Answer(200, answer)]);
        agent
            .history
            .push(json!({"role": "user", "content": [strange, image, {"type": "text", "text": "See?"}]}));
        agent.go_on(&rig).await;
        agent.says("Again.");
        let mut sent = agent.body();
        sent["future_option"] = json!({"b": 1});

        agent.request(&rig).json(&sent).send().await.unwrap();

        let mut arrived = rig.provider.last_body();
        assert_eq!(arrived["tools"].as_array().unwrap().len(), 12);
        arrived["tools"].as_array_mut().unwrap().truncate(1);
        assert_eq!(arrived, sent);
        assert!(arrived[list].to_string().contains("mood"));
    }
}

// https://github.com/headroomlabs-ai/headroom/issues/2438 and 2671
#[tokio::test]
async fn the_agents_cache_mark_ends_every_window_and_the_tools_never_change() {
    let (rig, mut agent) = (Rig::managing().await, Agent::new(Api::Anthropic, true));
    rig.provider.will(reads(14).chain([search("page_1.txt")]));

    agent.turn(&rig, "Read it all.").await;

    let bodies = Vec::from_iter(rig.provider.seen().iter().map(|seen| seen.body.parse::<Value>().unwrap()));
    for body in &bodies {
        let last = body["messages"].as_array().unwrap().last().unwrap()["content"]
            .as_array()
            .unwrap()
            .last()
            .unwrap();
        assert_eq!(last["cache_control"], json!({"type": "ephemeral", "ttl": "1h"}));
        assert_eq!(
            (body["messages"].to_string().matches("cache_control").count(), &body["tools"]),
            (1, &bodies[0]["tools"])
        );
    }
}

#[tokio::test]
async fn rules_within_the_history_and_additions_to_the_task_reach_every_window() {
    for api in APIS {
        let (rig, mut agent) = (Rig::managing().await, Agent::new(api, false));
        let rules = |text| format!("<system-reminder>\n{text}\n</system-reminder>");
        agent.says(&rules("Use tabs."));
        agent.turn(&rig, "Hello.").await;
        agent.says(&rules("Never push."));
        agent.says("Read it all.");
        rig.provider.will(reads(25));
        let got = agent.send(&rig).await;
        agent.take(&got);
        agent.says("And count the pages.");

        agent.go_on(&rig).await;

        let last = rig.provider.last_prompt();
        assert!(
            last.contains("Never push.")
                && last.contains("And count the pages.")
                && !last.contains("page_2.txt")
        );
        // On Chat the first rules are a part of the user's own message.
        assert!(last.contains("Use tabs."));
    }
}

// https://github.com/ranxianglei/billion-context/issues/249
#[tokio::test]
async fn changed_instructions_go_upstream_at_once_and_split_no_conversation() {
    for api in APIS {
        let (rig, mut agent) = (Rig::managing().await, Agent::nameless(api, false));
        rig.provider.will([note("The code is 4417."), read("a.txt", 9)]);
        agent.says("Go.");
        let got = agent.send(&rig).await;
        agent.take(&got);

        agent.instructions = "Never refund.".to_owned();
        agent.headers.push(("x-api-key", "rotated".to_owned()));
        let next = agent.go_on(&rig).await;

        assert!(
            rig.provider.last_prompt().contains("Never refund.")
                && rig.provider.last_prompt().contains("4417")
        );
        assert_eq!(next.headers["x-transom-session"], got.headers["x-transom-session"]);
    }
}

#[tokio::test]
async fn codexs_tools_item_takes_the_built_in_tools_and_a_cut_result_keeps_its_kind() {
    let (rig, mut agent) = (Rig::managing().await, Agent::new(Api::Responses, false));
    rig.provider.world().is_lenient = true;
    let call = json!({"type": "custom_tool_call", "call_id": "c", "name": "exec", "input": "ls"});
    rig.provider.will([Act::Answer(200, json!({"output": [call]})), Act::Answer(200, json!({"output": []}))]);
    agent.has_tools = false;
    agent.history.push(json!({"type": "additional_tools", "role": "developer", "tools": [{"name": "exec"}]}));
    agent.says("Go.");
    agent.send(&rig).await;

    let output = json!({"type": "custom_tool_call_output", "call_id": "c", "output": "abc ".repeat(50_000)});
    agent.history.extend([call.clone(), output]);
    agent.send(&rig).await;

    let body = rig.provider.last_body();
    assert!(body["tools"].is_null() && body["input"][0]["tools"].as_array().unwrap().len() == 12);
    assert_eq!((&body["input"][2], &body["input"][3]["type"]), (&call, &json!("custom_tool_call_output")));
    assert!(body["input"][3]["output"].as_str().unwrap().contains("characters left out"));
}
