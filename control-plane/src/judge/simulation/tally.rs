//! A stage's running counters, kept in memory where the control plane keeps them in its store.

use std::collections::HashMap;
use std::time::Duration;

use transom_events::Metric;
use transom_flags::Plan;

use super::super::{
    BROKEN_FAILURES, BROKEN_SHARE, Cap, Look, PerArm, Sums, TRIPWIRE_METRICS, watched_metrics,
};
use super::fleet::CALLS_PER_TURN;

/// A unit's numerator and denominator.
type Pair = (f64, f64);

/// What one unit has reported.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Counts {
    pub(crate) turns: u32,
    pub(crate) failed_turns: u32,
    pub(crate) cost: f64,
    pub(crate) compactions: u32,
    pub(crate) failed_compactions: u32,
    pub(crate) repeated_calls: u32,
    pub(crate) retrievals: u32,
    pub(crate) retrieval_misses: u32,
}

impl Counts {
    fn add(&mut self, other: Self) {
        self.turns += other.turns;
        self.failed_turns += other.failed_turns;
        self.cost += other.cost;
        self.compactions += other.compactions;
        self.failed_compactions += other.failed_compactions;
        self.repeated_calls += other.repeated_calls;
        self.retrievals += other.retrievals;
        self.retrieval_misses += other.retrieval_misses;
    }

    fn pair(&self, metric: Metric) -> Pair {
        match metric {
            Metric::FailedTurns => (self.failed_turns as f64, self.turns as f64),
            Metric::FailedCompactions => (self.failed_compactions as f64, self.compactions as f64),
            Metric::CancelledTurns => (0.0, self.turns as f64),
            Metric::Cost => (self.cost, self.turns as f64),
            Metric::RepeatedCalls => (self.repeated_calls as f64, (CALLS_PER_TURN * self.turns) as f64),
            Metric::RetrievalMisses => (self.retrieval_misses as f64, self.retrievals as f64),
            other => panic!("the shipped plan guards `{other}`, which the simulated fleet does not report"),
        }
    }
}

#[derive(Debug, Default)]
pub(crate) struct Tally {
    units: PerArm<Vec<Counts>>,
    /// Each user's place within their arm.
    places: HashMap<usize, usize>,
}

impl Tally {
    /// Adds a session to its `user`'s counters, or without one, as a unit of its own.
    pub(crate) fn record(&mut self, treated: bool, user: Option<usize>, session: Counts) {
        let arm = if treated { &mut self.units.treatment } else { &mut self.units.control };
        let place = user.map_or(arm.len(), |user| *self.places.entry(user).or_insert(arm.len()));
        match arm.get_mut(place) {
            Some(counts) => counts.add(session),
            None => arm.push(session),
        }
    }

    pub(crate) fn look(&self, plan: &Plan, stage: u32, age: Duration) -> Look {
        let PerArm { treatment, control } = &self.units;
        Look {
            stage,
            age,
            units: PerArm { treatment: treatment.len() as u64, control: control.len() as u64 },
            broken: TRIPWIRE_METRICS.into_iter().map(|metric| (metric, self.broken(metric))).collect(),
            sums: watched_metrics(plan).into_iter().map(|metric| (metric, self.capped(metric).1)).collect(),
            paused: false,
            killed: false,
        }
    }

    pub(crate) fn broken(&self, metric: Metric) -> u64 {
        let pairs = self.units.treatment.iter().map(|counts| counts.pair(metric));
        pairs.filter(|&(y, x)| y >= BROKEN_FAILURES && y >= BROKEN_SHARE * x).count() as u64
    }

    /// The final cap, and the sums under it.
    pub(crate) fn capped(&self, metric: Metric) -> (Option<Cap>, PerArm<Sums>) {
        let mut heaviest = 0.0_f64;
        let unscaled = self.sums(metric, |(y, x)| {
            heaviest = heaviest.max(x);
            (y, x)
        });
        let Some(mut cap) = Cap::first(&unscaled).filter(|cap| heaviest > cap.weight()) else {
            return (None, unscaled);
        };
        loop {
            let weight = cap.weight();
            let scaled =
                self.sums(metric, |(y, x)| if x > weight { (y * weight / x, weight) } else { (y, x) });
            match cap.lowered(&scaled) {
                Some(lower) => cap = lower,
                None => return (Some(cap), scaled),
            }
        }
    }

    /// Sums the units that have data, each after `weigh` has scaled it.
    pub(super) fn sums(&self, metric: Metric, mut weigh: impl FnMut(Pair) -> Pair) -> PerArm<Sums> {
        let mut sum_arm = |units: &[Counts]| {
            let mut sums = Sums::default();
            for counts in units {
                let pair = counts.pair(metric);
                if pair.1 > 0.0 {
                    let (y, x) = weigh(pair);
                    sums.n += 1;
                    sums.y += y;
                    sums.x += x;
                    sums.yy += y * y;
                    sums.xy += x * y;
                    sums.xx += x * x;
                }
            }
            sums
        };
        PerArm { treatment: sum_arm(&self.units.treatment), control: sum_arm(&self.units.control) }
    }
}
