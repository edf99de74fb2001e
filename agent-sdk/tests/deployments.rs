//! Arms belong to the deployment that drew them.

use std::path::Path;

use serde_json::{Value, json};
use transom_sdk::{Client, SessionBuilder};

use crate::support::*;

fn named(session: SessionBuilder) -> SessionBuilder {
    session.id("s-1")
}

async fn staging() -> Plane {
    let plane = Plane::start().await;
    plane.publish(|snapshot| snapshot.serve("fresh-windows", 1, 4).salt("staging"));
    plane
}

async fn client_of(plane: &Plane, home: impl AsRef<Path>) -> Client {
    let client = plane.client_on_disk(home).await;
    plane.reaches(&client).await;
    client
}

async fn take_a_turn(plane: &Plane, home: impl AsRef<Path>) -> Host {
    let mut host = Host::on(&client_of(plane, home).await, agent(), named).await;
    host.turn("Hello.", [say("Hi.")]).await;
    host.client.flush().await.unwrap();
    host
}

/// Leaves the store as release 0.1 wrote it.
fn forget_deployments(home: impl AsRef<Path>) {
    let store = rusqlite::Connection::open(home.as_ref().join("sessions.db")).unwrap();
    store
        .execute("UPDATE windows SET opening = json_remove(opening, '$.attribution.deployment')", [])
        .unwrap();
}

fn standing(event: &Value) -> Value {
    json!([event["type"], event["deployment"], event["assignments"][0]["arm"]])
}

#[tokio::test]
async fn a_session_resumed_on_another_deployment_is_assigned_afresh_before_it_reports() {
    for was_stored_by_the_release in [false, true] {
        let (staging, production, home) = (staging().await, Plane::start().await, home_with(""));
        take_a_turn(&staging, &home).await;
        if was_stored_by_the_release {
            forget_deployments(&home);
        }

        let host = take_a_turn(&production, &home).await;

        let deployment = host.client.flags().deployment();
        assert_eq!(
            production.events().iter().map(standing).collect::<Vec<_>>(),
            [json!(["exposure", deployment, null]), json!(["turn", deployment, null])]
        );
        assert_eq!(tool_names(host.last_request()), ["read"]);
        assert_eq!(texts(host.last_request()), ["Hello.", "Hi.", "Hello."]);
    }
}

#[tokio::test]
async fn a_session_that_the_release_stored_keeps_its_window_and_stage_on_its_own_deployment() {
    let (plane, home) = (staging().await, home_with(""));
    take_a_turn(&plane, &home).await;
    forget_deployments(&home);
    plane.publish(|snapshot| snapshot.serve("fresh-windows", 1, 5).salt("staging"));

    let host = take_a_turn(&plane, &home).await;

    let turn = plane.events().pop().unwrap();
    assert_eq!(standing(&turn), json!(["turn", host.client.flags().deployment(), "treatment"]));
    assert_eq!((host.window(), &turn["assignments"][0]["stage"]), (1, &json!(4)));
}

#[tokio::test]
async fn a_crashed_turn_names_the_deployment_that_it_began_on() {
    let (staging, production) = (staging().await, Plane::start().await);
    let (home, after_crash) = (home_with(""), home_with(""));
    let mut doomed = take_a_turn(&staging, &home).await;
    doomed.session.begin_turn("Fix it.").await.unwrap();
    let store = rusqlite::Connection::open(home.path().join("sessions.db")).unwrap();
    store.execute("VACUUM INTO ?1", [after_crash.path().join("sessions.db").to_str()]).unwrap();

    client_of(&production, &after_crash).await.flush().await.unwrap();

    let expected = json!(["turn", doomed.client.flags().deployment(), "treatment"]);
    assert_eq!(production.events().iter().map(standing).collect::<Vec<_>>(), [expected]);
}
