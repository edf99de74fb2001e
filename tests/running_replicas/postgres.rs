//! What is particular to PostgreSQL.

use std::thread;

use serde_json::Value;

use super::turn_in_stage;
use crate::support::{Follower, Home, Http, Postgres, Relay, Server, assert_contains, eventually};

const FROM_THE_FUTURE: &str =
    "INSERT INTO _sqlx_migrations (version, description, success, checksum, execution_time)
                               VALUES (9999, 'future', TRUE, '', 0)";

fn refusal(database: &str) -> String {
    Home::new().fails(&format!("serve --listen 127.0.0.1:0 --database {database}"))
}

/// All that is in the database. Newer `pg_dump`s add a random key on lines of their own.
fn contents(postgres: &Postgres) -> Vec<String> {
    let dump = postgres.run("pg_dump", &[&postgres.url()]);
    dump.lines().filter(|line| !line.starts_with('\\')).map(str::to_owned).collect()
}

#[test]
#[ignore = "needs PostgreSQL: run it under .ci/postgres"]
fn replicas_that_start_together_migrate_and_seed_once() {
    let postgres = Postgres::start();
    let replicas = thread::scope(|scope| {
        let starting = [(); 6].map(|()| scope.spawn(|| Server::on(&postgres.url())));
        starting.map(|replica| replica.join().unwrap())
    });

    let http = Http::with(&replicas[0].token("fleet", "agent"));
    let etags = replicas.each_ref().map(|replica| http.snapshot(&replica.url, None).unwrap().etag.unwrap());
    assert!(etags.iter().all(|etag| *etag == etags[0] && etag.starts_with("\"2-")), "{etags:?}");
}

#[test]
#[ignore = "needs PostgreSQL: run it under .ci/postgres"]
fn each_change_is_announced_to_the_other_replicas() {
    let postgres = Postgres::start();
    let server = Server::on_checking_every(&postgres.url(), "1h");
    let listening = "SELECT COUNT(*) FROM pg_stat_activity WHERE query = 'LISTEN \"transom\"'";
    eventually("it listens", || (postgres.sql(listening) == "1").then_some(()));

    postgres.crash();
    postgres.configure("trace_notify = on\nlog_min_messages = debug1");
    postgres.resume();
    eventually("it listens again", || (postgres.sql(listening) == "1").then_some(()));
    let notifications =
        || std::fs::read_to_string(postgres.path("log")).unwrap().matches("Async_Notify").count();
    let before = notifications();
    server.admin.ok("flag kill carry_over");
    assert_eq!(notifications(), before + 1);
}

#[test]
#[ignore = "needs PostgreSQL: run it under .ci/postgres"]
fn a_database_from_a_newer_release_is_neither_opened_nor_written_by_a_replica_that_still_runs() {
    let postgres = Postgres::start();
    let server = Server::on_checking_every(&postgres.url(), "1h");
    let http = Http::with(&server.token("fleet", "agent"));
    let is_idle = "SELECT ended_at > 0 AND NOT EXISTS (SELECT FROM leases) FROM schedule";
    eventually("its first check is over", || (postgres.sql(is_idle) == "t").then_some(()));
    postgres.sql(FROM_THE_FUTURE);
    let before = contents(&postgres);

    assert_contains(&refusal(&postgres.url()), "newer release");
    server.admin.fails("flag kill carry_over");
    assert_eq!(http.report(&server.url, &turn_in_stage(1, Value::Null)).unwrap().status, 503);
    assert_eq!(http.snapshot(&server.url, None).unwrap().status, 200);
    assert_contains(&server.log(), "a newer release has migrated the database");
    assert!(contents(&postgres) == before);
}

#[test]
#[ignore = "needs PostgreSQL: run it under .ci/postgres"]
fn a_database_that_will_not_do_is_refused_untouched_and_a_schema_beside_it_works() {
    let postgres = Postgres::start();
    postgres.sql("CREATE DATABASE latin ENCODING 'LATIN1' TEMPLATE template0");
    postgres.sql("CREATE TABLE orders (id INT); CREATE SCHEMA flags");
    let before = contents(&postgres);

    assert_contains(&refusal(&postgres.url()), "another program's tables");
    assert_contains(&refusal(&format!("{}?dbname=latin", postgres.url())), "the encoding LATIN1");
    assert_contains(&refusal(&format!("{}?dbname=nope", postgres.url())), "\"nope\" does not exist");
    assert!(contents(&postgres) == before);
    Server::on(&format!("{}?options=-csearch_path%3Dflags", postgres.url())).admin.ok("flag kill carry_over");
}

#[test]
#[ignore = "needs PostgreSQL: run it under .ci/postgres"]
fn tls_is_verified_against_the_given_root() {
    let postgres = Postgres::with_tls();
    let trusting = |root| {
        format!("{}?sslmode=verify-full&sslrootcert={}", postgres.url(), postgres.path(root).display())
    };

    assert_contains(&refusal(&trusting("stranger.crt")), "UnknownIssuer");
    assert_contains(&refusal(&format!("{}?sslmode=disable", postgres.url())), "no encryption");
    Server::on(&trusting("root.crt")).admin.ok("flag kill carry_over");

    let pasted = format!("{}?sslmode=require&channel_binding=require", postgres.url());
    assert_contains(&refusal(&pasted), "UnknownIssuer");
    let server = Server::on(&format!("{pasted}&sslrootcert={}", postgres.path("root.crt").display()));
    assert_contains(&server.log(), "Transom has no channel binding");
}

#[test]
#[ignore = "needs PostgreSQL: run it under .ci/postgres"]
fn a_replica_whose_connections_fall_silent_serves_on_and_finds_its_way_back() {
    let postgres = Postgres::start();
    let cable = Relay::to(vec![([127, 0, 0, 1], postgres.port).into()]);
    let (near, far) = (Server::on(&postgres.url()), Server::on(&Postgres::url_at(cable.address.port())));
    let (token, home) = (near.token("fleet", "agent"), Home::new());
    let (agent, http) = (Follower::of(&far.url, &token, &home), Http::with(&token));
    near.admin.ok("rollout start fresh-windows");
    assert_eq!(http.report(&far.url, &turn_in_stage(1, Value::Null)).unwrap().status, 200);

    cable.cut();
    near.admin.ok("flag kill carry_over");
    let newest = http.snapshot(&near.url, None).unwrap().etag;
    assert_eq!(http.snapshot(&far.url, None).unwrap().status, 200);
    assert_ne!(http.snapshot(&far.url, newest.as_deref()).unwrap().status, 200, "it would undo the kill");

    let batch = turn_in_stage(1, Value::Null);
    eventually("it stores events again", || {
        http.report(&far.url, &batch).filter(|reply| reply.status == 200)
    });
    agent.wait_until_killed("carry_over", true);
}

#[test]
#[ignore = "needs PostgreSQL: run it under .ci/postgres"]
fn a_replica_that_alone_has_lost_the_database_lets_its_agents_go_and_calls_no_token_bad() {
    let postgres = Postgres::start();
    let healthy = Server::on(&postgres.url());
    postgres.sql("CREATE ROLE other SUPERUSER LOGIN");
    let cut_off = Server::on(&format!("{}?user=other", postgres.url()));
    let http = Http::with(&healthy.token("fleet", "agent"));
    let wait_for_its_end = http.stream(&cut_off.url);

    postgres.sql("ALTER ROLE other NOLOGIN");
    postgres.sql("SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity WHERE usename = 'other'");

    let newcomer = Http::with(&healthy.token("newcomer", "agent"));
    assert_eq!(newcomer.snapshot(&cut_off.url, None).unwrap().status, 503);
    wait_for_its_end();
    assert_contains(&cut_off.log(), "role \"other\" is not permitted to log in\n");
}
