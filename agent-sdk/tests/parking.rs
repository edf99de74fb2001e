//! Turns that outlive a process.

use serde_json::{Value, json};
use transom_sdk::{ErrorKind, Item, Model, Reply, SessionBuilder, ToolCall};

use crate::support::*;

fn named(session: SessionBuilder) -> SessionBuilder {
    session.id("s-1")
}

/// Leaves two calls open.
async fn park(host: &mut Host) -> Vec<ToolCall> {
    host.session.begin_turn("Fix it.").await.unwrap();
    let reading = ["a.rs", "b.rs"].map(|path| ("read", json!({"path": path, "tokens": 1})));
    let calls = host.answer(calls(reading)).await.unwrap();
    host.session.park().await.unwrap();
    calls
}

/// Whether each turn failed or was cancelled, and its model calls.
fn turns(plane: &Plane) -> Vec<Value> {
    let turns = plane.events().into_iter().filter(|event| event["type"] == "turn");
    turns.map(|turn| json!([turn["failed"], turn["cancelled"], turn["model_calls"]])).collect()
}

#[tokio::test]
async fn a_parked_turn_goes_on_in_other_clients_and_is_reported_once() {
    let (plane, home) = (Plane::start().await, home_with(""));
    let calls = park(&mut Host::on(&plane.client_in(&home).await, agent(), named).await).await;

    let mut second = Host::on(&plane.client_in(&home).await, agent(), named).await;
    assert_eq!(second.session.open_calls().await.unwrap(), calls);
    second.session.record_output(&calls[1], "B").await.unwrap();
    drop(second);
    let mut third = Host::on(&plane.client_in(&home).await, agent(), named).await;
    assert_eq!(third.session.open_calls().await.unwrap(), calls[..1]);
    third.session.record_output(&calls[0], "A").await.unwrap();
    third.play([say("Done.")]).await.unwrap();

    assert_eq!(texts(third.last_request())[3..], ["A", "B"]);
    third.client.flush().await.unwrap();
    assert_eq!(turns(&plane), [json!([false, false, 2])]);
}

#[tokio::test]
async fn workers_that_opened_earlier_answer_at_once_and_the_last_runs_the_turn() {
    let client = client().await;
    let (mut one, mut two) =
        (Host::on(&client, agent(), named).await, Host::on(&client, agent(), named).await);
    let mut parker = Host::on(&client, agent(), named).await;
    let calls = park(&mut parker).await;

    let answers =
        tokio::join!(one.session.record_output(&calls[0], "A"), two.session.record_output(&calls[1], "B"));
    assert!(answers.0.is_ok() && answers.1.is_ok() && one.session.is_running() != two.session.is_running());
    let while_it_runs = parker.session.record_output(&calls[1], "Lost.").await.unwrap_err();
    let mut runner = if one.session.is_running() { one } else { two };
    runner.play([say("Done.")]).await.unwrap();

    assert_eq!(while_it_runs.kind(), ErrorKind::Conflict);
    assert_eq!(parker.session.open_calls().await.unwrap(), []);
    parker.turn("Again.", [say("Done.")]).await;
    assert_eq!(texts(parker.last_request())[3..], ["A", "B", "Done.", "Again."]);
}

#[tokio::test]
async fn another_sessions_call_is_refused_though_its_item_has_the_same_number() {
    let (mut ours, mut theirs) = (Host::new(plain).await, Host::new(plain).await);
    park(&mut ours).await;
    theirs.session.begin_turn("Fix it.").await.unwrap();
    let reply = Reply::new(vec![Item::tool_call(ToolCall::new("theirs", "read", "{}"))]);
    let call = theirs.answer(Ok(reply)).await.unwrap().remove(0);

    assert_eq!(ours.session.record_output(&call, "Secret.").await.unwrap_err().kind(), ErrorKind::OutOfOrder);
}

#[tokio::test]
async fn a_turn_that_stays_parked_for_an_hour_is_cancelled() {
    for (minutes, reported) in [(59, Vec::new()), (61, vec![json!([false, true, 1])])] {
        let (plane, home) = (Plane::start().await, home_with(""));
        park(&mut Host::on(&plane.client_on_disk(&home).await, agent(), named).await).await;
        let ago = minutes * 60_000;
        let age = format!(
            "UPDATE sessions SET parked_until_ms = parked_until_ms - {ago};
             UPDATE records SET json = json_set(json, '$.at_ms', json_extract(json, '$.at_ms') - {ago})
             WHERE json_extract(json, '$.type') = 'parked'"
        );
        rusqlite::Connection::open(home.path().join("sessions.db")).unwrap().execute_batch(&age).unwrap();

        plane.client_on_disk(&home).await.flush().await.unwrap();

        assert_eq!(turns(&plane), reported);
    }
}

#[tokio::test]
async fn another_model_takes_over_a_parked_turn_once_its_round_is_answered() {
    let client = client().await;
    let calls = park(&mut Host::on(&client, agent(), named).await).await;

    let mut host = Host::on(&client, agent_of(Model::new("m-2", WINDOW)), named).await;
    for call in &calls {
        host.session.record_output(call, "Read.").await.unwrap();
    }
    host.play([say("Done.")]).await.unwrap();

    assert_eq!((host.last_request().model(), host.last_request().items().len()), ("m-2", 5));
}

#[tokio::test]
async fn only_a_turn_that_waits_for_tools_parks_and_a_new_turn_cancels_it() {
    let plane = Plane::start().await;
    let mut host = Host::on(&plane.client().await, agent(), named).await;
    assert_eq!(host.session.park().await.unwrap_err().kind(), ErrorKind::OutOfOrder);

    park(&mut host).await;
    host.turn("Never mind.", [say("Fine.")]).await;

    host.client.flush().await.unwrap();
    assert_eq!(turns(&plane), [json!([false, true, 1]), json!([false, false, 1])]);
}
