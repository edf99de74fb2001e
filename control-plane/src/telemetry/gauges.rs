//! Gauges of the state at the moment of a scrape. They are rebuilt for each scrape, so that nothing deleted
//! leaves a series behind.

use std::cmp::Reverse;
use std::time::Duration;

use prometheus::{Registry, Result};

use super::declare::{MetricFactory, UNLABELLED};
use super::labels::MAX_VALUES;
use crate::state::State;
use crate::wire::{RolloutState, RolloutStatus};

pub(crate) struct Gauges<'a> {
    pub(crate) state: &'a State,
    pub(crate) reaches_the_database: bool,
    pub(crate) free_bytes: Option<u64>,
    pub(crate) check_overdue: Duration,
    pub(crate) streams: usize,
    pub(crate) queued_batches: usize,
    pub(crate) rollouts: Vec<RolloutStatus>,
}

impl Gauges<'_> {
    pub(super) fn registry(&self) -> Result<Registry> {
        let registry = Registry::new();
        let new = MetricFactory { registry: &registry, prefix: "transom", shared: &[] };
        self.show_server(&new)?;
        self.show_tokens(&new)?;

        let mut rollouts = Vec::from_iter(&self.rollouts);
        rollouts.sort_by_key(|rollout| Reverse((rollout.state.serves(), rollout.attempt > 0)));
        rollouts.truncate(MAX_VALUES);
        show_progress(&MetricFactory { prefix: "transom_rollout", shared: &["rollout"], ..new }, &rollouts)?;
        let shared = &["rollout", "metric", "kind"];
        show_guardrails(&MetricFactory { prefix: "transom_guardrail", shared, ..new }, &rollouts)?;
        show_goals(
            &MetricFactory { prefix: "transom_goal", shared: &["rollout", "metric"], ..new },
            &rollouts,
        )?;
        Ok(registry)
    }

    fn show_server(&self, new: &MetricFactory<'_>) -> Result<()> {
        let state = self.state;
        let killed = state.definitions.flags().filter(|(key, _)| state.is_killed(key)).count();
        let gauges = [
            ("revision", "The revision being served.", state.revision as f64),
            ("killed_flags", "Flags that are killed.", killed as f64),
            ("database_up", "Whether the last read of it succeeded.", self.reaches_the_database.into()),
            ("check_overdue_seconds", "How late the next check is.", self.check_overdue.as_secs_f64()),
            ("streams", "Open snapshot streams.", self.streams as f64),
            ("ingest_queued_batches", "Batches waiting to be written.", self.queued_batches as f64),
        ];
        let free = self.free_bytes.map(|free| ("disk_free_bytes", "Room for SQLite's file.", free as f64));
        for (name, help, level) in gauges.into_iter().chain(free) {
            new.gauge(name, help, &[])?.with_label_values(UNLABELLED).set(level);
        }
        let build = new.gauge("build_info", "Always 1.", &["version"])?;
        build.with_label_values(&[env!("CARGO_PKG_VERSION")]).set(1.0);
        Ok(())
    }

    /// Tokens are counted by role, because only an admin may see their names.
    fn show_tokens(&self, new: &MetricFactory<'_>) -> Result<()> {
        let help = "The earliest expiry among this role's tokens, until that one is revoked.";
        let next_expiry = new.gauge("token_expiry_timestamp_seconds", help, &["role"])?;
        let tokens = self.state.unrevoked_tokens();
        let mut expiries = Vec::from_iter(tokens.filter_map(|token| Some((token.expires_at?, token.role))));
        expiries.sort_by_key(|&(expiry, _)| Reverse(expiry));
        for (expiry, role) in expiries {
            next_expiry.with_label_values(&[role.to_string()]).set(expiry.as_second() as f64);
        }
        Ok(())
    }
}

fn show_progress(new: &MetricFactory<'_>, rollouts: &[&RolloutStatus]) -> Result<()> {
    use RolloutState::{Completed, Paused, Planned, RolledBack, Running};
    let state = new.gauge("state", "1 for the state that it is in, and 0 for the others.", &["state"])?;
    let reason = new.gauge("reason", "Always 1: why it stands where it does.", &["reason"])?;
    let stage = new.gauge("stage", "The stage that it has reached, from 1.", &[])?;
    let treated = new.gauge("treated_ratio", "The share of its audience that it treats.", &[])?;
    let age = new.gauge("stage_age_seconds", "How long its stage has baked.", &[])?;
    let bake = new.gauge("stage_bake_seconds", "How long its stage is to bake.", &[])?;
    let units = new.gauge("units", "Users or sessions heard from in its stage.", &["arm"])?;
    let alarm = new.gauge("alarm", "1 for an hour after an alarm, and otherwise 0.", &[])?;
    let value =
        new.gauge("metric_value", "Each metric in its stage, with nothing weighed.", &["arm", "metric"])?;
    for rollout in rollouts {
        let name = rollout.name.as_str();
        for each in [Planned, Running, Paused, Completed, RolledBack] {
            state.with_label_values(&[name, &each.to_string()]).set((each == rollout.state).into());
        }
        reason.with_label_values(&[name, &rollout.reason]).set(1.0);
        alarm.with_label_values(&[name]).set(rollout.alarm.is_some().into());
        stage.with_label_values(&[name]).set(rollout.stage.into());
        treated.with_label_values(&[name]).set(rollout.percent / 100.0);
        age.with_label_values(&[name]).set(rollout.age_s as f64);
        bake.with_label_values(&[name]).set(rollout.bake_s as f64);
        for (arm, counts) in [("treatment", &rollout.arms.treatment), ("control", &rollout.arms.control)] {
            units.with_label_values(&[name, arm]).set(counts.units as f64);
            for (metric, number) in &counts.metrics {
                value.with_label_values(&[name, arm, metric]).set(*number);
            }
        }
    }
    Ok(())
}

fn show_guardrails(new: &MetricFactory<'_>, rollouts: &[&RolloutStatus]) -> Result<()> {
    let status = new.gauge("status", "Always 1: how the guardrail stands.", &["status"])?;
    let estimate = new.gauge("estimate", "How much worse treatment is; for a ceiling, its value.", &[])?;
    let lower = new.gauge("lower_bound", "The estimate's lower bound, which can roll back.", &[])?;
    let upper = new.gauge("upper_bound", "The estimate's upper bound, which can pass.", &[])?;
    let limit = new.gauge("limit", "The limit, on the estimate's scale.", &[])?;
    for rollout in rollouts.iter().filter(|rollout| rollout.checked_at.is_some()) {
        for guardrail in &rollout.guardrails {
            let labels = [rollout.name.as_str(), &guardrail.metric, &guardrail.kind.to_string()];
            status.with_label_values(&[&labels[..], &[&guardrail.status]].concat()).set(1.0);
            let numbers = [guardrail.estimate, guardrail.lower, guardrail.upper, guardrail.threshold];
            for (gauge, number) in [&estimate, &lower, &upper, &limit].into_iter().zip(numbers) {
                if let Some(number) = number {
                    gauge.with_label_values(&labels).set(number);
                }
            }
        }
    }
    Ok(())
}

fn show_goals(new: &MetricFactory<'_>, rollouts: &[&RolloutStatus]) -> Result<()> {
    let status = new.gauge("status", "Always 1: how the goal stands.", &["status"])?;
    let gain = new.gauge("gain", "How much better treatment is.", &[])?;
    let lower = new.gauge("lower_bound", "The gain's lower bound, which can pass.", &[])?;
    let upper = new.gauge("upper_bound", "The gain's upper bound, which can prove the goal missed.", &[])?;
    let target = new.gauge("target", "The gain that the plan asks for, on the same scale.", &[])?;
    for rollout in rollouts.iter().filter(|rollout| rollout.checked_at.is_some()) {
        let Some(goal) = &rollout.goal else { continue };
        status.with_label_values(&[&rollout.name, &goal.metric, &goal.status]).set(1.0);
        let numbers = [goal.gain, goal.lower, goal.upper, goal.threshold];
        for (gauge, number) in [&gain, &lower, &upper, &target].into_iter().zip(numbers) {
            if let Some(number) = number {
                gauge.with_label_values(&[&rollout.name, &goal.metric]).set(number);
            }
        }
    }
    Ok(())
}
