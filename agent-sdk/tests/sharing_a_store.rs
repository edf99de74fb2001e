//! Many sessions and programs on one store, and accidents to its file.

use std::fs;
use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};

use rusqlite::Connection;
use transom_sdk::{ErrorKind, Strategy};

use crate::support::*;

fn store_in(home: impl AsRef<Path>) -> Connection {
    Connection::open(home.as_ref().join("sessions.db")).unwrap()
}

/// Zeroes the first page of a table, in a copy of the store.
fn damaged_copy(home: impl AsRef<Path>, table: &str) -> tempfile::TempDir {
    let copy = home_with("");
    let file = copy.path().join("sessions.db");
    store_in(home).execute("VACUUM INTO ?1", [file.to_str()]).unwrap();
    let select = "SELECT rootpage, page_size FROM sqlite_schema, pragma_page_size WHERE name = ?1";
    let (page, size): (u32, u32) = store_in(&copy).query_row(select, [table], |row| row.try_into()).unwrap();
    let mut bytes = fs::read(&file).unwrap();
    bytes[((page - 1) * size) as usize..][..size as usize].fill(0);
    fs::write(file, bytes).unwrap();
    copy
}

#[tokio::test]
async fn other_sessions_take_turns_while_a_large_one_is_indexed() {
    let (plane, home) = (Plane::start().await, home_with(""));
    let client = plane.client_on_disk(&home).await;
    let (mut large, mut small) =
        (Host::on(&client, agent(), fresh).await, Host::on(&client, agent(), plain).await);
    large.session.begin_turn("Read the logs.").await.unwrap();
    let logs: String = (0..60_000).map(|line| format!("request r{line}x was served\n")).collect();
    let call = large.answer(read("app.log", 1)).await.unwrap().remove(0);
    large.session.record_output(&call, logs).await.unwrap();
    large.play([new_context(), say("Done.")]).await.unwrap();

    let disk = Disk::rig(&home);
    let mut turns_meanwhile = 0;
    while disk.count("SELECT count(*) FROM segments WHERE is_complete") == 0 {
        small.session.record_outcome(true).await.unwrap();
        turns_meanwhile += disk.count("SELECT count(*) FROM segments WHERE NOT is_complete");
    }

    assert!(turns_meanwhile > 0, "the segment was stored in one step");
    let archive = client.archive(large.session.id()).await.unwrap();
    assert_eq!(archive.search("r59999x", 1).await.unwrap()[0].item.id(), 3);
}

#[tokio::test]
async fn a_segment_that_a_crash_left_unfinished_is_finished_by_the_next_search() {
    let (plane, home) = (Plane::start().await, home_with(""));
    let client = plane.client_on_disk(&home).await;
    let items = (0..600).map(|number| transom_sdk::Item::user(format!("ticket t{number}x")));
    let id = client.import(vec![items.collect()]).await.unwrap().remove(0).id;
    let undo = "UPDATE segments SET is_complete = FALSE, doc_count = 300; DELETE FROM postings";
    store_in(&home).execute_batch(undo).unwrap();

    let archive = client.archive(&id).await.unwrap();

    for (name, item) in [("t7x", 8), ("t599x", 600)] {
        assert_eq!(archive.search(name, 5).await.unwrap()[0].item.id(), item);
    }
    assert_eq!(Disk::rig(&home).count("SELECT sum(doc_count) FROM segments WHERE is_complete"), 600);
}

#[tokio::test(flavor = "multi_thread")]
async fn clients_that_start_and_stop_never_disturb_one_that_works() {
    let (plane, home, is_over) = (Plane::start().await, home_with(""), AtomicBool::new(false));
    let client = plane.client_in(&home).await;
    let work = async {
        let mut turns = 0;
        while !is_over.load(Ordering::Relaxed) {
            let mut host = Host::on(&client, agent(), plain).await;
            for _ in 0..10 {
                host.turn("Hello.", [say("Hi.")]).await;
                turns += 1;
            }
        }
        turns
    };
    let come_and_go = async {
        for _ in 0..404 {
            drop(plane.builder().home(home.path()).build().await.unwrap());
        }
        is_over.store(true, Ordering::Relaxed);
    };

    let (turns, ()) = tokio::join!(work, come_and_go);

    client.flush().await.unwrap();
    let ended = plane.events().into_iter().filter(|event| event["type"] == "turn");
    assert_eq!(Vec::from_iter(ended.map(|turn| turn["failed"].clone())), vec![false; turns]);
}

#[tokio::test]
async fn a_deletion_that_a_reader_keeps_from_erasing_says_so_and_can_be_finished() {
    let (plane, home) = (Plane::start().await, home_with(""));
    let client = plane.client_on_disk(&home).await;
    Host::on(&client, agent(), |session| session.id("s-1"))
        .await
        .turn("PIN 4417-swordfish", [say("Hi.")])
        .await;
    let reader = store_in(&home);
    reader.execute_batch("BEGIN; SELECT count(*) FROM items").unwrap();

    let error = client.delete("s-1").await.unwrap_err();
    assert!(error.kind() == ErrorKind::Store && error.to_string().contains("not yet erased"), "{error}");

    reader.execute_batch("COMMIT").unwrap();
    client.delete("s-1").await.unwrap();
    assert_eq!(client.delete("s-1").await.unwrap_err().kind(), ErrorKind::NotFound);
    for file in fs::read_dir(&home).unwrap() {
        let bytes = fs::read(file.unwrap().path()).unwrap();
        assert!(!String::from_utf8_lossy(&bytes).contains("swordfish"));
    }
}

#[tokio::test]
async fn a_damaged_flag_cache_stops_nothing_and_a_damaged_session_names_the_file_and_the_cure() {
    let (plane, home) = (Plane::start().await, home_with(""));
    plane.publish(rolled_out);
    let client = plane.client_on_disk(&home).await;
    Host::on(&client, agent(), |session| session.id("s-1")).await.turn("Hello.", [say("Hi.")]).await;

    let copy = damaged_copy(&home, "snapshots");
    let mut host = Host::on(&plane.client_on_disk(&copy).await, agent(), plain).await;
    host.turn("Hello.", [say("Hi.")]).await;
    assert_eq!(host.session.window_use().strategy, Strategy::FreshWindow);

    let copy = damaged_copy(&home, "items");
    let error = plane.client_on_disk(&copy).await.session(&agent()).id("s-1").open().await.unwrap_err();
    let file = copy.path().join("sessions.db");
    assert!(error.to_string().starts_with(&format!("{} is damaged; stop the", file.display())), "{error}");
}

#[cfg(unix)]
#[tokio::test]
async fn nothing_is_acknowledged_once_the_store_is_deleted() {
    for name in ["sessions.db", "sessions.db-wal"] {
        let (plane, home) = (Plane::start().await, home_with(""));
        let mut host = Host::on(&plane.client_on_disk(&home).await, agent(), plain).await;
        host.turn("Hello.", [say("Hi.")]).await;

        fs::remove_file(home.path().join(name)).unwrap();
        let error = host.session.begin_turn("Lost?").await.unwrap_err();

        assert!(error.kind() == ErrorKind::Store && error.to_string().contains("was deleted"), "{error}");
        if name == "sessions.db" {
            let next = plane.client_on_disk(&home).await;
            Host::on(&next, agent(), |session| session.id("next")).await.turn("Hello.", [say("Hi.")]).await;
            drop((host, next));
            assert_eq!(plane.client_on_disk(&home).await.sessions().await.unwrap()[0].id, "next");
        }
    }
}

#[tokio::test]
async fn deleting_leaves_no_copy_of_rows_that_were_moved_between_pages() {
    let (plane, home) = (Plane::start().await, home_with("telemetry = false"));
    let (client, mut random) = (plane.client_on_disk(&home).await, fastrand::Rng::with_seed(14));
    let mut hosts = Vec::new();
    for number in 0..10 {
        hosts.push(Host::on(&client, agent(), |session| session.id(format!("s-{number}"))).await);
    }
    for _ in 0..500 {
        let number = random.usize(..hosts.len());
        hosts[number].turn(&format!("secret{number}x ").repeat(random.usize(1..20)), [say("Hi.")]).await;
    }

    for number in 0..10 {
        client.delete(&format!("s-{number}")).await.unwrap();
        let bytes = fs::read(home.path().join("sessions.db")).unwrap();
        assert!(!String::from_utf8_lossy(&bytes).contains(&format!("secret{number}x")));
    }
}

#[tokio::test]
async fn a_closed_client_leaves_everything_in_the_main_file() {
    let (plane, home, backup) = (Plane::start().await, home_with(""), home_with(""));
    let mut host = Host::on(&plane.client_on_disk(&home).await, agent(), plain).await;
    host.turn("Hello.", [say("Hi.")]).await;

    host.client.clone().close().await;

    let mut files = fs::read_dir(&home).unwrap();
    assert!(!files.any(|file| file.unwrap().file_name().to_string_lossy().ends_with(".lock")));
    fs::copy(home.path().join("sessions.db"), backup.path().join("sessions.db")).unwrap();
    assert_eq!(plane.client_on_disk(&backup).await.sessions().await.unwrap()[0].items, 2);
}
