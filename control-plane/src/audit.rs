//! The audit log in words. Pure.

use std::collections::BTreeMap;
use std::time::Duration;

use jiff::Timestamp;
use serde::Deserialize;
use transom_events::Scale;
use transom_flags::{Difference, LeftOut, Metrics};

use crate::judge::{Verdict, in_words, numbers};
use crate::wire::{AuditEntry, EntryEvidence, Mark, WrittenEntry};

/// A step of a chart names this many of its changes, and counts the rest.
const MOST_MARKS_IN_A_STEP: usize = 4;

impl AuditEntry {
    pub(crate) fn with_words(self, metrics: &Metrics) -> Self {
        let left_out = LeftOut::deserialize(&self.detail["left_out"]).unwrap_or_default();
        let difference = Difference::deserialize(&self.detail["difference"]).ok();
        let scale_of = |metric: &str| {
            let as_it_was = Scale::deserialize(&self.detail["units"][metric]);
            as_it_was.unwrap_or_else(|_| numbers::scale_of(metrics, metric))
        };
        let written = WrittenEntry {
            summary: self.summary(),
            changes: difference.map(|difference| difference.in_words(left_out)),
            evidence: Verdict::deserialize(&self.detail["evidence"])
                .ok()
                .map(|seen| evidence(&seen, scale_of)),
        };
        Self { written: Some(written), ..self }
    }

    fn summary(&self) -> String {
        let Self { author, action, subject, detail, .. } = self;
        let verb = match action.as_str() {
            "definitions.seed" => "seeded the",
            "definitions.apply" => "applied",
            "definitions.revert" => "reverted the",
            "flag.kill" => "killed",
            "flag.kill_again" => "gave another reason to kill",
            "flag.revive" => "revived",
            "rollout.start" => "started",
            "rollout.pause" => "paused",
            "rollout.resume" => "resumed",
            "rollout.promote" => "promoted",
            "rollout.advance" => "advanced",
            "rollout.hold" => "is holding",
            "rollout.alarm" => "raised an alarm on",
            "rollout.complete" => "completed",
            "rollout.rollback" => "rolled back",
            "token.create" => "made the token",
            "token.revoke" => "revoked the token",
            "user.forget" => "forgot one of the",
            newer => newer,
        };
        let ending = match action.as_str() {
            "rollout.start" if detail["attempt"] != 1 => format!(", as attempt {}", detail["attempt"]),
            "rollout.promote" if detail["state"] == "completed" => ", which completed it".to_owned(),
            "rollout.advance" | "rollout.promote" => format!(" to stage {}", detail["to"]["stage"]),
            _ => String::new(),
        };
        let who = if matches!(author.as_str(), "transom" | "transom:server") { "Transom" } else { author };
        format!("{who} {verb} `{subject}`{ending}")
    }
}

fn evidence(seen: &Verdict, scale_of: impl Fn(&str) -> Scale) -> EntryEvidence {
    let Verdict { units, stage, age_s, .. } = seen;
    let age = in_words(Duration::from_secs(*age_s));
    EntryEvidence {
        saw: format!(
            "{} treated and {} in control, {age} into stage {stage}",
            units.treatment, units.control
        ),
        guardrails: seen.guardrails.iter().filter_map(|seen| seen.describe(scale_of(&seen.metric))).collect(),
        goal: seen.goal.as_ref().map(|goal| goal.describe(scale_of(&goal.metric))),
    }
}

/// The marks of a chart whose steps last `step_ms`. `changes` are oldest first.
pub(crate) fn marks(changes: &[AuditEntry], step_ms: i64) -> Vec<Mark> {
    let mut steps = BTreeMap::<i64, Vec<Mark>>::new();
    for entry in changes {
        let step = entry.at.parse().map_or(0, Timestamp::as_millisecond) / step_ms;
        let mark = Mark { at: entry.at.clone(), text: entry.summary().replace('`', ""), changes: 1 };
        steps.entry(step).or_default().push(mark);
    }
    for marks in steps.values_mut().filter(|marks| marks.len() > MOST_MARKS_IN_A_STEP) {
        let earlier = marks.drain(1..=marks.len() - MOST_MARKS_IN_A_STEP).count() + 1;
        marks[0] =
            Mark { at: marks[0].at.clone(), text: format!("{earlier} earlier changes"), changes: earlier };
    }
    steps.into_values().flatten().collect()
}
