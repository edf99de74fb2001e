//! What a decision saw, as its audit entry keeps it.

use std::time::Duration;

use serde::Deserialize;

use crate::output::{interval, measured, table};

#[derive(Deserialize)]
pub(super) struct Evidence {
    stage: u32,
    age_s: u64,
    units: Units,
    guardrails: Vec<Guardrail>,
    goal: Option<Goal>,
}

#[derive(Deserialize)]
struct Goal {
    metric: String,
    status: String,
    lower: Option<f64>,
    upper: Option<f64>,
    target: Option<f64>,
}

#[derive(Deserialize)]
struct Units {
    treatment: u64,
    control: u64,
}

#[derive(Deserialize)]
struct Guardrail {
    metric: String,
    status: String,
    treatment: Option<f64>,
    control: Option<f64>,
    estimate: Option<f64>,
    lower: Option<f64>,
    upper: Option<f64>,
    limit: Option<f64>,
}

impl Evidence {
    pub(super) fn in_words(&self) -> String {
        let Self { stage, age_s, units: Units { treatment, control }, guardrails, goal } = self;
        let age = humantime::format_duration(Duration::from_secs(*age_s));
        let mut seen = format!("saw: {treatment} treated and {control} in control, {age} into stage {stage}");
        if let Some(Goal { metric, status, lower, upper, target }) =
            goal.as_ref().filter(|goal| goal.lower.is_some())
        {
            let (gain, target) = (interval(*lower, *upper), measured(*target));
            seen += &format!("\ngoal: {metric} is better by {gain}, against a target of {target}: {status}");
        }
        if guardrails.is_empty() {
            return seen;
        }
        let header = ["GUARDRAIL", "TREATMENT", "CONTROL", "ESTIMATE", "INTERVAL", "LIMIT", "STATUS"];
        format!("{seen}\n{}", table(header, guardrails.iter().map(Guardrail::row)))
    }
}

impl Guardrail {
    fn row(&self) -> [String; 7] {
        [
            self.metric.clone(),
            measured(self.treatment),
            measured(self.control),
            measured(self.estimate),
            interval(self.lower, self.upper),
            measured(self.limit),
            self.status.replace('_', " "),
        ]
    }
}
