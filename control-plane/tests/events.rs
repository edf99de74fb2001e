use std::io::Write;

use flate2::Compression;
use flate2::write::GzEncoder;
use futures_util::future::join_all;
use reqwest::Method;
use serde_json::json;

use crate::support::{Plane, Reply, event, open_database, send, turn, turn_in};

async fn started() -> Plane {
    let plane = Plane::start().await;
    plane.steer(&["start"]).await;
    plane
}

fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

async fn post_bytes(plane: &Plane, encoding: &str, body: impl Into<Vec<u8>>) -> Reply {
    let request = plane.admin(Method::POST, "/v1/events").header("content-encoding", encoding);
    send(request.body(body.into())).await
}

#[tokio::test]
async fn a_batch_counts_once_however_often_it_comes_and_across_a_restart() {
    let plane = started().await;
    let events = [turn("s-1", "control"), turn("s-1", "control")];
    let copies = join_all((0..20).map(|_| plane.report("b-1", &events))).await;
    let firsts = copies.iter().filter(|reply| reply.ok()["duplicate"] == false);
    assert_eq!(firsts.count(), 1);

    let plane = plane.restart().await;
    let receipt = plane.report("b-1", &events).await.ok();
    assert_eq!(receipt, json!({ "accepted": 2, "rejected": [], "duplicate": true }));
    assert_eq!(plane.checked_status().await["arms"]["control"]["turns"], 2);
}

#[tokio::test]
async fn many_batches_at_once_add_up_exactly() {
    let plane = started().await;
    let events: Vec<_> = (0..37).map(|number| turn(&format!("s-{number}"), "control")).collect();
    let ids: Vec<_> = (0..60).map(|number| format!("b-{number}")).collect();
    for reply in join_all(ids.iter().map(|id| plane.report(id, &events))).await {
        assert_eq!(reply.ok()["duplicate"], false);
    }
    let control = &plane.checked_status().await["arms"]["control"];
    assert_eq!((&control["units"], &control["turns"]), (&json!(37), &json!(37 * 60)));
}

#[tokio::test]
async fn one_bad_event_does_not_sink_a_gzipped_batch() {
    let plane = started().await;
    let bad = event("turn", "s-1", "control", json!({ "input_tokens": 1, "cached_tokens": 2 }));
    let batch = json!({ "batch_id": "b-1", "events": [bad, turn("s-1", "control")] });

    let receipt = post_bytes(&plane, "gzip", gzip(batch.to_string().as_bytes())).await.ok();
    assert_eq!((&receipt["accepted"], &receipt["rejected"][0]["index"]), (&json!(1), &json!(0)));
    assert_eq!(plane.checked_status().await["arms"]["control"]["turns"], 1);
}

#[tokio::test]
async fn a_batch_past_a_limit_is_refused_by_name_and_the_next_is_taken() {
    let plane = started().await;
    let too_big = vec![b' '; (4 << 20) + 1];
    post_bytes(&plane, "gzip", gzip(&too_big)).await.refused(413, "too_large", "4 MiB");
    post_bytes(&plane, "identity", too_big).await.refused(413, "too_large", "4 MiB");
    let too_many = vec![turn("s-1", "control"); 1_001];
    plane.report("b-1", &too_many).await.refused(413, "too_large", "1,000 events");

    post_bytes(&plane, "identity", "[1").await.refused(400, "malformed", "batch_id");
    post_bytes(&plane, "gzip", "plain text").await.refused(400, "malformed", "gzip");
    post_bytes(&plane, "br", "{}").await.refused(415, "unknown_encoding", "gzip");
    plane.report(&"b".repeat(129), &[]).await.refused(400, "malformed", "128 bytes");

    assert_eq!(plane.report("b-1", &too_many[1..]).await.ok()["accepted"], 1_000);
}

#[tokio::test]
async fn events_go_to_the_stage_they_name_and_one_that_never_was_stores_nothing() {
    let plane = started().await;
    plane.steer(&["force"]).await;
    let events = [
        turn_in("fresh-windows", 1, 1),
        turn_in("fresh-windows", 1, 1),
        turn_in("fresh-windows", 1, 2),
        turn_in("fresh-windows", 1, 3),
        turn_in("fresh-windows", 2, 1),
        turn_in("invented", 1, 1),
    ];
    assert_eq!(plane.report("b-1", &events).await.ok()["accepted"], 6);

    let mut database = open_database(plane.folder.path()).await;
    let query = sqlx::query_scalar::<_, i64>("SELECT turns FROM session_counters ORDER BY stage_id");
    assert_eq!(query.fetch_all(&mut database).await.unwrap(), [2, 1]);
    assert_eq!(plane.checked_status().await["arms"]["control"]["turns"], 1);
}

#[tokio::test]
async fn a_rollout_by_user_counts_a_users_sessions_as_one_unit() {
    let plane = Plane::start().await;
    let by_user = transom_flags::SHIPPED.replace("unit = \"session\"", "unit = \"user\"");
    plane.apply(&by_user).await.ok();
    plane.steer(&["start"]).await;

    plane.report("b-1", &[turn("s-1", "control"), turn("s-2", "control")]).await.ok();
    assert_eq!(plane.checked_status().await["arms"]["control"]["units"], 1);
}

#[tokio::test]
async fn while_the_database_fails_agents_are_told_to_retry_and_nothing_is_half_stored() {
    let plane = started().await;
    let mut database = open_database(plane.folder.path()).await;
    let breaking = "CREATE TRIGGER failing BEFORE INSERT ON session_counters
                    BEGIN SELECT RAISE(ABORT, 'the disk is full'); END";
    sqlx::query(breaking).execute(&mut database).await.unwrap();

    let refusal = plane.report("b-1", &[turn("s-1", "control")]).await;
    refusal.refused(503, "database_unavailable", "send it again");
    assert_eq!(refusal.headers["retry-after"], "5");
    plane.get("/v1/snapshot").await.ok();

    sqlx::query("DROP TRIGGER failing").execute(&mut database).await.unwrap();
    assert_eq!(plane.report("b-1", &[turn("s-1", "control")]).await.ok()["duplicate"], false);
    assert_eq!(plane.checked_status().await["arms"]["control"]["turns"], 1);
}
