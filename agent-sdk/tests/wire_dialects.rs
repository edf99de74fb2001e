//! `HttpProvider` on servers with rules of their own, behind a host and a model name that give no hint.

use serde_json::{Value, json};
use transom_sdk::{Api, Deltas, HttpProvider, Item, Provider, ToolCall};
use transom_test_kit::{Answer, Asked, Dialect, MockModel, Response, Server};

use crate::support::*;
use crate::wire_formats::request;

fn reads_twice(asked: &Asked) -> Answer {
    match asked.rounds.len() {
        0 | 1 => Answer::Call("read", json!({"path": "a.rs"})),
        _ => Answer::Say("It is done.".into()),
    }
}

fn start(api: Api, dialect: Dialect) -> (MockModel, HttpProvider) {
    let model = MockModel::start(WINDOW as usize, reads_twice).speaking(dialect);
    let provider = HttpProvider::new(api, model.url()).unwrap().key("none");
    (model, provider)
}

/// Adds the model's reply to `items`, with a result for each call.
async fn step(provider: &HttpProvider, items: &mut Vec<Item>) {
    let request = request(items, json!({"model": "mock", "tools": [read_spec()]}));
    let reply = provider.complete(&request, &Deltas::ignored()).await.unwrap();
    let calls = reply.items().iter().filter_map(Item::as_tool_call);
    let results = calls.map(|call| Item::tool_output(call.id(), call.name(), "Read.".into()));
    items.extend(reply.items().iter().cloned().chain(results));
}

fn messages(asked: &Asked) -> &[Value] {
    let body = &asked.request.body;
    body.get("messages").unwrap_or(&body["input"]).as_array().unwrap()
}

#[tokio::test]
async fn each_server_gets_its_streamed_fields_back_in_requests_that_only_grow() {
    let chat = Dialect::CHAT.into_iter().filter(|&dialect| dialect != Dialect::Gpt56);
    for (api, dialect) in chat.map(|dialect| (Api::Chat, dialect)).chain([(Api::Responses, Dialect::Azure)]) {
        let (model, provider) = start(api, dialect);
        let mut items = vec![Item::user("Fix it.")];

        for interjection in [None, Some("Hurry."), Some("Thanks."), None] {
            step(&provider, &mut items).await;
            items.extend(interjection.map(Item::user));
        }

        for pair in model.asked().windows(2) {
            assert!(messages(&pair[1]).starts_with(messages(&pair[0])), "{dialect:?}");
        }
    }
}

#[tokio::test]
async fn a_server_that_refuses_another_models_call_teaches_its_rule_once() {
    for dialect in [Dialect::Gemini, Dialect::DeepSeek, Dialect::Mistral] {
        let (model, provider) = start(Api::Chat, dialect);
        let call = Item::tool_call(ToolCall::new("toolu_1", "read", "{}"));
        let mut items =
            vec![Item::user("Fix it."), call, Item::tool_output("toolu_1", "read", "Read.".into())];

        step(&provider, &mut items).await;
        step(&provider, &mut items).await;

        assert_eq!(model.refusals().len(), 1, "{dialect:?}");
    }
}

#[tokio::test]
async fn a_server_that_refuses_text_beside_calls_gets_the_calls_alone() {
    let server = Server::start(&["/chat/completions"], |request| {
        let refusal = "Assistant message must have either content or tool_calls, but not both.";
        let answer = json!({"choices": [{"message": {"role": "assistant", "content": "Hi."}}]});
        Some(if request.body["messages"].to_string().contains("Let me look.") {
            Response::whole(400, &json!({"object": "error", "message": refusal}))
        } else {
            Response::whole(200, &answer)
        })
    });
    let mut items = vec![
        Item::user("Fix it."),
        Item::assistant("Let me look."),
        Item::tool_call(ToolCall::new("c00000001", "read", "{}")),
        Item::tool_output("c00000001", "read", "Read.".into()),
    ];

    step(&HttpProvider::new(Api::Chat, server.url()).unwrap().key("none"), &mut items).await;

    assert_eq!(items[4].text(), "Hi.");
}

#[tokio::test]
async fn a_model_without_encrypted_reasoning_is_not_asked_for_it_again() {
    let server = Server::start(&["/responses"], |request| {
        let refusal = json!({"error": {"message": "Encrypted content is not supported with this model."}});
        let answer = json!({"output": [{"type": "message", "role": "assistant", "content": "Hi."}]});
        Some(if request.body["include"].is_null() {
            Response::whole(200, &answer)
        } else {
            Response::whole(400, &refusal)
        })
    });
    let mut items = vec![Item::user("Hello.")];

    step(&HttpProvider::new(Api::Responses, server.url()).unwrap().key("none"), &mut items).await;

    assert_eq!(items[1].text(), "Hi.");
    assert!(!Api::Responses.encode(&request(&items, json!({"model": "gpt-4.1"}))).contains("include"));
}

#[tokio::test]
async fn gpt_5_6_takes_tools_on_chat_completions_once_the_host_turns_reasoning_off() {
    let (_model, provider) = start(Api::Chat, Dialect::Gpt56);
    let request = request(&[Item::user("Fix it.")], json!({"model": "mock", "tools": [read_spec()]}));

    let refusal = provider.complete(&request, &Deltas::ignored()).await.unwrap_err();
    let reply = provider.body_field("reasoning_effort", "none").complete(&request, &Deltas::ignored()).await;

    assert!(refusal.to_string().contains("set reasoning_effort to 'none'"), "{refusal}");
    assert_eq!(reply.unwrap().items()[0].tool_name(), Some("read"));
}
