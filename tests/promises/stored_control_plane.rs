//! An operator upgrades, and finds all that the older release kept.

use serde_json::{Value, json};

use super::release::{AGENT_TOKEN, Plane, Release, Unpacked, assert_keeps, assert_same_results};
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
        let (unpacked, _postgres) = on_postgres(&release);

        assert_opens_whole(&unpacked.serve(), &release.json("postgres.json"));
    }
}

#[cfg(unix)]
fn on_postgres(release: &Release) -> (Unpacked, crate::support::Postgres) {
    let postgres = crate::support::Postgres::start();
    std::fs::write(postgres.path("dump.sql"), release.read("postgres.sql")).unwrap();
    postgres.run("psql", &["-Xq", "-v", "ON_ERROR_STOP=1", "-f", "dump.sql", &postgres.url()]);
    postgres.sql(&super::release::renew_control_plane());
    let mut unpacked = release.unpack();
    unpacked.home.set("TRANSOM_DATABASE", &postgres.url());
    (unpacked, postgres)
}

/// Gives the rollout by user a copy of another's rows, and some more than the upgrade reads at a time.
const USERS_OF_THE_FIRST_RELEASE: &str = "
    CREATE TEMPORARY TABLE copied AS SELECT * FROM unit_counters WHERE stage_id = 17;
    UPDATE copied SET stage_id = 12;
    INSERT INTO unit_counters SELECT * FROM copied;
    CREATE TEMPORARY TABLE totals AS SELECT * FROM split_counters WHERE stage_id = 17 AND arm = 'treatment';
    UPDATE totals SET stage_id = 12;
    INSERT INTO split_counters SELECT * FROM totals;
    INSERT INTO session_signs VALUES (12, 'worth-reading', 2, 0, 0, 0);
    WITH RECURSIVE numbers (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM numbers WHERE n < 5001)
    INSERT INTO unit_counters
    SELECT 12, 'excluded', 'u-' || n, 1, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0 FROM numbers";

#[test]
fn a_rollout_by_user_keeps_its_users_through_the_upgrade_on_sqlite() {
    let unpacked = Release::first().unpack();
    let database = rusqlite::Connection::open(unpacked.home.path("kept.db")).unwrap();
    database.execute_batch(USERS_OF_THE_FIRST_RELEASE).unwrap();
    drop(database);
    assert_keeps_its_users(&unpacked.serve());
}

#[cfg(unix)]
#[test]
#[ignore = "needs PostgreSQL: .ci/postgres"]
fn a_rollout_by_user_keeps_its_users_through_the_upgrade_on_postgres() {
    let (unpacked, postgres) = on_postgres(&Release::first());
    postgres.sql(USERS_OF_THE_FIRST_RELEASE);
    assert_keeps_its_users(&unpacked.serve());
}

fn assert_keeps_its_users(plane: &Plane) {
    let turn = json!({
        "type": "turn", "at": "", "user": "control-1", "session": "new", "window": 1, "strategy": "summary",
        "assignments": [{"rollout": "tidy-diffs", "attempt": 1, "stage": 1, "arm": "control"}],
    });
    Http::with(AGENT_TOKEN).report(&plane.server.url, &json!({"batch_id": "new", "events": [turn]})).unwrap();

    let status = eventually("the turn is counted", || {
        let status = plane.server.admin.json("rollout status tidy-diffs");
        (status["arms"]["control"]["turns"] == 1).then_some(status)
    });
    let expected = json!({
        "arms": {"treatment": {"units": 40}, "control": {"units": 40}},
        "excluded": {"other": 5001},
        "opt_outs": {"treated_users": 40},
        "sessions": {"failed": ["worth-reading"]},
    });
    assert_keeps(&status, &expected, "the status");
}

#[test]
fn a_running_attempt_of_the_first_release_goes_on_hashing_the_sessions_id_alone() {
    let plane = Release::first().unpack().serve();
    let key = || {
        plane.get("/v1/snapshot").parse::<Value>().unwrap()["rollouts"]["fresh-windows"]["session_key"]
            .clone()
    };
    plane.server.admin.ok("rollout promote fresh-windows --force");
    assert_eq!(key(), "session");

    plane.server.admin.ok("rollout rollback fresh-windows");
    plane.server.admin.ok("rollout start fresh-windows");
    assert_eq!(key(), "user_and_session");
}

#[test]
fn a_released_definitions_file_still_means_what_was_stored_of_it() {
    for release in Release::all() {
        let plane = release.unpack().serve();

        assert_eq!(plane.server.admin.json("apply flags.toml")["changed"], false);
    }
}

#[test]
fn a_released_database_gains_the_flags_that_have_been_shipped_since() {
    let plane = Release::first().unpack().serve();

    assert_eq!(plane.server.admin.json("explain gateway_summaries")["value"], false);
    assert_eq!(plane.server.admin.json("flag kill gateway_summaries")["killed"], true);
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
