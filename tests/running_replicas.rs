//! Several servers share one database.
//!
//! SQLite sends no notifications, so two servers on one file show what happens when they are all lost.

mod pooled;
mod postgres;

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::thread;

use serde_json::{Value, json};

use crate::support::{
    Follower, Home, Http, Server, assert_contains, assignment, eventually, on_both_databases, turn,
};

on_both_databases!(
    a_change_on_one_reaches_the_agents_and_closes_the_streams_of_another,
    one_that_is_behind_reads_the_database_before_it_answers,
    changes_made_at_once_on_both_all_go_through,
    both_show_the_same_checks_and_the_same_fleet,
    a_notice_is_posted_by_one_of_them,
);

fn pair(database: &str) -> [Server; 2] {
    [Server::on(database), Server::on(database)]
}

fn turn_in_stage(stage: u64, agent: Value) -> Value {
    let turn = turn("s", &[assignment("fresh-windows", stage, "control")]);
    json!({ "batch_id": uuid::Uuid::now_v7().to_string(), "agent": agent, "events": [turn] })
}

fn wait_for_turns(server: &Server, turns: u64) {
    eventually("the turns are summed", || {
        (server.admin.json("rollout status fresh-windows")["arms"]["control"]["turns"] == turns).then_some(())
    });
}

fn a_change_on_one_reaches_the_agents_and_closes_the_streams_of_another(database: &str) {
    let ([one, other], home) = (pair(database), Home::new());
    let token = one.token("fleet", "agent");
    let agent = Follower::of(&other.url, &token, &home);
    one.admin.ok("flag kill carry_over");
    agent.wait_until_killed("carry_over", true);

    let http = Http::with(&token);
    let wait_for_its_end = http.stream(&other.url);
    one.admin.ok("token revoke fleet");
    wait_for_its_end();
    assert_eq!(http.snapshot(&other.url, None).unwrap().status, 401);
}

fn one_that_is_behind_reads_the_database_before_it_answers(database: &str) {
    let [one, other] = ["1h", "1h"].map(|interval| Server::on_checking_every(database, interval));
    let http = Http::with(&one.token("fleet", "agent"));
    assert_eq!(http.snapshot(&other.url, None).unwrap().status, 200);

    one.admin.ok("flag kill carry_over");
    let newest = http.snapshot(&one.url, None).unwrap().etag;
    assert_eq!(http.snapshot(&other.url, newest.as_deref()).unwrap().status, 304);

    one.admin.ok("rollout start fresh-windows");
    assert_eq!(http.report(&other.url, &turn_in_stage(1, Value::Null)).unwrap().status, 200);
    wait_for_turns(&Server::on(database), 1);
}

fn changes_made_at_once_on_both_all_go_through(database: &str) {
    let servers = pair(database);
    thread::scope(|scope| {
        for number in 0..12 {
            let server = &servers[number % 2];
            scope.spawn(move || server.token(&format!("t{number}"), "agent"));
        }
    });
    let log = eventually("one has read the other's last change", || {
        let tokens = servers[0].admin.json("token list")["tokens"].as_array().unwrap().len();
        (tokens == 12).then(|| servers[0].admin.json("log"))
    });
    let revisions: Vec<_> =
        log["entries"].as_array().unwrap().iter().map(|entry| &entry["revision"]).collect();
    assert_eq!(json!(revisions), json!(Vec::from_iter((1..=13).rev())));
}

fn both_show_the_same_checks_and_the_same_fleet(database: &str) {
    let [one, other] = pair(database);
    assert_contains(&one.admin.ok("fleet").stdout, "No agent has reported in the last 1h");
    let http = Http::with(&one.token("fleet", "agent"));
    one.admin.ok("rollout start fresh-windows");
    for (server, id, version, revision) in [
        (&one, "a", "2.4.0", 2),
        (&other, "b", "2.5.0", 2),
        (&one, "c", "2.4.0", 3),
        (&other, "a", "2.4.0", 3),
    ] {
        let agent = json!({ "id": id, "version": version, "revision": revision });
        assert_eq!(http.report(&server.url, &turn_in_stage(1, agent)).unwrap().status, 200);
    }

    for server in [&one, &other] {
        wait_for_turns(server, 4);
        let shown = Vec::from_iter(server.admin.ok("fleet").stdout.split_whitespace()).join(" ");
        assert_contains(&shown, "3 agents reported in the last 1h. The revision is 3.");
        assert_contains(&shown, "LAST REPORT 2.4.0 3 (up to date) 2 ");
        assert_contains(&shown, " 2.5.0 2 (1 change behind) 1 ");
    }
}

fn a_notice_is_posted_by_one_of_them(database: &str) {
    let receiver = TcpListener::bind("127.0.0.1:0").unwrap();
    receiver.set_nonblocking(true).unwrap();
    let options = format!("--database {database} --webhook http://{}", receiver.local_addr().unwrap());
    let servers = [Server::replica(&options), Server::replica(&options)];

    for (number, key) in ["carry_over", "summary_mode", "token_budget"].into_iter().enumerate() {
        servers[number % 2].admin.ok(&format!("flag kill {key}"));
        let (mut connection, _) = eventually("a notice is posted", || receiver.accept().ok());
        connection.set_nonblocking(false).unwrap();
        let request = BufReader::new(&connection).split(b'}').next().unwrap().unwrap();
        assert_contains(&String::from_utf8(request).unwrap(), &format!("The flag {key} was killed"));
        connection.write_all(b"HTTP/1.1 204 No Content\r\nconnection: close\r\n\r\n").unwrap();
    }
}
