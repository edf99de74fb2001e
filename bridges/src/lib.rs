//! Brings Transom's SDK to agents that cannot link it. Each module is the body of one command, but for
//! `process`, which runs an agent for two of them.
//!
//! This API is internal: it serves the `transom` command, and any release may change it.

#[cfg(unix)]
pub mod codex;
pub mod mcp;
#[cfg(unix)]
pub mod process;
pub mod sidecar;
