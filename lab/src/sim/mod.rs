//! A simulated model. It counts tokens and keeps a prompt cache as a provider would, and its caller
//! decides what it says. A fleet of reviewers runs on it, through real SDK sessions.

mod cache;
mod fleet;
mod model;
mod recall;
mod reviewer;

pub use fleet::Fleet;
pub(crate) use model::{MAX_SUMMARY_TOKENS, SimulatedModel};
pub(crate) use recall::{Recall, ends_with_reminder, notes_tokens};
