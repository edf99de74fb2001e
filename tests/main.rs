//! End-to-end tests of the real binary, a file for each user story.
#![cfg(test)]

mod changing_definitions;
mod chatting;
mod chatting_on_each_api;
mod chatting_under_flags;
mod checking_a_file;
mod completing_commands;
mod evaluating_a_model;
mod exporting_telemetry;
mod forgetting_a_user;
mod handing_out_tokens;
mod hearing_of_changes;
mod joining_a_rollout;
mod judging_untidy_traffic;
mod letting_a_rollout_decide;
mod moving_sessions;
mod opting_in;
mod promises;
mod proving_a_gain;
mod reading_sessions;
mod reading_the_manual;
mod real_model;
mod replaying_a_transcript;
mod running_a_server;
#[cfg(unix)]
mod running_an_agent;
#[cfg(unix)]
mod running_codex;
#[cfg(unix)]
mod running_replicas;
#[cfg(unix)]
mod sending_too_much;
#[cfg(unix)]
mod serving_a_gateway;
#[cfg(unix)]
mod sharing_sessions;
mod steering_a_rollout;
mod support;
#[cfg(unix)]
mod surviving_faults;
mod using_the_clients;
mod using_the_sidecar;
mod watching_the_demo;
