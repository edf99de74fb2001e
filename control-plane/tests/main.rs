//! Stories told to a real control plane over loopback HTTP. They read raw JSON, as a stranger's client would.

#![cfg(test)]

mod audit;
mod console;
mod definitions;
mod events;
mod flags;
mod metrics;
mod ofrep;
mod openapi;
mod roles;
mod rollouts;
mod slow_clients;
mod snapshots;
mod startup;
mod support;
mod tokens;
mod webhook;
