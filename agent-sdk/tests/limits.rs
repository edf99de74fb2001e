//! Past a limit comes a refusal that names it, and the session goes on.

use serde_json::json;
use transom_sdk::{Client, ErrorKind, Part, Purpose};

use crate::support::*;

const LARGEST_ITEM: usize = 16 << 20;

#[tokio::test]
async fn an_item_over_sixteen_mebibytes_is_refused_whoever_wrote_it() {
    let mut host = Host::new(plain).await;
    let huge = "x".repeat(LARGEST_ITEM + 1);

    let request = host.session.begin_turn(vec![Part::Image(huge.clone())]).await.unwrap_err();
    host.session.begin_turn("Fix it.").await.unwrap();
    let open = host.answer(read("a.rs", 1)).await.unwrap();
    host.session.record_output(&open[0], huge.as_str()).await.unwrap();
    let reply = host.answer(say(&huge)).await.unwrap_err();
    host.turn("Again.", [say("Done.")]).await;

    assert_eq!([request.kind(), reply.kind()], [ErrorKind::Limit, ErrorKind::Provider]);
    assert!(request.to_string().contains("16 MiB") && format!("{reply:?}").contains("16 MiB"));
    assert!(mentions(host.last_request(), "The result is over the limit of 16 MiB"));
}

#[tokio::test]
async fn a_turn_has_a_thousand_model_calls_unless_told_otherwise() {
    let mut host = Host::on(&client().await, agent_of(model(2_000)), plain).await;

    let error = host.try_turn("Fix it.", reads(1_001, 30)).await.unwrap_err();

    assert!(error.kind() == ErrorKind::Limit && error.to_string().contains("1000 model calls"));
    let calls = host.requests(Purpose::Turn).len() + host.requests(Purpose::Summary).len();
    assert_eq!(calls, 1_000);
}

#[tokio::test]
async fn a_sessions_id_is_at_most_128_bytes() {
    let client = client().await;
    let open = |bytes| client.session(&agent()).id("s".repeat(bytes)).open();

    assert!(open(128).await.is_ok());
    assert_eq!(open(129).await.unwrap_err().kind(), ErrorKind::Limit);
}

#[tokio::test]
async fn a_session_holds_a_thousand_notes_and_sixty_four_mebibytes_of_them() {
    for (files, bytes, limit) in [(999, 1, "1,000 notes"), (1, (64 << 20) - 1, "64 MiB")] {
        let (plane, home) = (Plane::start().await, home_with(""));
        let mut host = Host::on(&plane.client_on_disk(&home).await, agent(), fresh).await;
        // Writing so much through the tools would take minutes.
        let fill = "
            WITH RECURSIVE file (number) AS (SELECT 1 UNION ALL SELECT number + 1 FROM file WHERE number < ?1)
            INSERT INTO notes (session, path, recency, bytes, text) SELECT key, number, 0, ?2, 'x' FROM file, sessions";
        let store = rusqlite::Connection::open(home.path().join("sessions.db")).unwrap();
        store.execute(fill, [files, bytes]).unwrap();

        let last = host.ask("notes_write_file", json!({"path": "last", "text": "x"})).await;
        let one_more = host.ask("notes_write_file", json!({"path": "more", "text": "x"})).await;
        let replaced = host.ask("notes_write_file", json!({"path": "last", "text": "y"})).await;

        assert!(!last.is_error() && !replaced.is_error());
        assert!(one_more.is_error() && one_more.text().contains(limit), "{one_more:?}");
    }
}

#[tokio::test]
async fn a_backlog_of_events_goes_in_batches_of_at_most_a_thousand() {
    let plane = Plane::start().await;
    let mut host = Host::on(&plane.client().await, agent(), plain).await;
    plane.set(|world| world.stopped = true);
    for _ in 0..2_100 {
        host.session.record_outcome(true).await.unwrap();
    }

    plane.set(|world| world.stopped = false);
    host.client.flush().await.unwrap();

    let largest = plane.world().batches.iter().map(|(body, _)| body.matches("\"type\"").count()).max();
    assert!(largest <= Some(1_000) && plane.events().len() == 2_101, "{largest:?}");
}

#[tokio::test]
async fn closing_waits_one_second_at_most_for_a_control_plane_that_never_answers() {
    let deaf = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("http://{}", deaf.local_addr().unwrap());
    let client = Client::builder().url(url).token(TOKEN).in_memory().build().await.unwrap();
    Host::on(&client, agent(), plain).await.turn("Hello.", [say("Hi.")]).await;

    // From here the clock is virtual: it jumps to whichever timer is due first.
    tokio::time::pause();
    let closed = tokio::time::timeout(std::time::Duration::from_millis(1_100), client.close()).await;

    assert!(closed.is_ok());
}
