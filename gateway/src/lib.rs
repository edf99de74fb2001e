//! A model gateway, through which any agent joins a rollout by changing one URL.
//!
//! It matches each request's history to a branch of a conversation, and then either watches the request go by
//! or sends the session's window in its place. Sessions, compaction and every reported number are the SDK's.
//! This API is internal, and any release may change it.

mod caller;
mod exchange;
mod guard;
mod json;
pub mod launch;
mod matching;
mod metrics;
mod relay;
mod server;
mod settings;
mod sse;
mod trail;
mod upstream;
mod wire;
mod wording;

pub use server::Gateway;
pub use settings::{ContextWindow, Settings, SetupError};
