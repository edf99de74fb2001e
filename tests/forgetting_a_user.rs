//! An admin removes one person from the control plane, in the middle of a rollout.

use serde_json::{Value, json};
use transom_flags::FlagSet;

use crate::support::{Http, Server, Trial, assert_contains, assignment, on_both_databases, turn};

on_both_databases!(their_rows_go_and_the_rollout_counts_on_without_them);

const ADA: &str = "ada@example.com";
const PLAN: &str = r#"
    [cohorts.staff]
    users = ["ada@example.com"]
    [flags.r]
    default = false
    [rollouts.r]
    set.r = true
    unit = "session"
    stages = [{ percent = 50, bake = "1h" }, { percent = 100 }]
    guardrails = [{ metric = "failed_turns", margin = 0.03 }]
"#;

fn turn_of(user: &str, session: &str, arm: &str, failed: bool) -> Value {
    let mut turn = turn(session, &[assignment("r", 1, arm)]);
    (turn["user"], turn["failed"]) = (user.into(), failed.into());
    turn
}

fn others() -> Vec<Value> {
    let arm = |number: usize| ["treatment", "control"][number % 2];
    (0..40).map(|number| turn_of(&format!("u-{number}"), "s", arm(number), false)).collect()
}

/// As the SDK would send it.
fn reported(server: &Server, user: &str) -> String {
    let snapshot = Http::with(&server.token("reader", "agent")).snapshot(&server.url, None).unwrap().body;
    FlagSet::compile(&serde_json::from_value(snapshot).unwrap(), &[]).opaque_user(user)
}

pub(crate) fn their_rows_go_and_the_rollout_counts_on_without_them(database: &str) {
    let trial = Trial::new(Server::on(database), PLAN, &["r"]);
    let (admin, hashed) = (&trial.server.admin, reported(&trial.server, ADA));
    trial.send(&others());
    let without_her = trial.settled();
    trial
        .send(&[turn_of(&hashed, "hers-1", "treatment", true), turn_of(&hashed, "hers-2", "control", false)]);
    assert_eq!(trial.settled()["sessions"]["failed"], json!(["hers-1"]));

    let said = admin.ok(&format!("forget --user {ADA} --why ticket-12")).stdout;
    for expected in ["2 rows of their sessions", "the cohort staff", "session delete --user", "Backups"] {
        assert_contains(&said, expected);
    }
    let status = trial.settled();
    for part in ["arms", "sessions", "opt_outs"] {
        assert_eq!(status[part], without_her[part], "{part}");
    }

    let entry = admin.json("log users")["entries"][0].clone();
    assert_eq!([&entry["action"], &entry["why"]], ["user.forget", "ticket-12"]);
    for kept in [entry.to_string(), trial.server.log()] {
        assert!(!kept.contains(ADA) && !kept.contains(&hashed), "{kept}");
    }
    admin.ok("rollout pause r");
}

#[test]
fn an_id_that_agents_sent_unhashed_is_found_as_reported() {
    let trial = Trial::new(Server::start(), PLAN, &["r"]);
    trial.send(&others());

    assert_contains(&trial.server.admin.ok("forget --user u-7").stdout, "--as-reported");
    assert_eq!(trial.server.admin.json("forget --user u-7 --as-reported")["removed"]["session_rows"], 1);
}

#[test]
fn a_reason_that_holds_the_id_is_refused() {
    let server = Server::start();
    assert_contains(&server.admin.fails("forget --user ada --why (Ada)"), "`why` holds the user's id");
    assert_eq!(server.admin.json("log users")["entries"], json!([]));
    server.admin.ok("forget --user ada --why Canada");
}
