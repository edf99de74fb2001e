//! Stories of the gateway, between a scripted agent and the kit's strict mock.

#![allow(clippy::expect_used, clippy::panic, clippy::unwrap_used, unreachable_pub)]

mod branching;
mod counting;
mod editing;
mod failing;
mod managing;
mod random;
mod serving;
mod splicing;
mod support;
