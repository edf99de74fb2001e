//! Agents that change their history, and what they get back when the gateway has added to it.

use serde_json::{Value, json};
use transom_sdk::Api;

use crate::support::*;

fn rewrite(agent: &mut Agent, from: &str, to: &str) {
    agent.history = serde_json::from_str(&json!(agent.history).to_string().replace(from, to)).unwrap();
}

fn system(text: &str) -> Value {
    json!({"type": "message", "role": "developer", "content": text})
}

#[tokio::test]
async fn a_call_or_a_reply_that_the_agent_corrects_goes_upstream_corrected_and_keeps_the_notes() {
    for api in APIS {
        let (rig, mut agent) = (Rig::managing().await, Agent::new(api, false));
        let calls =
            [("read", json!({"name": "WRONG.txt", "tokens": 1})), ("get_context_remaining", json!({}))];
        rig.provider.will([
            note("THE_NOTE"),
            Act::Say(Speech { calls: calls.to_vec(), ..Speech::saying("x  =  1") }),
        ]);
        agent.says("Go.");
        let got = agent.send(&rig).await;
        agent.take(&got);

        rewrite(&mut agent, "WRONG.txt", "RIGHT.txt");
        rewrite(&mut agent, "x  =  1", "x = 1");
        agent.go_on(&rig).await;

        let prompt = rig.provider.last_prompt();
        assert!(
            !prompt.contains("WRONG") && prompt.contains("x = 1") && prompt.contains("THE_NOTE"),
            "{prompt}"
        );
        assert_eq!(rig.turns().await.len(), 1);
    }
}

#[tokio::test]
async fn only_the_system_messages_of_this_request_go_upstream() {
    for streams in [false, true] {
        let (rig, mut agent) = (Rig::managing().await, Agent::new(Api::Responses, streams));
        rig.provider.world().mock.serves_any_client = true;
        agent.turn(&rig, "Hello.").await;
        agent.history.push(system("MODE=readonly"));
        for passing in ["BALANCE=0", "BALANCE=1", "BALANCE=1"] {
            agent.says("And now?");
            agent.history.push(system(passing));
            let got = agent.send(&rig).await;
            agent.history.pop();
            agent.take(&got);
            let prompt = rig.provider.last_prompt();
            assert!(prompt.contains(passing) && prompt.matches("BALANCE").count() == 1, "{prompt}");
        }

        rewrite(&mut agent, "readonly", "write");
        agent.turn(&rig, "Go on.").await;

        let prompt = rig.provider.last_prompt();
        assert!(prompt.contains("MODE=write") && !prompt.contains("readonly") && !prompt.contains("BALANCE"));
    }
}

#[tokio::test]
async fn a_user_may_say_what_an_agent_says_after_its_compaction() {
    for words in ["What did we do so far?", "Here is a summary of the conversation to date: we met."] {
        let (rig, mut agent) = (Rig::managing().await, Agent::nameless(Api::Chat, false));
        rig.provider.will([note("THE_NOTE")]);
        agent.turn(&rig, "Hello.").await;

        agent.turn(&rig, words).await;

        assert!(rig.provider.last_prompt().contains("THE_NOTE") && rig.events("compaction").await.is_empty());
    }
}

#[tokio::test]
async fn the_same_greeting_under_other_instructions_is_another_conversation() {
    let (rig, mut alice) = (Rig::managing().await, Agent::nameless(Api::Chat, false));
    rig.provider.will([note("SECRET")]);
    alice.turn(&rig, "Hello.").await;

    Agent { instructions: "You serve Bob.".into(), ..alice }.turn(&rig, "Who am I?").await;

    assert!(!rig.provider.last_prompt().contains("SECRET"));
}

#[tokio::test]
async fn conversations_that_open_alike_are_one_session_each() {
    for rig in [Rig::managing().await, Rig::watching().await] {
        let mut agents = [(); 3].map(|()| Agent::nameless(Api::Chat, false));
        for agent in &mut agents {
            agent.turn(&rig, "Hi.").await;
        }
        for (agent, topic) in agents.iter_mut().zip(["Tea?", "Coffee?", "Milk?"]) {
            agent.turn(&rig, topic).await;
        }
        assert_eq!(rig.client.sessions().await.unwrap().len(), 3);
    }
}

#[tokio::test]
async fn an_answer_that_a_program_parses_has_no_words_from_hidden_rounds() {
    let (rig, mut agent) = (Rig::managing().await, Agent::new(Api::Chat, false));
    rig.provider.world().is_lenient = true;
    let call = json!({"id": "c", "function": {"name": "get_context_remaining", "arguments": "{}"}});
    let messages = [json!({"content": "Let me look.", "tool_calls": [call]}), json!({"content": "{}"})];
    rig.provider.will(messages.map(|message| Act::Answer(200, json!({"choices": [{"message": message}]}))));
    agent.says("Go.");
    let mut body = agent.body();
    body["response_format"] = json!({"type": "json_object"});

    let response = rig.request("/v1/chat/completions").json(&body).send().await.unwrap();

    assert_eq!(agent.read(response).await.said(), "{}");
}

#[tokio::test]
async fn a_streamed_answer_that_a_program_parses_has_no_words_from_hidden_rounds() {
    for (api, route, field, format) in [
        (Api::Chat, "chat/completions", "response_format", json!({"type": "json_object"})),
        (Api::Responses, "responses", "text", json!({"format": {"type": "json_object"}})),
        (Api::Anthropic, "messages", "output_config", json!({"format": {"type": "json_schema"}})),
    ] {
        let (rig, mut agent) = (Rig::managing().await, Agent::new(api, true));
        rig.provider.world().mock.serves_any_client = true;
        rig.provider
            .will([calling("Let me look.", &[("get_context_remaining", json!({}))]), calling("{}", &[])]);
        agent.says("Go.");
        let mut body = agent.body();
        body[field] = format;

        let request = rig.request(&format!("/v1/{route}")).header("anthropic-version", "2026-10-21");
        let got = agent.read(request.json(&body).send().await.unwrap()).await;

        assert_eq!(got.said(), "{}", "{route}");
    }
}

#[tokio::test]
async fn a_stored_response_keeps_one_id_and_a_request_that_names_it_goes_on_from_its_last_round() {
    let (rig, mut agent) = (Rig::managing().await, Agent::new(Api::Responses, true));
    rig.provider.world().mock.serves_any_client = true;
    let mixed = [("read", json!({"name": "a", "tokens": 1})), ("get_context_remaining", json!({}))];
    rig.provider.will([search("tea"), calling("", &mixed)]);
    agent.says("Go.");
    let mut body = agent.body();
    body["store"] = json!(true);
    let got = agent.read(rig.request("/v1/responses").json(&body).send().await.unwrap()).await;
    let id_in = |stream: &str, kind: &str| {
        let events = stream.lines().filter_map(|line| line.strip_prefix("data: ")?.parse::<Value>().ok());
        events.into_iter().find(|event| event["type"] == kind).unwrap()["response"]["id"].clone()
    };
    let known = id_in(&got.text, "response.created");
    assert_eq!(id_in(&got.text, "response.completed"), known);

    let last_round = id_in(&rig.provider.seen().pop().unwrap().answer, "response.completed");
    agent.take(&got);
    rig.provider.world().is_lenient = true;
    rig.provider.will([Act::Answer(200, json!({"id": "resp_next", "output": []}))]);
    let next = json!({"model": "m", "previous_response_id": known, "input": [agent.history.last()]});
    rig.request("/v1/responses").json(&next).send().await.unwrap();

    let sent = rig.provider.last_body();
    assert!(sent["previous_response_id"] == last_round && last_round != known, "{sent}");
    assert!(
        sent["input"][0]["output"].to_string().contains("tokens") && sent["input"][1] == next["input"][0]
    );
}

#[tokio::test]
async fn a_model_that_takes_no_tools_gets_the_agents_own_requests() {
    let (rig, mut agent) =
        (Rig::managing().await, Agent { has_tools: false, ..Agent::new(Api::Chat, false) });
    rig.provider.will([Act::Answer(400, json!({"error": {"message": "m does not support tools"}}))]);

    for request in ["One.", "Two."] {
        assert_eq!(agent.turn(&rig, request).await.said(), "Done.");
        assert_eq!(rig.provider.last_body()["tools"], Value::Null);
    }
    assert_eq!(rig.provider.seen().len(), 3);
}

#[tokio::test]
async fn a_server_that_will_not_be_asked_for_usage_is_asked_again_without() {
    for rig in [Rig::managing().await, Rig::watching().await] {
        let refusal = json!({"detail": [{"loc": ["body", "stream_options"], "msg": "Extra inputs"}]});
        rig.provider.will([Act::Answer(422, refusal)]);

        assert_eq!(Agent::new(Api::Chat, true).turn(&rig, "Go.").await.said(), "Done.");

        assert_eq!(rig.provider.last_body()["stream_options"], Value::Null);
    }
}
