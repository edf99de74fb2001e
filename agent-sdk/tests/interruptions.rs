//! A cancel, a crash and a second writer.

use serde_json::Value;
use transom_sdk::{CompactionStatus, ErrorKind, ProviderError, Purpose, SessionBuilder, Strategy};

use crate::support::*;

const INTERRUPTED: &str =
    "This call was interrupted, may have run, and left no result. Check before you repeat it.";
const UNANSWERED: &str = "[This turn ended without an answer.]";

fn named(session: SessionBuilder) -> SessionBuilder {
    session.id("s-1")
}

fn failures(plane: &Plane) -> Vec<Value> {
    let turns = plane.events().into_iter().filter(|event| event["type"] == "turn");
    turns.map(|turn| turn["failed"].clone()).collect()
}

fn cancels(plane: &Plane) -> Vec<Value> {
    let turns = plane.events().into_iter().filter(|event| event["type"] == "turn");
    turns.map(|turn| turn["cancelled"].clone()).collect()
}

async fn leave_a_call_open(host: &mut Host) {
    host.session.begin_turn("Fix it.").await.unwrap();
    assert_eq!(host.answer(read("a.rs", 1)).await.unwrap().len(), 1);
}

#[tokio::test]
async fn a_cancelled_turn_has_its_calls_answered_and_has_not_failed() {
    for how in ["cancel", "begin another", "drop"] {
        let plane = Plane::start().await;
        let client = plane.client().await;
        let mut host = Host::on(&client, agent(), named).await;
        leave_a_call_open(&mut host).await;

        if how == "cancel" {
            host.session.cancel_turn().await.unwrap();
        } else if how == "drop" {
            drop(host);
            host = Host::on(&client, agent(), named).await;
        }
        host.turn("Again.", [say("Done.")]).await;

        assert_eq!(texts(host.last_request())[2..], [INTERRUPTED, UNANSWERED, "Again."], "{how}");
        client.flush().await.unwrap();
        assert_eq!(failures(&plane), [false, false], "{how}");
        assert_eq!(cancels(&plane), [true, false], "{how}");
    }
}

#[tokio::test]
async fn a_turn_that_fails_is_not_cancelled() {
    let plane = Plane::start().await;
    let mut host = Host::on(&plane.client().await, agent(), plain).await;

    host.try_turn("Fix it.", [Err(ProviderError::fatal("no"))]).await.unwrap_err();
    leave_a_call_open(&mut host).await;
    host.session.fail_turn().await.unwrap();

    host.client.flush().await.unwrap();
    assert_eq!(failures(&plane), [true, true]);
    assert_eq!(cancels(&plane), [false, false]);
}

#[tokio::test]
async fn the_next_process_ends_a_crashed_turn_and_reports_it_as_failed() {
    if !in_child_process("interruptions::the_next_process_ends_a_crashed_turn_and_reports_it_as_failed", &[])
    {
        return;
    }
    let (plane, home, after_crash) = (Plane::start().await, home_with(""), home_with(""));
    let mut doomed = Host::on(&plane.client_on_disk(&home).await, agent(), named).await;
    leave_a_call_open(&mut doomed).await;
    // A copy of the store is what a crash leaves: the open turn, and nobody holding its lock.
    let store = rusqlite::Connection::open(home.path().join("sessions.db")).unwrap();
    store.execute("VACUUM INTO ?1", [after_crash.path().join("sessions.db").to_str()]).unwrap();

    let client = plane.client_on_disk(&after_crash).await;
    client.flush().await.unwrap();
    assert_eq!(failures(&plane), [true], "it must not wait for the session to be resumed");
    let mut host = Host::on(&client, agent(), named).await;
    host.turn("Again.", [say("Done.")]).await;

    assert_eq!(texts(host.last_request())[2..], [INTERRUPTED, UNANSWERED, "Again."]);
    host.client.flush().await.unwrap();
    assert_eq!(failures(&plane), [true, false]);
}

#[tokio::test]
async fn a_compaction_that_is_cancelled_leaves_the_old_window_and_runs_again() {
    let mut host = Host::new(plain).await;
    host.session.begin_turn("Fix it.").await.unwrap();
    host.play(reads(8, 900)).await.unwrap();
    let request = host.session.next_request().await.unwrap().unwrap();
    assert_eq!(request.purpose(), Purpose::Summary);

    host.session.cancel_turn().await.unwrap();
    let late = host.session.record_reply(&request, say("Late.")).await.unwrap_err();
    assert_eq!((late.kind(), host.window()), (ErrorKind::OutOfOrder, 1));
    host.turn("Again.", [say("Done.")]).await;

    let ends: Vec<_> = host.recorder.compactions().iter().map(|ended| ended.status).collect();
    assert_eq!(ends, [CompactionStatus::Failed, CompactionStatus::Completed]);
}

#[tokio::test]
async fn a_running_turn_keeps_a_second_writer_out() {
    let (plane, home, in_memory) = (Plane::start().await, home_with(""), client().await);
    let on_disk = (plane.client_in(&home).await, plane.client_in(&home).await);
    for (first, second) in [on_disk, (in_memory.clone(), in_memory)] {
        let mut host = Host::on(&first, agent(), named).await;
        host.session.begin_turn("Fix it.").await.unwrap();

        let error = named(second.session(&agent())).open().await.unwrap_err();

        assert_eq!(error.kind(), ErrorKind::Conflict);
        host.play([say("Done.")]).await.unwrap();
    }
}

#[tokio::test]
async fn a_writer_that_fell_behind_gets_a_conflict_and_then_catches_up() {
    let client = client().await;
    let mut behind = Host::on(&client, agent(), named).await;
    Host::on(&client, agent(), named).await.turn("First.", [say("One.")]).await;

    let error = behind.session.begin_turn("Lost.").await.unwrap_err();
    behind.turn("Second.", [say("Two.")]).await;

    assert_eq!(error.kind(), ErrorKind::Conflict);
    assert_eq!(texts(behind.last_request()), ["First.", "One.", "Second."]);
}

// https://github.com/openai/openai-agents-python/issues/3116
#[tokio::test]
async fn a_crash_at_any_write_of_a_compaction_leaves_the_old_window_or_the_new() {
    let (plane, home) = (Plane::start().await, home_with("telemetry = false"));
    let client = plane.client_on_disk(&home).await;
    let disk = Disk::rig(&home);
    for strategy in STRATEGIES {
        for rows in 0.. {
            let choice = |session| using(strategy)(session).id(format!("{strategy:?}-{rows}"));
            let mut doomed = Host::on(&client, agent(), choice).await;
            doomed.session.begin_turn("Fix it.").await.unwrap();
            doomed.play(reads(4, 900)).await.unwrap();
            doomed.session.request_compaction().await.unwrap();
            let before = doomed.log().await;

            disk.fail_after(rows);
            let failure = doomed.next_turn_request().await.err().map(|error| error.kind());
            disk.crash(&client, doomed).await;
            let mut host = Host::on(&client, agent(), choice).await;

            assert!(host.log().await.starts_with(&before));
            assert_eq!((failure, host.window()), failure.map_or((None, 2), |_| (Some(ErrorKind::Store), 1)));
            host.turn("Again.", [say("Done.")]).await;
            if failure.is_none() {
                assert!(rows > 3, "the compaction was hardly interrupted");
                break;
            }
        }
    }
}

// https://github.com/openai/openai-agents-python/issues/4679
#[tokio::test]
async fn what_another_writer_adds_during_a_compaction_is_kept_and_the_stale_summary_dropped() {
    for strategy in [Strategy::Summary, Strategy::Provider, Strategy::Incremental] {
        let (client, choice) = (client().await, |session| named(using(strategy)(session)));
        let mut slow = Host::on(&client, agent(), choice).await;
        slow.turn("Fix it.", then_done(reads(4, 900))).await;
        slow.session.request_compaction().await.unwrap();
        let held = slow.session.next_request().await.unwrap().unwrap();

        Host::on(&client, agent(), choice).await.turn("Meanwhile.", [say("Noted.")]).await;
        let stale = slow.session.record_reply(&held, say("STALE")).await.unwrap_err();
        slow.turn("Again.", [say("Done.")]).await;

        assert_eq!(stale.kind(), ErrorKind::Conflict);
        assert!(mentions(slow.last_request(), "Meanwhile.") && !mentions(slow.last_request(), "STALE"));
    }
}
