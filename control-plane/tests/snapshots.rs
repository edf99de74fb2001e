use reqwest::Method;
use serde_json::json;
use tempfile::TempDir;
use transom_flags::IdList;

use crate::support::{ADMIN, Plane, Reply, send, settings_in};

fn as_event(snapshot: &Reply) -> Option<String> {
    Some(format!("event: snapshot\nid: {}\ndata: {}", snapshot.etag(), snapshot.text()))
}

#[tokio::test]
async fn a_snapshot_is_sent_again_only_when_it_has_changed() {
    let plane = Plane::start().await;
    let first = plane.get("/v1/snapshot").await;
    assert_eq!(first.ok()["flags"]["token_budget"]["default"], false);
    let poll = |etag: &str| send(plane.admin(Method::GET, "/v1/snapshot").header("if-none-match", etag));

    let unchanged = poll(first.etag()).await;
    assert_eq!((unchanged.status, unchanged.etag(), unchanged.text()), (304, first.etag(), ""));
    assert_eq!(poll(&format!("\"other\", W/{}", first.etag())).await.status, 304);

    plane.post("/v1/flags/token_budget/kill", json!({})).await.ok();
    assert_eq!(poll(first.etag()).await.ok()["flags"]["token_budget"]["killed"], true);
}

#[tokio::test]
async fn a_stream_gets_the_snapshot_at_once_and_on_each_change_and_ends_at_shutdown() {
    let plane = Plane::start().await;
    let mut stream = plane.stream(ADMIN).await;
    assert_eq!(stream.next().await, as_event(&plane.get("/v1/snapshot").await));

    plane.steer(&["start"]).await;
    let started = plane.get("/v1/snapshot").await;
    assert_eq!(started.ok()["rollouts"]["fresh-windows"]["stage"], 1);
    assert_eq!(stream.next().await, as_event(&started));

    plane.stop().await;
    assert_eq!(stream.next().await, None);
}

#[tokio::test]
async fn a_big_cohort_is_fetched_apart_by_its_hash() {
    let plane = Plane::start().await;
    let users: Vec<_> = (0..1_500).map(|number| format!("person-{number}")).collect();
    let file = format!(
        "[cohorts.many]\nusers = {users:?}\n\
         [flags.beta]\ndefault = false\nrules = [{{ cohort = \"many\", value = true }}]"
    );
    plane.apply(&file).await.ok();

    let snapshot = plane.get("/v1/snapshot").await;
    assert!(!snapshot.text().contains("person-"));
    let hash = snapshot.ok()["cohorts"]["many"]["list"].as_str().unwrap().to_owned();
    let list = plane.get(&format!("/v1/lists/{hash}")).await;
    assert_eq!(IdList::decode(&list.bytes).unwrap().hash(), hash);
    plane.get("/v1/lists/0123").await.refused(404, "not_found", "fetch the snapshot again");

    let explained = plane.post("/v1/flags/beta/explain", json!({ "user": "person-1499" })).await;
    assert_eq!(explained.ok()["value"], true);
}

#[tokio::test]
async fn a_change_made_by_another_process_reaches_this_ones_streams() {
    let plane = Plane::start().await;
    let settings = settings_in(plane.folder.path()).admin_token(ADMIN);
    let other = Plane::run(settings, TempDir::new().unwrap()).await;
    let mut stream = plane.stream(ADMIN).await;
    stream.next().await;

    other.steer(&["start"]).await;
    assert_eq!(stream.next().await, as_event(&other.get("/v1/snapshot").await));
}
