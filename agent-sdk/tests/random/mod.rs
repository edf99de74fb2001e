//! Random sessions on every strategy, against a strict mock of each API in each of its dialects.
//!
//! `SDK_SEEDS=0..5000` runs those seeds in place of the usual few, and `SDK_SEEDS=17..18` runs one again.

mod dice;
mod faults;
mod ledger;
mod recovery;
mod run;

use std::ops::Range;
use std::panic::AssertUnwindSafe;

use futures_util::FutureExt;
use transom_sdk::{Api, Strategy};

use crate::mock::APIS;
use crate::support::*;

const USUAL_SEEDS: Range<u64> = 0..72;
/// In 212, a smaller window that is on trial holds a new item that has to be cut.
const RARE_SEEDS: [u64; 1] = [212];
/// After so many, more failures tell nothing new.
const MOST_FAILURES: usize = 5;

/// What the sessions of one test share.
struct Stage {
    plane: Plane,
    client: transom_sdk::Client,
    disk: Disk,
}

fn seeds() -> Vec<u64> {
    let Ok(range) = std::env::var("SDK_SEEDS") else { return USUAL_SEEDS.chain(RARE_SEEDS).collect() };
    let (first, end) = range.split_once("..").expect("SDK_SEEDS is a range, such as 0..5000");
    (first.parse().unwrap()..end.parse().unwrap()).collect()
}

/// Runs the seeds whose session begins on `api`. Any fifteen in a row hold each strategy on each API.
async fn run_sessions_on(api: Api, session: impl AsyncFn(&Stage, u64, Api, Strategy)) {
    let (plane, home) = (Plane::start().await, home_with("telemetry = false"));
    let client = plane.client_on_disk(&home).await;
    let stage = Stage { plane, client, disk: Disk::rig(&home) };

    let mut failed = Vec::new();
    for seed in seeds().into_iter().filter(|seed| APIS[(seed % 3) as usize] == api) {
        let strategy = EVERY_STRATEGY[(seed / 3 % 5) as usize];
        if AssertUnwindSafe(session(&stage, seed, api, strategy)).catch_unwind().await.is_err() {
            failed.push(seed);
        }
        if failed.len() == MOST_FAILURES {
            break;
        }
    }
    assert!(failed.is_empty(), "these seeds failed: {failed:?}; SDK_SEEDS=N..N+1 runs one again");
}

#[tokio::test]
async fn random_sessions_keep_every_promise_on_chat_completions() {
    run_sessions_on(Api::Chat, run::session).await;
}

#[tokio::test]
async fn random_sessions_keep_every_promise_on_responses() {
    run_sessions_on(Api::Responses, run::session).await;
}

#[tokio::test]
async fn random_sessions_keep_every_promise_on_anthropic() {
    run_sessions_on(Api::Anthropic, run::session).await;
}

#[tokio::test]
async fn no_error_strands_a_random_session_on_chat_completions() {
    run_sessions_on(Api::Chat, recovery::session).await;
}

#[tokio::test]
async fn no_error_strands_a_random_session_on_responses() {
    run_sessions_on(Api::Responses, recovery::session).await;
}

#[tokio::test]
async fn no_error_strands_a_random_session_on_anthropic() {
    run_sessions_on(Api::Anthropic, recovery::session).await;
}
