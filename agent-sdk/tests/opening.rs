//! Whose a session is, whether it is new, and what it begins with.

use serde_json::{Value, json};
use transom_sdk::{Api, ErrorKind, Item, Purpose, SessionBuilder, Source};

use crate::mock::{APIS, Mock, Speech};
use crate::support::*;

fn as_user(user: &'static str) -> impl Fn(SessionBuilder) -> SessionBuilder {
    move |session| session.id("c1").user(user)
}

fn chat(messages: &Value) -> Vec<Item> {
    messages.as_array().unwrap().iter().flat_map(|message| Api::Chat.items(message).unwrap()).collect()
}

#[tokio::test]
async fn another_user_can_neither_open_nor_fork_a_session_nor_disturb_its_turn() {
    let client = client().await;
    let mut host = Host::on(&client, agent(), as_user("one")).await;
    host.session.begin_turn("My account is 4417.").await.unwrap();
    let theirs = || client.session(&agent()).user("two");

    for attempt in
        [theirs().id("c1"), theirs().id("c1").resume(), theirs().fork("c1", 1), theirs().fork("c1", 9)]
    {
        let error = attempt.open().await.unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Forbidden);
        assert_eq!(error.to_string(), "the session `c1` is another user's");
    }

    host.play([say("Noted.")]).await.unwrap();
    assert!(!Host::on(&client, agent(), as_user("one")).await.session.was_created());
    client.session(&agent()).id("c1").open().await.expect("a host that names nobody is not checked");
}

#[tokio::test]
async fn a_session_belongs_to_the_first_user_named_and_so_do_its_forks() {
    let client = client().await;
    let owners = async || {
        let mut sessions = client.sessions().await.unwrap();
        sessions.sort_by_key(|session| session.id.clone());
        Vec::from_iter(sessions.into_iter().map(|session| session.owner))
    };
    Host::on(&client, agent(), |session| session.id("c1")).await.turn("Hello.", [say("Hi.")]).await;
    assert_eq!(owners().await, [None]);

    Host::on(&client, agent(), as_user("one")).await;
    client.session(&agent()).id("c2").fork("c1", 2).open().await.unwrap();

    assert_eq!(owners().await, [Some("one".to_owned()), Some("one".to_owned())]);
}

#[tokio::test]
async fn resuming_never_creates() {
    let client = client().await;
    let resume = || client.session(&agent()).id("c1").resume().open();

    assert_eq!(resume().await.unwrap_err().kind(), ErrorKind::NotFound);
    assert_eq!(client.sessions().await.unwrap(), []);

    assert!(client.session(&agent()).id("c1").open().await.unwrap().was_created());
    assert!(!resume().await.unwrap().was_created());
}

#[tokio::test]
async fn an_untidy_history_is_logged_whole_and_accepted_by_every_api() {
    let call = |id| json!({"id": id, "function": {"name": "read", "arguments": "{}"}});
    let history = chat(&json!([
        {"role": "system", "content": "Never refund."},
        {"role": "tool", "tool_call_id": "trimmed", "content": "An orphan."},
        {"role": "assistant", "content": "Welcome."},
        {"role": "user", "content": "Look up 4417."},
        {"role": "assistant", "tool_calls": [call("a"), call("b")]},
        {"role": "tool", "tool_call_id": "b", "content": "It is overdue."},
    ]));
    for api in APIS {
        let agent = agent_of(model_on(api, WINDOW));
        let mut host = Host::on(&client().await, agent, |session| session.history(history.clone())).await;

        host.turn("And now?", [say("Done.")]).await;

        let exchange = Mock::new(api, "m-1", WINDOW).exchange(host.last_request(), Ok(Speech::saying("Hi.")));
        let results: Vec<&str> = exchange.prompt.rounds.iter().map(|(_, result)| &result[..14]).collect();
        assert_eq!(results, ["This call was ", "It is overdue."]);
        assert!(mentions(host.last_request(), "Welcome.") && !mentions(host.last_request(), "orphan"));
        let log = host.log().await;
        assert!(history.iter().all(|given| log.iter().any(|item| item.text() == given.text())));
        assert!(host.recorder.warnings()[0].starts_with("a system message in `history`"));
    }
}

#[tokio::test]
async fn a_history_is_taken_once_and_compacted_if_it_outgrows_the_window() {
    let client = client().await;
    let exchange = |number| [Item::user(format!("Question {number}")), Item::assistant(file("answer", 900))];
    let with_history =
        |session: SessionBuilder| session.id("c1").history((0..30).flat_map(exchange).collect());
    Host::on(&client, agent(), with_history).await;
    let mut host = Host::on(&client, agent(), with_history).await;

    host.turn("And now?", [say("Done.")]).await;

    assert_eq!(host.log().await.iter().filter(|item| item.source() == Source::User).count(), 31);
    assert!(host.requests(Purpose::Summary).len() > 1 && mentions(host.last_request(), SUMMARY));
}
