//! Turns that outlive a process.

use serde_json::{Value, json};
use transom_sdk::{ErrorKind, Model, SessionBuilder, ToolCall};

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
    assert_eq!(second.session.open_calls(), calls);
    second.session.record_output(&calls[1], "B").await.unwrap();
    second.session.park().await.unwrap();
    let mut third = Host::on(&plane.client_in(&home).await, agent(), named).await;
    assert_eq!(third.session.open_calls(), calls[..1]);
    third.session.record_output(&calls[0], "A").await.unwrap();
    third.play([say("Done.")]).await.unwrap();

    assert_eq!(texts(third.last_request())[3..], ["A", "B"]);
    third.client.flush().await.unwrap();
    assert_eq!(turns(&plane), [json!([false, false, 2])]);
}

#[tokio::test]
async fn of_two_that_take_up_a_parked_turn_one_runs_it() {
    let client = client().await;
    let mut first = Host::on(&client, agent(), named).await;
    let calls = park(&mut first).await;
    let mut second = Host::on(&client, agent(), named).await;

    second.session.record_output(&calls[0], "A").await.unwrap();
    let while_it_runs = first.session.record_output(&calls[1], "Lost.").await.unwrap_err();
    second.session.record_output(&calls[1], "B").await.unwrap();
    second.play([say("Done.")]).await.unwrap();
    let afterwards = first.session.record_output(&calls[1], "Lost.").await.unwrap_err();

    assert_eq!([while_it_runs.kind(), afterwards.kind()], [ErrorKind::Conflict, ErrorKind::OutOfOrder]);
    first.turn("Again.", [say("Done.")]).await;
    assert_eq!(texts(first.last_request())[3..], ["A", "B", "Done.", "Again."]);
}

#[tokio::test]
async fn a_turn_that_stays_parked_for_an_hour_is_cancelled() {
    for (minutes, reported) in [(59, Vec::new()), (61, vec![json!([false, true, 1])])] {
        let (plane, home) = (Plane::start().await, home_with(""));
        park(&mut Host::on(&plane.client_in(&home).await, agent(), named).await).await;
        let ago = minutes * 60_000;
        let age = format!(
            "UPDATE sessions SET parked_ms = parked_ms - {ago};
             UPDATE records SET json = json_set(json, '$.at_ms', json_extract(json, '$.at_ms') - {ago})
             WHERE json_extract(json, '$.type') = 'parked'"
        );
        rusqlite::Connection::open(home.path().join("sessions.db")).unwrap().execute_batch(&age).unwrap();

        plane.client_in(&home).await.flush().await.unwrap();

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
