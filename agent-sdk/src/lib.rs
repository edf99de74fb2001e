//! Context management for agents: summaries or fresh windows, chosen by Transom's flags.
//!
//! One [`Client`] follows the flags and reports what happens. An [`Agent`] describes a model and its
//! tools. A [`Session`] is one conversation: it stores everything, keeps each request inside the
//! window, and answers the history and notes tools itself. The host holds no compaction code.
//!
//! Either let [`Session::turn`] run the loop, or keep your own:
//!
//! ```
//! use transom_sdk::{Agent, Client, Model, Reply};
//!
//! # #[tokio::main(flavor = "current_thread")]
//! # async fn main() -> Result<(), transom_sdk::Error> {
//! let client = Client::builder().in_memory().build().await?;
//! let agent = Agent::new(Model::new("my-model", 200_000)).instructions("You fix bugs.");
//! let mut session = client.session(&agent).open().await?;
//!
//! session.begin_turn("Fix the failing test").await?;
//! while let Some(request) = session.next_request().await? {
//!     let reply = Ok(Reply::text("Done.")); // Your model client goes here.
//!     for call in session.record_reply(&request, reply).await? {
//!         session.record_output(&call, "Your tool's output").await?;
//!     }
//! }
//! assert_eq!(session.last_turn().map(|turn| turn.model_calls), Some(1));
//! client.close().await;
//! # Ok(())
//! # }
//! ```
//!
//! The types for [evaluating flags](Client::flags) are in [`flags`]. Of other crates, only `serde` 1 and
//! `serde_json` 1 appear in signatures.

// Each module imports only those before it in `tests/layers.rs`.
mod agent;
mod archive;
mod client;
mod clock;
mod compaction;
mod config;
mod engine;
mod error;
mod history;
mod http;
mod item;
mod journal;
pub mod mirror;
mod model;
#[cfg_attr(not(feature = "otel"), path = "otel/off.rs")]
mod otel;
mod provider;
mod remote;
mod request;
mod search;
mod secret;
mod session;
mod store;
mod text;
mod tools;
mod window;

pub use agent::{Agent, Compaction, CompactionStatus, Hooks, SessionEvent, Tool, Verdict};
pub use archive::{Archive, Fate, FlagsInForce, Loss, PastTurn, SearchFor, Timeline};
pub use client::{Client, ClientBuilder};
pub use config::Config;
pub use error::{Error, ErrorKind};
pub use history::Hit;
pub use item::{Content, Item, Native, OpaqueKind, Part, Role, Source, ToolCall, ToolOutput, ToolSpec};
pub use model::{Model, ProviderCompaction, ProviderError};
#[cfg(feature = "providers")]
pub use provider::HttpProvider;
pub use provider::{Api, Deltas, Provider, ReplyStream};
pub use request::{Input, Purpose, Reply, Request, StopReason, Usage};
pub use session::{Session, SessionBuilder, Turn, WindowUse, proxy};
pub use store::{ExportedSession, OnClash, Restored, SessionInfo, Window};
pub use text::surrogates::repair_surrogates;
pub use text::tokens::estimate_tokens;
pub use transom_events::{CompactionOutcome, Strategy, Trigger, Turn as TurnReport};
#[doc(no_inline)]
pub use transom_flags as flags;
