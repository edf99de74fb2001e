//! What `GET /metrics` shows. Counters are this process's own, and start from zero.

mod activity;
mod labels;

use prometheus::core::Collector;
use prometheus::{GaugeVec, IntCounter, IntCounterVec, IntGauge, IntGaugeVec, Opts, Registry, TextEncoder};
use transom_events::ReceivedBatch;

use self::activity::Activity;
use self::labels::BoundedLabel;
use crate::judge::{Action, Verdict};
use crate::rollout::Stages;
use crate::store::Arrival;
use crate::wire::RolloutStatus;

pub(crate) struct Telemetry {
    registry: Registry,
    fleet: Activity,
    /// Apart from `fleet`, because an event in two rollouts is counted in each.
    by_arm: Activity,
    rollout: BoundedLabel,
    batches: IntCounterVec,
    events: IntCounterVec,
    unknown_assignments: IntCounter,
    checks: IntCounterVec,
    decisions: IntCounterVec,
}

/// How things stand at the moment of a scrape.
pub(crate) struct Levels {
    pub(crate) revision: u64,
    pub(crate) reaches_the_database: bool,
    pub(crate) streams: usize,
    pub(crate) queued_batches: usize,
    pub(crate) rollouts: Vec<RolloutStatus>,
}

impl Telemetry {
    pub(crate) fn new() -> prometheus::Result<Self> {
        let registry = Registry::new();
        let by_result =
            |name, help| register(&registry, IntCounterVec::new(Opts::new(name, help), &["result"]));
        let unknown_assignments = IntCounter::new(
            "transom_ingest_unknown_assignments_total",
            "Assignments that named a stage which was never served.",
        );
        let decisions = IntCounterVec::new(
            Opts::new("transom_rollout_decisions_total", "Verdicts carried out, one for each look."),
            &["rollout", "action", "reason"],
        );
        Ok(Self {
            checks: by_result("transom_checks_total", "Checks of all rollouts.")?,
            decisions: register(&registry, decisions)?,
            fleet: Activity::register(&registry, "transom", &[])?,
            by_arm: Activity::register(&registry, "transom_rollout", &["rollout", "arm"])?,
            rollout: BoundedLabel::new(&[]),
            batches: by_result("transom_ingest_batches_total", "Batches received.")?,
            events: by_result("transom_ingest_events_total", "Events in stored batches.")?,
            unknown_assignments: register(&registry, unknown_assignments)?,
            registry,
        })
    }

    pub(crate) fn count_batch(&self, batch: &ReceivedBatch, arrival: Arrival, stages: &Stages) {
        if arrival == Arrival::Duplicate {
            self.batches.with_label_values(&["duplicate"]).inc();
            return;
        }
        self.batches.with_label_values(&["stored"]).inc();
        for (result, events) in [("accepted", batch.events.len()), ("rejected", batch.rejected.len())] {
            self.events.with_label_values(&[result]).inc_by(events as u64);
        }
        for event in &batch.events {
            self.fleet.count(event, &[]);
            for assignment in &event.assignments {
                if stages.named_by(assignment).is_none() {
                    self.unknown_assignments.inc();
                    continue;
                }
                let rollout = self.rollout.admit(&assignment.rollout);
                self.by_arm.count(event, &[rollout, assignment.arm.as_str()]);
            }
        }
    }

    /// Counts a batch that was turned away, under its error code.
    pub(crate) fn count_refused_batch(&self, code: &'static str) {
        self.batches.with_label_values(&[code]).inc();
    }

    pub(crate) fn count_check(&self, succeeded: bool) {
        self.checks.with_label_values(&[if succeeded { "ok" } else { "failed" }]).inc();
    }

    pub(crate) fn count_decision(&self, rollout: &str, verdict: &Verdict) {
        let action = match verdict.action {
            Action::Hold => "hold",
            Action::Advance => "advance",
            Action::Complete => "complete",
            Action::Rollback => "rollback",
        };
        self.decisions.with_label_values(&[rollout, action, verdict.reason.as_str()]).inc();
    }

    pub(crate) fn render(&self, levels: &Levels) -> prometheus::Result<String> {
        let mut families = self.registry.gather();
        families.extend(levels.gauges()?.gather());
        TextEncoder::new().encode_to_string(&families)
    }
}

impl Levels {
    /// Made anew for each scrape, so that a rollout which has stopped serving leaves no series behind.
    fn gauges(&self) -> prometheus::Result<Registry> {
        let registry = Registry::new();
        let gauge = |name, help| register(&registry, IntGauge::new(name, help));
        gauge("transom_revision", "The revision being served.")?.set(self.revision as i64);
        gauge("transom_database_up", "Whether the last read of the database succeeded.")?
            .set(self.reaches_the_database.into());
        gauge("transom_streams", "Open snapshot streams.")?.set(self.streams as i64);
        gauge("transom_ingest_queued_batches", "Batches waiting to be written.")?
            .set(self.queued_batches as i64);

        let stage = Opts::new("transom_rollout_stage", "The stage of each serving rollout, from 1.");
        let stage = register(&registry, IntGaugeVec::new(stage, &["rollout", "state"]))?;
        let ratio = Opts::new("transom_rollout_treated_ratio", "The share of its audience that it treats.");
        let ratio = register(&registry, GaugeVec::new(ratio, &["rollout"]))?;
        for rollout in self.rollouts.iter().filter(|rollout| rollout.state.serves()) {
            let state = rollout.state.to_string();
            stage.with_label_values(&[&rollout.name, &state]).set(rollout.stage.into());
            ratio.with_label_values(&[&rollout.name]).set(rollout.percent / 100.0);
        }
        Ok(registry)
    }
}

fn register<C>(registry: &Registry, collector: prometheus::Result<C>) -> prometheus::Result<C>
where
    C: Collector + Clone + 'static,
{
    let collector = collector?;
    registry.register(Box::new(collector.clone()))?;
    Ok(collector)
}
