//! Replicas are killed and the database crashes, while conversations go on.

use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::SeqCst};
use std::thread;

use serde_json::{Value, json};
use transom_sdk::Client;

use super::conversations::{Conversation, TURNS, script};
use super::fleet::{Fleet, REPLICAS};
use crate::support::{MockModel, Postgres, Server, Sidecar, eventually, eventually_equal};

const KILLS: usize = 20;
const USERS_AT_ONCE: usize = 6;
const CONVERSATIONS_BETWEEN_FAULTS: usize = 10;

/// Gateways watch half of the conversations, and manage the others.
const HALF: &str = r#"
[flags.token_budget]
rules = [{ percent = 50, value = true }]
"#;

/// Keeps a copy of each event that is committed, which is what the control plane must count.
const WITNESS: &str = "
    CREATE TABLE transom_sessions.witness (event JSONB);
    CREATE FUNCTION transom_sessions.see() RETURNS trigger LANGUAGE plpgsql AS
        'BEGIN INSERT INTO transom_sessions.witness VALUES (NEW.json::jsonb); RETURN NEW; END';
    CREATE TRIGGER see AFTER INSERT ON transom_sessions.spooled_events
        FOR EACH ROW EXECUTE FUNCTION transom_sessions.see()";

#[test]
#[ignore = "needs PostgreSQL: .ci/postgres"]
fn twenty_kills_and_a_crash_of_postgres_lose_and_double_nothing() {
    let (postgres, model) = (Postgres::start(), MockModel::start(20_000, script).for_any_client());
    let plane = Server::on_checking_every(&postgres.url(), "1h");
    plane.deploy(HALF, &[]);
    let fleet = Fleet::start(&plane, &postgres, &model);
    postgres.sql(WITNESS);
    // This turn is live throughout, on a replica that is spared.
    let mut steady = Sidecar::start(&fleet.home, "");
    steady.open("steady", json!({}));
    let request = steady.begin("steady", "Take your time.");

    let mut conversations = talk_during(&fleet, |progress| {
        let mut dice = fastrand::Rng::with_seed(17);
        for kill in 0..KILLS {
            progress();
            fleet.replace(dice.usize(..2 * REPLICAS));
            if kill == KILLS / 2 {
                progress();
                fleet.during_outage(|| {
                    postgres.crash();
                    progress();
                    postgres.resume();
                });
            }
        }
    });
    conversations.iter_mut().filter(|each| each.is_hit).for_each(|each| each.go_on(&fleet));
    let body = json!({"choices": [{"message": {"content": "Done."}, "finish_reason": "stop"}]});
    steady.call("record_reply", json!({"session": "steady", "request": request["id"], "body": body}));

    let turns = committed_turns(&postgres);
    check_items(&postgres, &conversations);
    conversations.iter().for_each(|conversation| check_turns(conversation, &turns));
    assert!(turns.iter().any(|turn| turn["session"] == "steady" && !is_failed(turn)));
    let counts = || {
        let turns = committed_turns(&postgres);
        let whole = turns.iter().filter(|turn| turn["partial"] != true).count();
        let failed = turns.iter().filter(|turn| is_failed(turn)).count();
        let committed = [whole as u64, failed as u64, sum(&turns, "output_tokens")];
        let counted = plane.counts(["turns", "failed_turns", "output_tokens"]);
        (counted != committed).then_some((counted, committed))
    };
    eventually_equal(counts, &None);
    let hit = conversations.iter().filter(|each| each.is_hit).count();
    println!("{} conversations, of which {hit} were hit, and {} turns", conversations.len(), turns.len());
    assert!(hit >= CONVERSATIONS_BETWEEN_FAULTS && conversations.len() - hit >= 50);
}

/// `faults` gets a way to wait until some more conversations have been held.
fn talk_during(fleet: &Fleet<'_>, faults: impl FnOnce(&dyn Fn()) + Send) -> Vec<Conversation> {
    let (held, seeds, is_over) = (Mutex::new(Vec::new()), AtomicU64::new(0), AtomicBool::new(false));
    let http = reqwest::blocking::Client::builder().no_proxy().build().unwrap();
    let talk = |is_through_gateway| {
        while !is_over.load(SeqCst) {
            let conversation =
                Conversation::hold(fleet, &http, seeds.fetch_add(1, SeqCst), is_through_gateway);
            held.lock().unwrap().push(conversation);
        }
    };
    let progress = || {
        let count = || held.lock().unwrap().iter().filter(|each| each.answered_turns == TURNS).count();
        let enough = count() + CONVERSATIONS_BETWEEN_FAULTS;
        eventually("conversations go on", || (count() >= enough).then_some(()));
    };
    thread::scope(|scope| {
        for user in 0..USERS_AT_ONCE {
            scope.spawn(move || talk(user % 2 == 0));
        }
        let ended = scope.spawn(|| faults(&progress)).join();
        is_over.store(true, SeqCst);
        ended.unwrap();
    });
    held.into_inner().unwrap()
}

/// No branch has a text twice, and one has all that were acknowledged, in order.
fn check_items(postgres: &Postgres, conversations: &[Conversation]) {
    let checking = async {
        let client = Client::builder().in_memory().store(postgres.url()).build().await.unwrap();
        for Conversation { id, acknowledged, is_hit, .. } in conversations {
            let branches = client.sessions_of(id).await.unwrap();
            assert!(branches.len() == 1 || (*is_hit && branches.len() > 1), "{id}: {branches:?}");
            let mut has_all = false;
            for branch in &branches {
                let items = client.archive(&branch.id).await.unwrap().items(1..=branch.items).await.unwrap();
                let log = String::from_iter(items.iter().map(|item| item.text()));
                assert!(acknowledged.iter().all(|text| log.matches(text).count() <= 1), "{id}: {log}");
                let places = Vec::from_iter(acknowledged.iter().map(|text| log.find(text)));
                has_all |= places.is_sorted() && !places.contains(&None);
            }
            assert!(has_all, "{id} lacks some of {acknowledged:?}");
        }
    };
    tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap().block_on(checking);
}

fn check_turns(conversation: &Conversation, turns: &[Value]) {
    let Conversation { id, answered_turns, .. } = conversation;
    let turns = Vec::from_iter(turns.iter().filter(|turn| turn["session"] == *id).cloned());
    let well = turns.iter().filter(|turn| !is_failed(turn) && turn["cancelled"] != true).count();
    if !conversation.is_hit {
        assert_eq!((turns.len(), well, sum(&turns, "model_calls")), (TURNS, TURNS, 2 * TURNS as u64), "{id}");
    } else if !conversation.is_through_gateway {
        // The fault either broke one turn, or took the acknowledgement of its end, or came between two.
        assert!(well >= *answered_turns && turns.len() <= answered_turns + 1, "{id}: {turns:?}");
    }
}

fn committed_turns(postgres: &Postgres) -> Vec<Value> {
    let select = "SELECT event FROM transom_sessions.witness WHERE event->>'type' = 'turn'";
    let turns = postgres.sql(select);
    turns.lines().map(|line| line.parse::<Value>().unwrap()).collect()
}

fn is_failed(turn: &Value) -> bool {
    turn["failed"] == true
}

fn sum(turns: &[Value], field: &str) -> u64 {
    turns.iter().filter_map(|turn| turn[field].as_u64()).sum()
}
