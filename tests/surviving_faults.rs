//! Servers are killed and the database crashes under a steady flow of events, and a backup is restored.

mod load;

use std::fs;

use self::load::{Load, ROLLOUTS, STAGES};
use crate::support::{Follower, Home, Postgres, Relay, Server, eventually};

const KILLS: usize = 20;

/// Starts both rollouts, and returns an agent's token.
fn begin(server: &Server) -> String {
    server.deploy(ROLLOUTS, &["ledger", "steps"]);
    server.token("fleet", "agent")
}

fn assert_each_transition_happened_once(server: &Server) {
    eventually("the rollout completes", || {
        (server.admin.json("rollout status steps")["state"] == "completed").then_some(())
    });
    let log = server.admin.json("log steps --limit 500");
    let entries = log["entries"].as_array().unwrap().iter().rev();
    let moves = entries.filter(|entry| entry["author"] == "transom" && entry["action"] != "rollout.hold");
    let stages_entered: Vec<_> =
        moves.map(|entry| entry["detail"]["to"]["stage"].as_u64().unwrap()).collect();
    assert_eq!(stages_entered, Vec::from_iter(2..=STAGES));
}

#[test]
#[ignore = "needs PostgreSQL: run it under .ci/postgres"]
fn postgres_replicas_lose_nothing_and_always_serve_through_twenty_kills_and_a_database_crash() {
    let postgres = Postgres::start();
    let mut replicas = [Server::on(&postgres.url()), Server::on(&postgres.url())];
    let token = begin(&replicas[0]);
    let balancer = Relay::to(replicas.iter().map(Server::address).collect());
    let home = Home::new();
    let agent = Follower::of(&balancer.url(), &token, &home);
    let load = Load::start(&balancer.url(), &token).asking_for_flags();

    for kill in 0..KILLS {
        load.wait_for_progress();
        replicas[kill % 2].kill();
        load.wait_for_progress();
        replicas[kill % 2].restart_elsewhere();
        balancer.point_at(replicas.iter().map(Server::address).collect());
        if kill == KILLS / 2 {
            postgres.crash();
            load.wait_until_told_to_retry();
            load.wait_for_flags();
            postgres.resume();
        }
    }

    assert_each_transition_happened_once(&replicas[0]);
    load.finish().assert_counted_once_by(&replicas);
    replicas[1].admin.ok("flag kill carry_over");
    agent.wait_until_killed("carry_over", true);
}

#[test]
fn one_sqlite_server_loses_nothing_through_twenty_kills_and_its_agents_keep_their_flags() {
    let mut server = Server::on("plane.db");
    let token = begin(&server);
    server.admin.ok("flag kill carry_over");
    let balancer = Relay::to(vec![server.address()]);
    let home = Home::new();
    let agent = Follower::of(&balancer.url(), &token, &home);
    agent.wait_until_killed("carry_over", true);
    let load = Load::start(&balancer.url(), &token);

    for _ in 0..KILLS {
        load.wait_for_progress();
        let revision = agent.revision();
        server.kill();
        load.wait_for_a_resend();
        assert!(agent.sees_killed("carry_over") && agent.revision() >= revision);
        let started_meanwhile = Follower::of(&balancer.url(), &token, &home);
        assert!(started_meanwhile.sees_killed("carry_over"));
        server.restart_elsewhere();
        balancer.point_at(vec![server.address()]);
    }

    assert_each_transition_happened_once(&server);
    load.finish().assert_counted_once_by(&[server]);
}

#[test]
#[ignore = "needs PostgreSQL: run it under .ci/postgres"]
fn agents_follow_a_postgres_backup_that_is_restored_under_running_replicas() {
    let postgres = Postgres::start();
    let replicas = [Server::on(&postgres.url()), Server::on(&postgres.url())];
    let token = begin(&replicas[0]);
    let homes = [Home::new(), Home::new()];
    let agents = [0, 1].map(|index| Follower::of(&replicas[index].url, &token, &homes[index]));
    replicas[0].admin.ok("flag kill carry_over");
    postgres.run("pg_dump", &["--format=custom", "--file=backup", &postgres.url()]);
    replicas[0].admin.ok("flag revive carry_over");
    replicas[0].admin.ok("flag kill summary_mode");
    for agent in &agents {
        agent.wait_until_killed("summary_mode", true);
    }

    let restore = ["--clean", "--if-exists", "--single-transaction", "--dbname", &postgres.url(), "backup"];
    // It can lose a deadlock with a running replica, and then has changed nothing.
    eventually("the restore goes through", || postgres.try_run("pg_restore", &restore).ok());

    for agent in &agents {
        agent.wait_until_killed("summary_mode", false);
        assert!(agent.sees_killed("carry_over"));
    }
    replicas[1].admin.ok("flag kill token_budget");
    agents[0].wait_until_killed("token_budget", true);
}

#[test]
fn agents_follow_a_restored_sqlite_file_even_when_it_comes_back_to_their_revision() {
    let mut server = Server::on("plane.db");
    let token = server.token("fleet", "agent");
    server.stop();
    fs::copy(server.admin.path("plane.db"), server.admin.path("backup.db")).unwrap();
    server.restart_elsewhere();
    let (balancer, home) = (Relay::to(vec![server.address()]), Home::new());
    let agent = Follower::of(&balancer.url(), &token, &home);
    server.admin.ok("flag kill carry_over");
    agent.wait_until_killed("carry_over", true);
    let revision = agent.revision();

    server.stop();
    fs::copy(server.admin.path("backup.db"), server.admin.path("plane.db")).unwrap();
    server.restart_elsewhere();
    server.admin.ok("flag kill summary_mode");
    balancer.point_at(vec![server.address()]);

    agent.wait_until_killed("summary_mode", true);
    assert_eq!((agent.sees_killed("carry_over"), agent.revision()), (false, revision));
}
