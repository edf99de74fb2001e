//! A user upgrades, and finds their sessions, their flags and their unsent reports.

use serde_json::{Value, json};

use super::release::{Release, assert_keeps, assert_same_results};
use crate::support::{Home, Sidecar, assert_contains, eventually};

fn each(list: &Value) -> &[Value] {
    list.as_array().unwrap()
}

/// What a request's body takes from the store. Its instructions and tools are in today's words.
fn history(body: &Value) -> Value {
    let messages = each(body.get("messages").unwrap_or(&body["input"]));
    messages.iter().filter(|message| message["role"] != "system").cloned().collect()
}

#[test]
fn released_sessions_are_listed_shown_and_searched() {
    for release in Release::all() {
        assert_same_results(&release.unpack().home, &release.json("sessions.json")["commands"]);
    }
}

/// Root may write whatever the modes say, so it runs the commands as nobody.
#[cfg(unix)]
#[test]
fn released_and_migrated_sessions_are_listed_and_searched_where_nothing_can_be_written() {
    use std::fs::{Permissions, read_dir, set_permissions};
    use std::os::unix::fs::PermissionsExt;

    for is_migrated in [false, true] {
        let (release, mut home) = (Release::first(), Release::first().unpack().home);
        if is_migrated {
            home.ok("session list");
        }
        let set_mode = |path, mode| set_permissions(path, Permissions::from_mode(mode)).unwrap();
        read_dir(home.path("")).unwrap().for_each(|file| set_mode(file.unwrap().path(), 0o444));
        set_mode(home.path(""), 0o555);
        home.give_up_root();

        assert_same_results(&home, &release.json("sessions.json")["commands"]);
        assert_contains(&home.fails("session delete fresh"), "cannot use");
        set_mode(home.path(""), 0o755);
    }
}

#[test]
fn released_sessions_of_each_strategy_resume_with_their_history() {
    for release in Release::all() {
        let unpacked = release.unpack();
        let mut sidecar = Sidecar::start(&unpacked.home, "");
        for resumed in each(&release.json("sessions.json")["resumed"]) {
            let session = resumed["open"]["session"].as_str().unwrap();
            sidecar.open(session, resumed["open"].clone());

            let request = sidecar.begin(session, "Go on.");
            assert_keeps(&history(&request["body"]), &history(&resumed["body"]), session);
        }
    }
}

#[test]
fn a_resumed_model_reads_its_released_notes() {
    for release in Release::all() {
        let (unpacked, recorded) = (release.unpack(), release.json("sessions.json"));
        let fresh = each(&recorded["resumed"]).iter().find(|resumed| resumed["open"]["session"] == "fresh");
        let mut sidecar = Sidecar::start(&unpacked.home, "");
        sidecar.open("fresh", fresh.unwrap()["open"].clone());
        let request = sidecar.begin("fresh", "What was the plan?");

        let input = json!({"path": recorded["note"]["path"]});
        let body =
            json!({"content": [{"type": "tool_use", "id": "t", "name": "notes_read_file", "input": input}]});
        sidecar.call("record_reply", json!({"session": "fresh", "request": request["id"], "body": body}));

        let read = sidecar.told("output").pop().unwrap()["parts"].to_string();
        recorded["note"]["text"].as_str().unwrap().lines().for_each(|line| assert_contains(&read, line));
    }
}

#[test]
fn a_released_snapshot_and_its_list_decide_while_the_control_plane_is_away() {
    for release in Release::all() {
        let unpacked = release.unpack();
        let mut sidecar = Sidecar::start(&unpacked.home, "");
        for case in each(&release.json("sessions.json")["by_cached_flags"]) {
            let session = case["open"]["session"].as_str().unwrap();
            sidecar.open(session, case["open"].clone());

            let window = sidecar.call("window_use", json!({"session": session}));
            assert_eq!(window["strategy"], case["strategy"], "{session}");
        }
    }
}

#[test]
fn events_that_a_release_spooled_are_delivered_with_the_end_of_its_open_turn() {
    for release in Release::all() {
        let (agent, plane) = (release.unpack(), release.unpack().serve());
        agent.relay.point_at(vec![plane.server.address()]);

        let _sidecar = Sidecar::start(&agent.home, "");

        let events = release.json("sessions.json")["unsent_events"].as_u64().unwrap() + 1;
        let all_accepted = format!("transom_ingest_events_total{{result=\"accepted\"}} {events}\n");
        eventually("every event has arrived", || plane.get("/metrics").find(&all_accepted));
    }
}

/// The first release had neither exports nor a store on PostgreSQL.
fn releases_that_share_sessions() -> Vec<Release> {
    let later = Release::all().into_iter().filter(|release| release.folder != Release::first().folder);
    let later = Vec::from_iter(later);
    assert!(!later.is_empty());
    later
}

#[test]
fn a_released_export_is_imported_whole() {
    for release in releases_that_share_sessions() {
        let home = Home::new();
        home.write("sessions.jsonl", release.read("sessions.jsonl"));
        home.ok("session import sessions.jsonl");

        assert_same_results(&home, &release.json("shared-sessions.json"));
    }
}

#[cfg(unix)]
#[test]
#[ignore = "needs PostgreSQL: .ci/postgres"]
fn released_sessions_on_postgres_are_listed_shown_and_searched() {
    for release in releases_that_share_sessions() {
        let (postgres, mut home) = (crate::support::Postgres::start(), Home::new());
        std::fs::write(postgres.path("dump.sql"), release.read("shared-sessions.sql")).unwrap();
        postgres.run("psql", &["-Xq", "-v", "ON_ERROR_STOP=1", "-f", "dump.sql", &postgres.url()]);
        home.set("TRANSOM_STORE", &postgres.url());

        assert_same_results(&home, &release.json("shared-sessions.json"));
    }
}
