//! What `GET /metrics` shows. Counters are this process's own and start from zero, so they sum across
//! replicas. Gauges of rollouts come from the database, so every replica shows the same.

mod activity;
mod declare;
mod gauges;
mod labels;
mod reports;

use std::time::Duration;

use axum::http::StatusCode;
use prometheus::{CounterVec, HistogramVec, Registry, Result, TextEncoder};
use transom_events::Receipt;

use self::declare::{MetricFactory, UNLABELLED};
pub(crate) use self::gauges::Gauges;
use self::labels::BoundedLabel;
pub(crate) use self::reports::GroupedEvents;
use self::reports::Reports;
use crate::judge::{Action, Verdict};

const REQUEST_SECONDS: &[f64] = &[0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.1, 0.25, 1.0, 2.5, 10.0];
const CHECK_SECONDS: &[f64] = &[0.005, 0.025, 0.1, 0.5, 1.0, 2.5, 5.0, 15.0, 60.0];

pub(crate) struct Telemetry {
    registry: Registry,
    reports: Reports,
    batches: CounterVec,
    events: CounterVec,
    unknown_assignments: CounterVec,
    checks: CounterVec,
    check_seconds: HistogramVec,
    decisions: CounterVec,
    decided_rollout: BoundedLabel,
    notices: CounterVec,
    request_seconds: HistogramVec,
}

impl Telemetry {
    pub(crate) fn new() -> Result<Self> {
        let registry = Registry::new();
        #[cfg(target_os = "linux")]
        registry.register(Box::new(prometheus::process_collector::ProcessCollector::for_self()))?;
        let new = MetricFactory { registry: &registry, prefix: "transom", shared: &[] };
        let by_result = |name, help, usual: &[&str]| {
            let counter = new.counter(name, help, &["result"])?;
            usual.iter().for_each(|result| drop(counter.with_label_values(&[result])));
            Result::Ok(counter)
        };
        let batch_results = ["stored", "duplicate", "overloaded", "database_unavailable"];
        Ok(Self {
            reports: Reports::declare(&registry)?,
            batches: by_result("ingest_batches", "Batches received.", &batch_results)?,
            events: by_result("ingest_events", "Events in stored batches.", &["accepted", "rejected"])?,
            unknown_assignments: new.counter(
                "ingest_unknown_assignments",
                "Assignments that named a stage which was never served.",
                &[],
            )?,
            checks: by_result("checks", "Checks of all rollouts.", &["ok", "failed"])?,
            check_seconds: new.histogram("check_duration_seconds", "How long they took.", CHECK_SECONDS)?,
            decisions: new.counter(
                "rollout_decisions",
                "Verdicts carried out, one for each look.",
                &["rollout", "action", "reason"],
            )?,
            decided_rollout: BoundedLabel::new(&[]),
            notices: by_result("webhook_notices", "Notices for the webhook.", &["delivered", "dropped"])?,
            request_seconds: MetricFactory { shared: &["route", "code"], ..new }.histogram(
                "http_request_duration_seconds",
                "From a request's headers to its reply's.",
                REQUEST_SECONDS,
            )?,
            registry,
        })
    }

    pub(crate) fn count_batch(&self, receipt: &Receipt, sorted: &GroupedEvents) {
        if receipt.duplicate {
            self.batches.with_label_values(&["duplicate"]).inc();
            return;
        }
        self.batches.with_label_values(&["stored"]).inc();
        for (result, events) in [("accepted", receipt.accepted), ("rejected", receipt.rejected.len())] {
            self.events.with_label_values(&[result]).inc_by(events as f64);
        }
        self.reports.count(sorted);
        self.unknown_assignments.with_label_values(UNLABELLED).inc_by(sorted.unknown_assignments as f64);
    }

    /// Counts a batch that was turned away, under its error code.
    pub(crate) fn count_refused_batch(&self, code: &'static str) {
        self.batches.with_label_values(&[code]).inc();
    }

    pub(crate) fn count_check(&self, took: Duration) {
        self.checks.with_label_values(&["ok"]).inc();
        self.check_seconds.with_label_values(UNLABELLED).observe(took.as_secs_f64());
    }

    pub(crate) fn count_failed_check(&self) {
        self.checks.with_label_values(&["failed"]).inc();
    }

    pub(crate) fn count_decision(&self, rollout: &str, verdict: &Verdict) {
        let action = match verdict.action {
            Action::Hold => "hold",
            Action::Advance => "advance",
            Action::Complete => "complete",
            Action::Rollback => "rollback",
        };
        let rollout = self.decided_rollout.admit(rollout);
        self.decisions.with_label_values(&[rollout, action, verdict.reason.as_str()]).inc();
    }

    pub(crate) fn count_notice(&self, delivered: bool) {
        self.notices.with_label_values(&[if delivered { "delivered" } else { "dropped" }]).inc();
    }

    /// `route` is a template, and never the path that a client wrote.
    pub(crate) fn count_request(&self, route: &str, status: StatusCode, took: Duration) {
        self.request_seconds.with_label_values(&[route, status.as_str()]).observe(took.as_secs_f64());
    }

    pub(crate) fn render(&self, gauges: &Gauges<'_>) -> Result<String> {
        let mut families = self.registry.gather();
        families.extend(gauges.registry()?.gather());
        TextEncoder::new().encode_to_string(&families)
    }
}
