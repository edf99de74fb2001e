//! Replicas reach PostgreSQL through a PgBouncer that is on its defaults.

use std::thread;

use serde_json::{Value, json};

use crate::support::{Follower, Home, Http, Pooled, Server, assert_contains, assignment, eventually, turn};

/// Makes a test for each of the pooler's modes from each of these functions.
macro_rules! in_both_modes {
    ($($story:ident),+ $(,)?) => {
        in_both_modes!(@ postgres_in_session_mode, "POOLED_SESSION_URL", $($story),+);
        in_both_modes!(@ postgres_in_transaction_mode, "POOLED_TRANSACTION_URL", $($story),+);
    };
    (@ $mode:ident, $variable:literal, $($story:ident),+) => {
        mod $mode {
            $(#[test]
            #[ignore = "needs PostgreSQL and PgBouncer: run it under .ci/postgres"]
            fn $story() {
                super::$story(&super::Pooled::behind($variable));
            })+
        }
    };
}

in_both_modes!(
    what_both_replicas_hear_rolls_a_rollout_back_and_their_agents_are_told,
    two_replicas_that_start_together_migrate_and_seed_once,
    changes_and_revocations_on_one_reach_the_other,
    nothing_is_left_on_the_sessions_that_other_clients_get,
    a_schema_named_in_the_url_holds_every_table,
    a_user_can_be_forgotten,
);

const PLAN: &str = r#"
    [flags.r]
    default = false
    [rollouts.r]
    set.r = true
    unit = "session"
    stages = [{ percent = 50, bake = "1h" }, { percent = 100 }]
    guardrails = [{ metric = "failed_turns", margin = 0.03 }]
"#;

/// A session of ten turns in each arm. Two of the treated one's fail.
fn pair_of_sessions(number: usize) -> Value {
    let mut events = Vec::new();
    for (arm, failures) in [("treatment", 2), ("control", 0)] {
        for position in 0..10 {
            let mut event = turn(&format!("{arm}-{number}"), &[assignment("r", 1, arm)]);
            event["failed"] = (position < failures).into();
            events.push(event);
        }
    }
    json!({ "batch_id": format!("b-{number}"), "events": events })
}

fn what_both_replicas_hear_rolls_a_rollout_back_and_their_agents_are_told(database: &Pooled) {
    let replicas = super::pair(&database.url);
    let (token, home) = (replicas[0].token("fleet", "agent"), Home::new());
    let agent = Follower::of(&replicas[1].url, &token, &home);
    replicas[0].deploy(PLAN, &["r"]);

    thread::scope(|scope| {
        for replica in &replicas {
            // Both get every batch, which must count once.
            scope.spawn(|| {
                let http = Http::with(&token);
                for number in 0..100 {
                    assert_eq!(http.report(&replica.url, &pair_of_sessions(number)).unwrap().status, 200);
                }
            });
        }
    });

    for replica in &replicas {
        eventually("it has been rolled back, and every turn is counted", || {
            let status = replica.admin.json("rollout status r");
            (status["state"] == "rolled_back" && status["arms"]["control"]["turns"] == 1_000).then_some(())
        });
        assert!(!replica.log().contains("ERROR"), "{}", replica.log());
    }
    let revision = replicas[0].admin.json("log")["entries"][0]["revision"].clone();
    eventually("the agent has the rollback", || (revision == agent.revision()).then_some(()));
}

/// In session mode, the default pool of 20 has room for no more than two.
fn two_replicas_that_start_together_migrate_and_seed_once(database: &Pooled) {
    start_together::<2>(database);
}

#[test]
#[ignore = "needs PostgreSQL and PgBouncer: run it under .ci/postgres"]
fn six_replicas_start_together_on_postgres_in_transaction_mode() {
    start_together::<6>(&Pooled::behind("POOLED_TRANSACTION_URL"));
}

fn start_together<const REPLICAS: usize>(database: &Pooled) {
    let replicas = thread::scope(|scope| {
        let starting = [(); REPLICAS].map(|()| scope.spawn(|| Server::on(&database.url)));
        starting.map(|replica| replica.join().unwrap())
    });

    for replica in &replicas {
        assert_eq!(replica.admin.json("log")["entries"].as_array().unwrap().len(), 1);
    }
}

fn changes_and_revocations_on_one_reach_the_other(database: &Pooled) {
    super::changes_made_at_once_on_both_all_go_through(&database.url);
    super::a_change_on_one_reaches_the_agents_and_closes_the_streams_of_another(&database.url);
}

fn nothing_is_left_on_the_sessions_that_other_clients_get(database: &Pooled) {
    let server = Server::on(&database.url);
    server.admin.ok("flag kill carry_over");

    let left = "
        SELECT current_setting('lock_timeout'), current_setting('jit'),
            (SELECT COUNT(*) FROM pg_prepared_statements),
            (SELECT COUNT(*) FROM pg_listening_channels()),
            (SELECT COUNT(*) FROM pg_locks JOIN pg_database ON database = oid
             WHERE locktype = 'advisory' AND datname = current_database())";
    assert_eq!(database.sql(left), "0|on|0|0|0");
    assert_contains(&server.log(), "behind a pooler");
}

fn a_user_can_be_forgotten(database: &Pooled) {
    crate::forgetting_a_user::their_rows_go_and_the_rollout_counts_on_without_them(&database.url);
}

fn a_schema_named_in_the_url_holds_every_table(database: &Pooled) {
    database.sql("CREATE TABLE orders (id INT); CREATE SCHEMA flags");
    let parameters = "options=-csearch_path%3Dflags&connect_timeout=10&channel_binding=prefer";
    Server::on(&format!("{}?{parameters}", database.url)).admin.ok("flag kill carry_over");

    assert_eq!(database.sql("SELECT flag FROM flags.kills"), "carry_over");
    assert_eq!(database.sql("SELECT tablename FROM pg_tables WHERE schemaname = current_schema()"), "orders");
}
