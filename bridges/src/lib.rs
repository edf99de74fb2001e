//! Brings Transom's SDK to agents that cannot link it. Each module is the body of one command.
//!
//! This API is internal: it serves the `transom` command, and any release may change it.

#[cfg(unix)]
pub mod codex;
pub mod mcp;
pub mod sidecar;
