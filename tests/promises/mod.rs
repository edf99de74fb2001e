//! What every later release must keep, as files that these tests compare.
//!
//! The files beside this one describe today's surface. After adding to it, run the tests with
//! `UPDATE_EXPECT=1` and read the difference: a name that is gone or changed is a broken promise.
//!
//! A folder named for a release holds what that release stored, and what it answered about it. Nothing
//! rewrites one. `writer/main.py` makes the next. The answers include each guardrail's interval, since a rollout
//! under way at an upgrade is judged by it. A release that corrects one must except that field in the test.

mod checksums;
mod help;
mod metric_names;
mod openapi;
mod public_api;
mod release;
mod stored_control_plane;
mod stored_sessions;

use std::path::{Path, PathBuf};

fn folder() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/promises")
}
