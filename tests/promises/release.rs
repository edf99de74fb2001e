//! The files that a release wrote, copied to a scratch home as if they had been written lately.

use std::fs;
use std::path::PathBuf;

use jiff::Timestamp;
use rusqlite::Connection;
use serde_json::Value;

use crate::support::{Home, Relay, Server};

pub(super) const AGENT_TOKEN: &str = "fixture-agent-token";
const ADMIN_TOKEN: &str = "fixture-admin-token";
/// Stands for a port in the stored files.
const NO_PORT: &str = "http://127.0.0.1:0";
const DAY_MS: i64 = 86_400_000;

pub(super) struct Release {
    pub(super) folder: PathBuf,
}

/// A release's files in a home, where every URL is the relay's.
pub(super) struct Unpacked {
    pub(super) home: Home,
    /// It hangs up on every connection until it is pointed at a server.
    pub(super) relay: Relay,
}

/// Today's server on a release's database and `serve.toml`.
pub(super) struct Plane {
    pub(super) server: Server,
    _webhook: Relay,
}

impl Release {
    pub(super) fn first() -> Self {
        Self { folder: super::folder().join("0.1") }
    }

    pub(super) fn all() -> Vec<Self> {
        let entries = fs::read_dir(super::folder()).unwrap().map(Result::unwrap);
        let versions = entries.filter(|entry| entry.file_name().as_encoded_bytes()[0].is_ascii_digit());
        let all = Vec::from_iter(versions.map(|entry| Self { folder: entry.path() }));
        assert!(all.iter().any(|release| release.folder == Self::first().folder));
        all
    }

    pub(super) fn read(&self, name: &str) -> String {
        fs::read_to_string(self.folder.join(name)).unwrap()
    }

    pub(super) fn json(&self, name: &str) -> Value {
        self.read(name).parse().unwrap()
    }

    pub(super) fn unpack(&self) -> Unpacked {
        let (home, relay) = (Home::new(), Relay::to(Vec::new()));
        for name in ["config.toml", "serve.toml", "flags.toml", "listed.txt"] {
            home.write(name, self.read(name).replace(NO_PORT, &relay.url()));
        }
        for (name, statements) in
            [("kept.db", renew_control_plane()), ("sessions.db", renew_store(&relay.url()))]
        {
            home.write(name, fs::read(self.folder.join(name)).unwrap());
            Connection::open(home.path(name)).unwrap().execute_batch(&statements).unwrap();
        }
        Unpacked { home, relay }
    }
}

impl Unpacked {
    pub(super) fn serve(mut self) -> Plane {
        self.home.set("TRANSOM_TOKEN", ADMIN_TOKEN);
        Plane { server: Server::start_in(self.home), _webhook: self.relay }
    }
}

impl Plane {
    pub(super) fn get(&self, route: &str) -> String {
        self.server.get_as(ADMIN_TOKEN, route)
    }
}

/// Moves the rows that lapse with time, whatever the settings, to just before today.
pub(super) fn renew_control_plane() -> String {
    let now = Timestamp::now().as_millisecond();
    format!(
        "UPDATE batches SET received_at = {now};
         UPDATE leases SET taken_at = {now} - {DAY_MS};
         UPDATE agents SET seen_at = {now};
         UPDATE activity
         SET starts_at = starts_at + (({now} - (SELECT max(starts_at) FROM activity)) / {DAY_MS} - 2) * {DAY_MS};"
    )
}

/// The same for the spool, and gives what is kept for the control plane to the one at `url`.
fn renew_store(url: &str) -> String {
    let now = Timestamp::now().as_millisecond();
    let moved = format!("url = replace(url, '{NO_PORT}', '{url}')");
    format!(
        "UPDATE snapshots SET {moved};
         UPDATE id_lists SET {moved};
         UPDATE spooled_events SET {moved}, created_ms = {now};
         UPDATE sealed_batches SET {moved}, created_ms = {now};"
    )
}

/// Runs each command whose result a release recorded.
#[track_caller]
pub(super) fn assert_same_results(home: &Home, commands: &Value) {
    for (words, recorded) in commands.as_object().unwrap() {
        let (now, recorded) = (with_toml_read(home.json(words)), with_toml_read(recorded.clone()));
        assert_keeps(&now, &recorded, &format!("transom {words}: "));
    }
}

/// An export gains each flag that is shipped later, so it is compared by what it defines.
fn with_toml_read(mut result: Value) -> Value {
    if let Some(text) = result["toml"].as_str() {
        result["toml"] = toml::from_str(text).unwrap();
    }
    result
}

/// All that was recorded must still be there. Objects may have gained fields, and nothing else may differ.
#[track_caller]
pub(super) fn assert_keeps(now: &Value, recorded: &Value, place: &str) {
    match (now, recorded) {
        (Value::Object(now), Value::Object(recorded)) => {
            for (key, recorded) in recorded {
                assert!(now.contains_key(key), "{place}.{key} is gone");
                assert_keeps(&now[key], recorded, &format!("{place}.{key}"));
            }
        }
        (Value::Array(now), Value::Array(recorded)) if now.len() == recorded.len() => {
            for (index, (now, recorded)) in now.iter().zip(recorded).enumerate() {
                assert_keeps(now, recorded, &format!("{place}[{index}]"));
            }
        }
        // Logarithms differ in their last bits from one platform to the next.
        (Value::Number(now), Value::Number(recorded)) if recorded.is_f64() => {
            let (now, recorded) = (now.as_f64().unwrap(), recorded.as_f64().unwrap());
            assert!(
                (now - recorded).abs() <= 1e-9 * recorded.abs().max(1.0),
                "{place}: {now}, not {recorded}"
            );
        }
        _ => assert_eq!(now, recorded, "{place}"),
    }
}
