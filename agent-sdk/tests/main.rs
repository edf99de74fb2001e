//! Stories of the SDK, told through its public API.

#![allow(clippy::expect_used, clippy::panic, clippy::unwrap_used, unreachable_pub)]

mod authority;
mod bad_summaries;
mod config;
mod counting;
mod cuts;
mod deployments;
mod endurance;
mod events;
mod exporting;
mod flags;
mod forking;
mod fresh_window;
mod history_tools;
#[cfg(feature = "providers")]
mod http_provider;
mod incremental;
mod instructions;
mod interruptions;
mod layers;
mod lifecycle;
mod limits;
mod managed_loop;
mod masking;
mod mock;
mod notes_tools;
mod opening;
mod own_loop;
mod parking;
mod provider_compaction;
mod random;
mod ranking;
mod recalling;
mod refusals;
#[cfg(feature = "postgres")]
mod replicas;
mod resuming;
mod rollbacks;
mod searching;
mod sharing_a_store;
mod spool;
mod stop_reasons;
mod stranding;
mod summary;
mod support;
#[cfg(feature = "providers")]
mod wire_additions;
#[cfg(feature = "providers")]
mod wire_dialects;
mod wire_errors;
mod wire_formats;
mod wire_parts;
#[cfg(feature = "providers")]
mod wire_replies;
mod wire_windows;
mod wording;
