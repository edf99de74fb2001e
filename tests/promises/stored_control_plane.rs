//! An operator upgrades, and finds all that the older release kept.

use serde_json::{Value, json};

use super::release::{AGENT_TOKEN, Plane, Release, assert_keeps, assert_same_results};
use crate::support::{Http, eventually};

#[test]
fn a_released_sqlite_database_opens_whole_and_goes_on_counting() {
    for release in Release::all() {
        let plane = release.unpack().serve();

        assert_keeps(&plane.get("/v1/snapshot").parse().unwrap(), &release.json("snapshot.json"), "snapshot");
        assert_opens_whole(&plane, &release.json("control-plane.json"));
    }
}

#[cfg(unix)]
#[test]
#[ignore = "needs PostgreSQL: .ci/postgres"]
fn a_released_postgres_database_opens_whole_and_goes_on_counting() {
    for release in Release::all() {
        let postgres = crate::support::Postgres::start();
        std::fs::write(postgres.path("dump.sql"), release.read("postgres.sql")).unwrap();
        postgres.run("psql", &["-Xq", "-v", "ON_ERROR_STOP=1", "-f", "dump.sql", &postgres.url()]);
        postgres.sql(&super::release::renew_control_plane());
        let mut unpacked = release.unpack();
        unpacked.home.set("TRANSOM_DATABASE", &postgres.url());

        assert_opens_whole(&unpacked.serve(), &release.json("postgres.json"));
    }
}

#[test]
fn a_released_definitions_file_still_means_what_was_stored_of_it() {
    for release in Release::all() {
        let plane = release.unpack().serve();

        assert_eq!(plane.server.admin.json("apply flags.toml")["changed"], false);
    }
}

fn assert_opens_whole(plane: &Plane, recorded: &Value) {
    let admin = &plane.server.admin;
    // By then the status is summed anew from each unit's row, and is no longer the stored check.
    eventually("a check has ended", || plane.get("/metrics").find("transom_check_duration_seconds"));
    assert_same_results(admin, &recorded["commands"]);
    for (route, answer) in recorded["routes"].as_object().unwrap() {
        assert_keeps(&plane.get(route).parse().unwrap(), answer, route);
    }

    let control_arm = || admin.json("rollout status fresh-windows")["arms"]["control"].clone();
    let before = control_arm();
    let send = |batch: &Value| Http::with(AGENT_TOKEN).report(&plane.server.url, batch).unwrap().body;
    let mut batch = recorded["counted_batch"].clone();
    assert_eq!(send(&batch)["duplicate"], true);
    batch["batch_id"] = "never-sent".into();
    assert_keeps(&send(&batch), &json!({"accepted": 1, "duplicate": false}), "receipt");

    let after = eventually("the turn is counted", || Some(control_arm()).filter(|arm| *arm != before));
    let expected = json!({"units": before["units"], "turns": before["turns"].as_u64().unwrap() + 1});
    assert_keeps(&after, &expected, "the control arm");
}
