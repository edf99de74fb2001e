//! What a server wrote, in the windows after the one that it wrote it in.

use serde_json::json;
use transom_sdk::{Agent, Api, Client, Item, Model, Purpose, Request, Strategy, ToolSpec};

use crate::mock::{Dialect, Mock, Speech};
use crate::support::*;

fn server(api: Api, dialect: Dialect, model: &str) -> Mock {
    let mut mock = Mock::new(api, model, WINDOW * 2);
    mock.server.dialect = dialect;
    mock
}

fn servers() -> impl Iterator<Item = (Api, Dialect)> {
    let chat = Dialect::CHAT.into_iter().map(|dialect| (Api::Chat, dialect));
    chat.chain([(Api::Responses, Dialect::Azure), (Api::Anthropic, Dialect::Plain)])
}

async fn open(client: &Client, agent: Agent) -> Host {
    Host::on(client, agent, |session| session.id("s")).await
}

async fn read_on(host: &mut Host, mock: &mut Mock, tokens: usize) {
    let calls = vec![("read", json!({"path": "a.rs", "tokens": tokens}))];
    answer_on(host, mock, Speech { thinks: true, calls, ..Speech::default() }).await;
}

async fn answer_on(host: &mut Host, mock: &mut Mock, speech: Speech) {
    let request = host.next_turn_request().await.unwrap().unwrap();
    let reply = mock.exchange(&request, Ok(speech)).reply;
    for call in host.session.record_reply(&request, reply).await.unwrap() {
        host.session.record_output(&call, run_tool(&call)).await.unwrap();
    }
}

fn natives(request: &Request) -> Vec<&str> {
    request.items().iter().filter_map(|item| Some(item.native()?.json())).collect()
}

/// Whether a reply has native forms that outlast their window. Anthropic's thinking is bound to its prefix.
fn writes_movable_fields(api: Api, dialect: Dialect) -> bool {
    api != Api::Anthropic && dialect != Dialect::Gpt56
}

#[tokio::test]
async fn a_carried_round_goes_back_with_all_but_signed_anthropic_thinking() {
    for (api, dialect) in servers() {
        for strategy in [Strategy::Summary, Strategy::Incremental] {
            let (mut host, mut mock) = (Host::new(using(strategy)).await, server(api, dialect, "m-1"));
            host.session.begin_turn("Fix it.").await.unwrap();

            while host.window() == 1 {
                read_on(&mut host, &mut mock, 600).await;
            }

            let first = host.requests_in(2)[0];
            assert!(first.items().iter().any(|item| item.as_tool_call().is_some()), "{dialect:?}");
            assert_eq!(
                !natives(first).is_empty(),
                writes_movable_fields(api, dialect),
                "{api:?} {dialect:?}"
            );
        }
    }
}

#[tokio::test]
async fn a_round_that_is_too_large_with_its_reasoning_is_carried_without() {
    let mut host = Host::new(plain).await;
    let function = json!({"name": "read", "arguments": json!({"path": "last.rs", "tokens": 10}).to_string()});
    let message =
        json!({"reasoning_content": "hmm ".repeat(4_000), "tool_calls": [{"id": "a", "function": function}]});
    let thoughtful = Api::Chat.decode(200, &json!({"choices": [{"message": message}]}).to_string());

    host.turn("Fix it.", then_done(reads(4, 1_000).into_iter().chain([thoughtful]))).await;

    assert_eq!((host.window(), natives(host.last_request())), (2, vec![]));
    assert!(mentions(host.last_request(), "top of last.rs"));
}

#[tokio::test]
async fn a_window_reopened_on_the_same_server_keeps_what_that_still_takes() {
    for (api, dialect) in servers() {
        let (client, mut mock) = (client().await, server(api, dialect, "m-1"));
        let mut host = open(&client, agent()).await;
        host.session.begin_turn("Fix it.").await.unwrap();
        read_on(&mut host, &mut mock, 10).await;
        answer_on(&mut host, &mut mock, Speech::saying("Done.")).await;
        drop(host);

        let mut host = open(&client, agent().tool_spec(ToolSpec::new("write", "Writes.", json!({})))).await;
        host.session.begin_turn("Again.").await.unwrap();
        answer_on(&mut host, &mut mock, Speech::saying("Done.")).await;

        assert_eq!(host.window(), 2);
        assert_eq!(
            !natives(host.last_request()).is_empty(),
            writes_movable_fields(api, dialect),
            "{dialect:?}"
        );
    }
}

#[tokio::test]
async fn a_conversation_moves_from_any_server_to_any_other_with_no_native_form() {
    for ((api, dialect), (next_api, next_dialect)) in
        servers().flat_map(|from| servers().map(move |to| (from, to)))
    {
        let client = client().await;
        let mut host = open(&client, agent()).await;
        host.session.begin_turn("Fix it.").await.unwrap();
        read_on(&mut host, &mut server(api, dialect, "m-1"), 10).await;
        host.session.cancel_turn().await.unwrap();
        drop(host);

        let mut host = open(&client, agent_of(Model::new("m-2", WINDOW))).await;
        host.session.begin_turn("Go on.").await.unwrap();
        answer_on(&mut host, &mut server(next_api, next_dialect, "m-2"), Speech::saying("Done.")).await;

        assert!(natives(host.last_request()).is_empty() && mentions(host.last_request(), "top of a.rs"));
    }
}

#[tokio::test]
async fn a_server_that_refuses_its_own_signature_gets_the_round_without_it() {
    for dialect in [Dialect::Gemini, Dialect::OpenRouter, Dialect::LiteLlm] {
        let (mut host, mut mock) = (Host::new(plain).await, server(Api::Chat, dialect, "m-1"));
        host.session.begin_turn("Fix it.").await.unwrap();
        read_on(&mut host, &mut mock, 10).await;

        mock.server.key += 1;
        for _ in 0..2 {
            answer_on(&mut host, &mut mock, Speech::saying("Done.")).await;
        }

        assert_eq!(host.requests(Purpose::Turn).len(), 3);
        assert!(natives(host.last_request()).is_empty() && mentions(host.last_request(), "top of a.rs"));
        assert_eq!(host.log().await.last().map(Item::text).unwrap(), "Done.");
    }
}
