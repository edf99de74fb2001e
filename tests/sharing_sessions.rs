//! Agents that run as replicas keep their sessions in one PostgreSQL database.

mod conversations;
mod faults;
mod fleet;

use serde_json::{Value, json};

use crate::serving_a_gateway::{ask, greeting, start};
use crate::support::{Answer, Chat, Home, MockModel, Postgres, Sidecar, assert_contains, eventually};

fn replica(store: &str) -> Home {
    let mut home = Home::new();
    home.set("TRANSOM_STORE", store);
    home
}

fn listener() -> MockModel {
    MockModel::start(20_000, |_| Answer::Say("Noted.".into()))
}

fn tell(home: &Home, model: &MockModel, line: &str) {
    let mut chat = Chat::start(home, &format!("{} --session s", model.options()));
    chat.say(line);
    chat.leave();
}

#[test]
#[ignore = "needs PostgreSQL: .ci/postgres"]
fn a_store_moves_to_postgres_where_any_replica_goes_on_with_it_or_deletes_it() {
    let (postgres, model, laptop) = (Postgres::start(), listener(), Home::new());
    let [one, two] = [(); 2].map(|()| replica(&postgres.url()));
    tell(&laptop, &model, "My account is 4471\u{0}.");
    one.write("all.jsonl", laptop.ok("session export --all").stdout);

    one.ok("session import all.jsonl");
    assert_eq!(two.json("session show s"), laptop.json("session show s"));
    tell(&two, &model, "Which account?");
    assert_contains(&model.asked()[1].text(), "4471");

    one.ok("session delete s");
    assert_eq!(two.json("session list")["sessions"], json!([]));
    assert!(!postgres.run("pg_dump", &[&postgres.url()]).contains("4471"));
    assert!(!one.path("sessions.db").exists());
}

#[test]
#[ignore = "needs PostgreSQL: .ci/postgres"]
fn while_postgres_is_down_a_sidecar_says_so_and_a_gateway_passes_requests_on() {
    let (postgres, model) = (Postgres::start(), listener());
    let home = replica(&postgres.url());
    let ((_gateway, url), mut sidecar) = (start(&home, &model, ""), Sidecar::start(&home, ""));
    sidecar.open("s", json!({}));

    postgres.crash();
    let refusal = sidecar.refusal("begin_turn", json!({"session": "s", "input": "Lost."}));
    assert_contains(&refusal, "store: cannot use the database postgres at 127.0.0.1");
    assert_contains(&ask(&format!("{url}/v1"), &[], &greeting()).text().unwrap(), "Noted.");

    postgres.resume();
    let request = sidecar.begin("s", "Kept.");
    assert_eq!(request["body"]["messages"], json!([{"role": "user", "content": "Kept."}]));
}

#[test]
#[ignore = "needs PostgreSQL: .ci/postgres"]
fn postgres_is_reached_over_tls_as_the_url_asks() {
    let postgres = Postgres::with_tls();
    postgres.sql("ALTER USER transom PASSWORD 'p@ss'");
    std::fs::write(postgres.path("data/pg_hba.conf"), "hostssl all all 127.0.0.1/32 scram-sha-256\n")
        .unwrap();
    postgres.run("pg_ctl", &["reload", "-D", "data"]);
    let with = |password: &str, query: &str| {
        replica(&format!("{}?{query}", postgres.url().replace('@', &format!(":{password}@"))))
    };
    let trusting = |root| format!("sslmode=verify-full&sslrootcert={}", postgres.path(root).display());

    let wrong = eventually("it wants a password", || {
        Some(with("hunter2", "").run("session list").stderr).filter(|said| !said.is_empty())
    });
    assert!(wrong.contains("password") && !wrong.contains("hunter2"), "{wrong}");
    for query in ["", "sslmode=require&channel_binding=require&connect_timeout=9", &trusting("root.crt")] {
        assert_eq!(with("p%40ss", query).json("session list")["sessions"], Value::Array(Vec::new()));
    }
    assert_contains(&with("p%40ss", &trusting("stranger.crt")).fails("session list"), "UnknownIssuer");
    assert_contains(&with("p%40ss", "sslmode=disable").fails("session list"), "sslmode");
}
