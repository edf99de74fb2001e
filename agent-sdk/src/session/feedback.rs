//! What the host says of a session's quality.

use transom_events::{EventKind, MetricValue, Reading, TaskOutcome};
use xxhash_rust::xxh3::xxh3_64;

use super::Session;
use crate::error::{Error, ErrorKind, Result};

impl Session {
    /// Reports the host's own verdict on the newest turn, for the metric `task_success`. A second verdict on that
    /// turn replaces the first.
    pub async fn record_outcome(&mut self, success: bool) -> Result<()> {
        self.refresh().await?;
        let state = &self.journal.state;
        let mut outcome = TaskOutcome::default();
        outcome.success = success;
        // A fork is reported as its parent, and numbers its items alike.
        outcome.id = Some(format!("{:x}.{}", xxh3_64(state.id.as_bytes()), state.carried.last_request));
        self.write(|writer| writer.report(EventKind::Outcome(outcome))).await
    }

    /// Reports a value for a metric that the control plane defines. `value` is a number, or a `bool` for 1 and 0.
    ///
    /// A later value with the same `id` replaces it. Without an `id`, the session has one value for the metric.
    /// An unknown metric, or a value outside its range, is a [`Config`](ErrorKind::Config) error.
    pub async fn record_metric(
        &mut self,
        metric: &str,
        value: impl Into<f64>,
        id: Option<&str>,
    ) -> Result<()> {
        let (value, refuse) = (value.into(), |problem| Error::new(ErrorKind::Config, problem));
        let feedback = MetricValue {
            metric: metric.to_owned(),
            value: Reading::Number(value),
            id: id.map(str::to_owned),
        };
        feedback.check_ids(&self.journal.state.id).map_err(refuse)?;
        let flags = self.shared.flags();
        // Until a control plane has been heard from, only it knows the metrics.
        if flags.revision() > 0 {
            flags.metrics().taking(metric, value).map_err(refuse)?;
        } else if !value.is_finite() {
            return Err(refuse(format!("`{metric}` cannot be {value}")));
        }
        self.refresh().await?;
        self.write(|writer| writer.report(EventKind::Metric(feedback))).await
    }
}
