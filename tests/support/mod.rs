//! The binary in a scratch home, and a control plane for it to talk to.

mod agent;
mod chat;
mod events;
mod home;
#[cfg(unix)]
mod pooled;
#[cfg(unix)]
mod postgres;
mod process;
mod relay;
mod server;
mod sidecar;
mod trial;

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::thread;
use std::time::{Duration, Instant};

pub(crate) use agent::{Follower, Http};
pub(crate) use chat::Chat;
pub(crate) use events::{assignment, turn};
pub(crate) use home::Home;
#[cfg(unix)]
pub(crate) use pooled::Pooled;
#[cfg(unix)]
pub(crate) use postgres::Postgres;
pub(crate) use process::Process;
pub(crate) use relay::Relay;
pub(crate) use server::Server;
pub(crate) use sidecar::Sidecar;
pub(crate) use transom_test_kit::{APIS, Answer, Asked, MockModel};
pub(crate) use trial::Trial;

/// Generous, because only a failing test ever waits this long.
const PATIENCE: Duration = Duration::from_secs(30);
const POLL_EVERY: Duration = Duration::from_millis(20);

/// Polls until `probe` gives something.
#[track_caller]
pub(crate) fn eventually<T>(what: &str, mut probe: impl FnMut() -> Option<T>) -> T {
    let deadline = Instant::now() + PATIENCE;
    loop {
        if let Some(found) = probe() {
            return found;
        }
        assert!(Instant::now() < deadline, "gave up waiting until {what}");
        thread::park_timeout(POLL_EVERY);
    }
}

/// Polls until `probe` gives what is expected, and else shows what it gave last.
#[track_caller]
pub(crate) fn eventually_equal<T: PartialEq + std::fmt::Debug>(mut probe: impl FnMut() -> T, expected: &T) {
    let deadline = Instant::now() + PATIENCE;
    while Instant::now() < deadline {
        if probe() == *expected {
            return;
        }
        thread::park_timeout(POLL_EVERY);
    }
    assert_eq!(probe(), *expected);
}

#[track_caller]
pub(crate) fn assert_contains(text: &str, expected: &str) {
    assert!(text.contains(expected), "expected {expected:?} in:\n{text}");
}

/// A folder of real inputs, which are not ours to ship. `None`, said aloud, where it is absent.
pub(crate) fn shared_data(name: &str) -> Option<PathBuf> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../shared/data").join(name);
    if !folder.exists() {
        // Not `eprintln!`, which the test harness would swallow.
        writeln!(io::stderr(), "skipped: there is no {}", folder.display()).unwrap();
    }
    folder.exists().then_some(folder)
}

/// The checkout, if it has the manual. `None`, said aloud, where it does not.
pub(crate) fn checkout_with_docs() -> Option<&'static Path> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let has_docs = root.join("docs").exists();
    if !has_docs {
        writeln!(io::stderr(), "skipped: there is no docs/ in {}", root.display()).unwrap();
    }
    has_docs.then_some(root)
}

/// An arm of a rollout's status, without its dollars and metrics.
pub(crate) fn arm_counts(arm: &serde_json::Value) -> serde_json::Value {
    let keys = ["units", "turns", "compactions", "window_switches", "retrievals"];
    keys.into_iter().map(|key| (key, arm[key].clone())).collect()
}

/// One line of about so many tokens, which differs with `seed`.
pub(crate) fn filler(seed: usize, tokens: usize) -> String {
    format!("Paragraph {seed}. {}", "Nothing much happens here today. ".repeat(tokens / 8))
}

/// The rollout `fresh-windows`, with a first stage that holds every session of this user.
pub(crate) fn staff_first(user: &str) -> String {
    format!(
        r#"
[cohorts.staff]
users = ["{user}"]

[rollouts.fresh-windows]
set = {{ token_budget = true, use_history_notes_history = true }}
unit = "session"
stages = [{{ cohort = "staff", bake = "1d" }}, {{ percent = 50, bake = "1d" }}, {{ percent = 100 }}]
guardrails = [{{ metric = "failed_turns", margin = 0.01 }}]
"#
    )
}

/// Makes two tests of each of these functions, which take a new database as `serve --database` does.
macro_rules! on_both_databases {
    ($($story:ident),+ $(,)?) => {
        mod on_sqlite {
            $(#[test]
            fn $story() {
                let folder = crate::support::Home::new();
                super::$story(folder.path("plane.db").to_str().unwrap());
            })+
        }

        #[cfg(unix)]
        mod on_postgres {
            $(#[test]
            #[ignore = "needs PostgreSQL: .ci/postgres"]
            fn $story() {
                let postgres = crate::support::Postgres::start();
                super::$story(&postgres.url());
            })+
        }
    };
}
pub(crate) use on_both_databases;
