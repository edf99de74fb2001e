//! A stored session, taken up again.

use serde_json::json;
use transom_sdk::{
    Item, Model, Native, OpaqueKind, Purpose, Reply, Request, SessionBuilder, Strategy, ToolSpec,
};

use crate::support::*;

fn named(session: SessionBuilder) -> SessionBuilder {
    session.id("s-1")
}

fn prompt(request: &Request) -> impl PartialEq + std::fmt::Debug + use<> {
    let body = transom_sdk::Api::Chat.encode(request);
    (body, request.estimated_tokens())
}

#[tokio::test]
async fn a_session_resumed_before_every_turn_sends_what_an_unbroken_one_does() {
    for choice in STRATEGIES.map(using) {
        let (plane, home) = (Plane::start().await, home_with(""));
        let mut unbroken = Host::new(|session| named(choice(session))).await;
        let mut resumed = Vec::new();

        for tokens in [700, 5_000, 20, 900, 1_500] {
            let mut host =
                Host::on(&plane.client_in(&home).await, agent(), |session| named(choice(session))).await;
            host.turn("Fix it.", then_done(reads(3, tokens))).await;
            unbroken.turn("Fix it.", then_done(reads(3, tokens))).await;
            resumed.extend(host.requests(Purpose::Turn).into_iter().map(prompt));
        }

        assert!(unbroken.window() > 2);
        assert_eq!(resumed, unbroken.requests(Purpose::Turn).into_iter().map(prompt).collect::<Vec<_>>());
    }
}

#[tokio::test]
async fn another_model_or_other_tools_open_a_new_window_without_the_providers_blocks() {
    let more_tools = agent().tool_spec(ToolSpec::new("write", "Writes.", json!({})));
    for (agent, window, blocks) in
        [(agent(), 1, 1), (agent_of(Model::new("m-2", WINDOW)), 2, 0), (more_tools, 2, 0)]
    {
        let client = client().await;
        let reasoning = Item::opaque(OpaqueKind::Reasoning, Native::new("api", r#"{"signature": 1}"#));
        let reply = Reply::new(vec![reasoning, Item::assistant("Hi.")]);
        Host::on(&client, crate::support::agent(), named).await.turn("Hello.", [Ok(reply)]).await;

        let mut host = Host::on(&client, agent, named).await;
        host.turn("Again.", [say("Hi.")]).await;

        let (native, said): (Vec<_>, Vec<_>) =
            host.last_request().items().iter().partition(|item| item.native().is_some());
        assert_eq!((host.window(), native.len()), (window, blocks));
        assert_eq!(said.iter().map(|item| item.text()).collect::<Vec<_>>(), ["Hello.", "Hi.", "Again."]);
    }
}

#[tokio::test]
async fn a_smaller_model_gets_a_conversation_that_fits_it() {
    for strategy in [Strategy::Summary, Strategy::Provider, Strategy::Incremental] {
        let (client, choice) = (client().await, |session| named(using(strategy)(session)));
        Host::on(&client, agent(), choice).await.turn("Fix it.", then_done(reads(6, 900))).await;
        let mut host = Host::on(&client, agent_of(model(2_000)), choice).await;
        host.context_window = 2_000;

        host.turn("Go on.", [say("Done.")]).await;

        assert!(host.requests(Purpose::Summary).len() > 1 && mentions(host.last_request(), SUMMARY));
    }
}
