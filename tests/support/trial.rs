//! A server with rollouts under way, and an agent that reports to it over HTTP.

use serde_json::{Value, json};
use transom_events::MAX_BATCH_EVENTS;
use uuid::Uuid;

use super::{Http, Server, eventually};

/// Methods that take no name mean the rollout `r`.
pub(crate) struct Trial {
    pub(crate) server: Server,
    token: String,
}

impl Trial {
    /// Applies these definitions, and starts these rollouts.
    pub(crate) fn new(server: Server, definitions: &str, rollouts: &[&str]) -> Self {
        let token = server.token("fleet", "agent");
        server.deploy(definitions, rollouts);
        Self { server, token }
    }

    /// In the order given. A check may come between two batches.
    pub(crate) fn send(&self, events: &[Value]) {
        let http = Http::with(&self.token);
        for events in events.chunks(MAX_BATCH_EVENTS) {
            let agent = json!({ "id": "a-1", "version": "2.4.0" });
            let batch = json!({ "batch_id": Uuid::now_v7().to_string(), "agent": agent, "events": events });
            assert_eq!(http.report(&self.server.url, &batch).unwrap().body["accepted"], events.len());
        }
    }

    #[track_caller]
    pub(crate) fn wait_for(&self, rollout: &str, key: &str, value: impl Into<Value>) -> Value {
        let value = value.into();
        eventually(&format!("the {key} of {rollout} is {value}"), || {
            Some(self.status(rollout)).filter(|status| status[key] == value)
        })
    }

    /// The status once a check has seen all that was reported, and has done what it was going to.
    pub(crate) fn settled(&self) -> Value {
        let mut status = self.status("r");
        // The first may have begun before the last report, and the second is over only when a third begins.
        for _ in 0..3 {
            status = eventually("another check has begun", || {
                Some(self.status("r")).filter(|newer| newer["checked_at"] != status["checked_at"])
            });
        }
        status
    }

    /// Waits out a bake of up to a second, and sees that the checks after it leave the stage as it is.
    #[track_caller]
    pub(crate) fn holds_for(&self, reason: &str) -> Value {
        self.wait_for_age(1);
        let status = self.settled();
        assert_eq!([&status["state"], &status["reason"]], ["running", reason]);
        status
    }

    pub(crate) fn age(&self) -> u64 {
        self.status("r")["age_s"].as_u64().unwrap()
    }

    #[track_caller]
    pub(crate) fn wait_for_age(&self, seconds: u64) {
        eventually("the stage is old enough", || (self.age() >= seconds).then_some(()));
    }

    /// What `rollout status` prints, with single spaces.
    pub(crate) fn shown(&self, options: &str) -> String {
        let text = self.server.admin.ok(&format!("rollout status r {options}")).stdout;
        Vec::from_iter(text.split_whitespace()).join(" ")
    }

    /// The rollout's audit entries, oldest first.
    pub(crate) fn log(&self) -> Vec<Value> {
        let mut entries = self.server.admin.json("log")["entries"].as_array().unwrap().clone();
        entries.retain(|entry| entry["subject"] == "r");
        entries.sort_by_key(|entry| entry["revision"].as_u64());
        entries
    }

    pub(crate) fn actions(&self) -> Vec<Value> {
        self.log().iter().map(|entry| entry["action"].clone()).collect()
    }

    fn status(&self, rollout: &str) -> Value {
        self.server.admin.json(&format!("rollout status {rollout}"))
    }
}
