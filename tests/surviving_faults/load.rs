//! Agents that report without pause, and resend each batch until it is acknowledged.

use std::sync::Arc;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use serde_json::{Value, json};

use crate::support::{Http, Server, assignment, eventually, turn};

/// `ledger` stays in its first stage, which so counts every event. `steps` moves on as the faults go on.
pub(super) const ROLLOUTS: &str = r#"
    flags.a.default = false
    flags.b.default = false

    [rollouts.ledger]
    set.a = true
    unit = "session"
    stages = [{ percent = 50, bake = "1d" }, { percent = 100 }]
    guardrails = [{ metric = "failed_turns", margin = 0.5 }]

    [rollouts.steps]
    set.b = true
    unit = "session"
    stages = [
      { percent = 46, bake = "1s" }, { percent = 47, bake = "1s" }, { percent = 48, bake = "1s" },
      { percent = 49, bake = "1s" }, { percent = 50, bake = "1s" }, { percent = 100 },
    ]
    guardrails = [{ metric = "failed_turns", margin = 0.5 }]
"#;
pub(super) const STAGES: u64 = 6;
const SENDERS: u64 = 6;
const TURNS_IN_A_BATCH: u64 = 5;
/// Leaves the processor to the servers while they are down or starting.
const PAUSE: Duration = Duration::from_millis(10);

#[derive(Default)]
struct Tally {
    stopping: AtomicBool,
    acknowledged: AtomicU64,
    resent: AtomicU64,
    told_to_retry: AtomicU64,
    duplicates: AtomicU64,
    snapshots: AtomicU64,
}

pub(super) struct Load {
    url: String,
    token: String,
    tally: Arc<Tally>,
    threads: Vec<JoinHandle<()>>,
}

/// How many batches were acknowledged.
pub(super) struct Sent(u64);

impl Load {
    pub(super) fn start(url: &str, token: &str) -> Self {
        let mut load =
            Self { url: url.into(), token: token.into(), tally: Arc::default(), threads: Vec::new() };
        for sender in 0..SENDERS {
            load.spawn(move |http, url, tally| send(http, url, tally, sender));
        }
        load
    }

    /// Adds an agent that polls all the time, and must get flags that are never older than its own.
    pub(super) fn asking_for_flags(mut self) -> Self {
        self.spawn(poll);
        self
    }

    pub(super) fn wait_for_progress(&self) {
        self.wait_for("batches are acknowledged", 20, |tally| &tally.acknowledged);
    }

    pub(super) fn wait_for_a_resend(&self) {
        self.wait_for("a batch is resent", 1, |tally| &tally.resent);
    }

    pub(super) fn wait_until_told_to_retry(&self) {
        self.wait_for("batches get 503", 2 * SENDERS, |tally| &tally.told_to_retry);
    }

    pub(super) fn wait_for_flags(&self) {
        self.wait_for("flags are served", 10, |tally| &tally.snapshots);
    }

    /// Each sender stops once its batch is acknowledged.
    pub(super) fn finish(mut self) -> Sent {
        self.tally.stopping.store(true, SeqCst);
        for thread in self.threads.drain(..) {
            thread.join().unwrap();
        }
        let Tally { acknowledged, resent, duplicates, snapshots, .. } = &*self.tally;
        println!(
            "{acknowledged:?} batches, {resent:?} resends, {duplicates:?} duplicates, {snapshots:?} polls"
        );
        Sent(acknowledged.load(SeqCst))
    }

    fn spawn(&mut self, work: impl FnOnce(&Http, &str, &Tally) + Send + 'static) {
        let (url, token, tally) = (self.url.clone(), self.token.clone(), self.tally.clone());
        self.threads.push(thread::spawn(move || work(&Http::with(&token), &url, &tally)));
    }

    #[track_caller]
    fn wait_for(&self, what: &str, more: u64, counter: fn(&Tally) -> &AtomicU64) {
        let goal = counter(&self.tally).load(SeqCst) + more;
        eventually(what, || (counter(&self.tally).load(SeqCst) >= goal).then_some(()));
    }
}

impl Sent {
    /// Each batch is a unit of its own, so a lost one shows in the units, and a repeat in the turns.
    pub(super) fn assert_counted_once_by(&self, servers: &[Server]) {
        let asked = jiff::Timestamp::now();
        for server in servers {
            let status = eventually("a check has seen every batch", || {
                let status = server.admin.json("rollout status ledger");
                (status["checked_at"].as_str()?.parse::<jiff::Timestamp>().unwrap() > asked).then_some(status)
            });
            let total = |key| ["treatment", "control"].map(|arm| status["arms"][arm][key].as_u64().unwrap());
            let counted = ["units", "turns"].map(|key| total(key).iter().sum::<u64>());
            assert_eq!(counted, [self.0, self.0 * TURNS_IN_A_BATCH]);
        }
    }
}

fn send(http: &Http, url: &str, tally: &Tally, sender: u64) {
    for number in (0..).take_while(|_| !tally.stopping.load(SeqCst)) {
        let batch = batch(sender, number);
        let receipt = eventually("the batch is acknowledged", || {
            let reply = http.report(url, &batch);
            match reply.as_ref().map(|reply| reply.status) {
                Some(200) => return reply,
                Some(503) => tally.told_to_retry.fetch_add(1, SeqCst),
                Some(status) => panic!("a batch got {status}"),
                None => 0,
            };
            tally.resent.fetch_add(1, SeqCst);
            None
        });
        assert_eq!(receipt.body["accepted"], TURNS_IN_A_BATCH);
        tally.duplicates.fetch_add((receipt.body["duplicate"] == true).into(), SeqCst);
        tally.acknowledged.fetch_add(1, SeqCst);
        thread::park_timeout(PAUSE);
    }
}

/// Its turns name each stage of `steps` in turn, of which only those that have opened count.
fn batch(sender: u64, number: u64) -> Value {
    let (id, arm) = (format!("{sender}-{number}"), ["treatment", "control"][number as usize % 2]);
    let turn = |stage| turn(&id, &[assignment("ledger", 1, arm), assignment("steps", stage, arm)]);
    let agent = json!({ "id": format!("agent-{sender}") });
    json!({ "batch_id": id, "agent": agent, "events": Vec::from_iter((1..=TURNS_IN_A_BATCH).map(turn)) })
}

fn poll(http: &Http, url: &str, tally: &Tally) {
    let (mut etag, mut revision) = (None, 0);
    while !tally.stopping.load(SeqCst) {
        // A request can be on a replica as it dies, and the balancer shares its turns with the senders.
        let mut tries = (0..5).filter_map(|_| http.snapshot(url, etag.as_deref()));
        let reply = tries.find(|reply| matches!(reply.status, 200 | 304)).expect("no replica served flags");
        if reply.status == 200 {
            let newer = reply.body["revision"].as_u64().unwrap();
            assert!(newer > revision, "revision {newer} came after {revision}");
            (etag, revision) = (reply.etag, newer);
        }
        tally.snapshots.fetch_add(1, SeqCst);
        thread::park_timeout(PAUSE);
    }
}
