//! What the whole fleet did over time, by strategy. Pure: the store keeps it, and the console draws it.
//!
//! Events count at the time that they arrive, in a bucket of each resolution at once.

use std::collections::BTreeMap;
use std::ops::AddAssign;
use std::time::Duration;

use jiff::Timestamp;
use transom_events::{CompactionOutcome, Counter, Counters, EventKind, Strategy};
use transom_flags::Metrics;

use crate::rollout::{ScoresByMetric, plain_metrics};
use crate::wire;

const MINUTE: u64 = 60;
const HOUR: u64 = 60 * MINUTE;
const DAY: u64 = 24 * HOUR;
const MAX_STEPS: u64 = 120;
/// The lengths that a chart's step may have, in seconds. Each is a multiple of the coarsest bucket that fits
/// in it.
const STEPS: [u64; 9] = [5, 15, MINUTE, 5 * MINUTE, 15 * MINUTE, HOUR, 2 * HOUR, 3 * HOUR, 6 * HOUR];

pub(crate) struct Resolution {
    pub(crate) name: &'static str,
    seconds: u64,
    /// How long buckets are kept, which is longer than any span that is drawn from them.
    pub(crate) kept: Duration,
}

pub(crate) const RESOLUTIONS: [Resolution; 3] = [
    Resolution { name: "5s", seconds: 5, kept: Duration::from_hours(3) },
    Resolution { name: "5m", seconds: 5 * MINUTE, kept: Duration::from_hours(2 * 24) },
    Resolution { name: "1h", seconds: HOUR, kept: Duration::from_hours(31 * 24) },
];

impl Resolution {
    /// When the bucket that holds `time` starts, in milliseconds.
    pub(crate) fn bucket(&self, time: Timestamp) -> i64 {
        round_down(time, self.seconds)
    }
}

fn round_down(time: Timestamp, seconds: u64) -> i64 {
    time.as_millisecond() - time.as_millisecond().rem_euclid(1_000 * seconds.cast_signed())
}

/// The labels under which events are summed together.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Group {
    pub(crate) strategy: Strategy,
    pub(crate) model: String,
    pub(crate) version: String,
    pub(crate) agent: String,
}

/// The counters that metrics are made of, and the sizes of compactions.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct ActivitySums {
    pub(crate) counters: Counters,
    /// In the order of [`SIZES`].
    pub(crate) sizes: [u64; SIZES.len()],
}

pub(crate) const SIZES: [&str; 3] = ["tokens_before", "tokens_after", "summary_tokens"];

impl ActivitySums {
    pub(crate) fn record(&mut self, event: &EventKind) {
        self.counters.record(event);
        if let EventKind::Compaction(compaction) = event {
            // Sizes are averaged over the compactions that succeeded. A failed one may still have spent
            // tokens.
            let (before, after) = match compaction.outcome {
                CompactionOutcome::Failed | CompactionOutcome::Fallback | CompactionOutcome::Vetoed => (0, 0),
                _ => (compaction.tokens_before, compaction.tokens_after),
            };
            self.add_sizes([before, after, compaction.summary_tokens].map(u64::from));
        }
    }

    fn add_sizes(&mut self, sizes: [u64; SIZES.len()]) {
        for (sum, size) in self.sizes.iter_mut().zip(sizes) {
            *sum = sum.saturating_add(size);
        }
    }

    fn describe(&self) -> wire::Sums {
        let counters = Counter::ALL.iter().map(|&counter| (counter.as_str(), self.counters[counter]));
        let counts = counters.chain(SIZES.into_iter().zip(self.sizes)).filter(|&(_, count)| count > 0);
        wire::Sums {
            counts: counts.map(|(name, count)| (name.to_owned(), count)).collect(),
            metrics: plain_metrics(&Metrics::default(), &self.counters, &ScoresByMetric::new(), 0),
        }
    }
}

impl AddAssign<&Self> for ActivitySums {
    fn add_assign(&mut self, other: &Self) {
        self.counters += &other.counters;
        self.add_sizes(other.sizes);
    }
}

/// A span of time that ends now, cut into equal steps. The last step is still in progress.
pub(crate) struct Steps {
    pub(crate) resolution: &'static Resolution,
    pub(crate) first_ms: i64,
    pub(crate) step_ms: i64,
    count: i64,
}

/// The sums of each strategy in each step that has any, by the step's number from 0.
pub(crate) type Stepped = BTreeMap<Strategy, BTreeMap<i64, ActivitySums>>;

impl Steps {
    /// `None` for a span of under a minute or over 30 days.
    pub(crate) fn over(seconds: u64, now: Timestamp) -> Option<Self> {
        let step = STEPS.into_iter().find(|step| step * MAX_STEPS >= seconds)?;
        let resolution = RESOLUTIONS.iter().rfind(|resolution| resolution.seconds <= step)?;
        let (step_ms, count) = (1_000 * step.cast_signed(), seconds.div_ceil(step).cast_signed() + 1);
        let first_ms = round_down(now, step) - (count - 1) * step_ms;
        (MINUTE..=30 * DAY).contains(&seconds).then_some(Self { resolution, first_ms, step_ms, count })
    }

    pub(crate) fn describe(
        &self,
        sums: &Stepped,
        [models, versions, agents]: [Vec<String>; 3],
        began_at: String,
        marks: Vec<wire::Mark>,
    ) -> wire::Activity {
        let start =
            |step| Timestamp::from_millisecond(self.first_ms + step * self.step_ms).unwrap_or_default();
        let series = |(strategy, steps): (&Strategy, &BTreeMap<i64, ActivitySums>)| {
            let mut total = ActivitySums::default();
            steps.range(..self.count).for_each(|(_, sums)| total += sums);
            let steps = (0..self.count).map(|step| steps.get(&step).map(ActivitySums::describe)).collect();
            wire::Series { strategy: strategy.to_string(), total: total.describe(), steps }
        };
        wire::Activity {
            step_s: self.step_ms.unsigned_abs() / 1_000,
            times: (0..self.count).map(|step| start(step).to_string()).collect(),
            strategies: sums.iter().map(series).collect(),
            models,
            versions,
            agents,
            began_at,
            marks,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_span_is_cut_into_whole_buckets_that_are_still_kept() {
        let now: Timestamp = "2026-12-25T10:17:43.21Z".parse().unwrap();
        for seconds in (MINUTE..=30 * DAY).step_by(997).chain([30 * DAY]) {
            let steps = Steps::over(seconds, now).unwrap();
            let reach = Duration::from_millis((now.as_millisecond() - steps.first_ms).unsigned_abs());
            assert!(reach.as_secs() >= seconds && reach < steps.resolution.kept, "{seconds}");
            assert_eq!(steps.step_ms.unsigned_abs() % (1_000 * steps.resolution.seconds), 0, "{seconds}");
            assert!(
                steps.first_ms + steps.count * steps.step_ms > now.as_millisecond() && steps.count <= 121
            );
        }
        assert!([0, 59, 30 * DAY + 1, u64::MAX].iter().all(|&seconds| Steps::over(seconds, now).is_none()));
    }
}
