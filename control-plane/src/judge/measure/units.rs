//! A stage's units, held in memory for one look.

use foldhash::HashMap;
use transom_events::{CostWeights, Counter, Metric};

use super::{Member, Point};

/// Each unit's arm, user and hour, and the counters that some metrics need.
#[derive(Debug, Default)]
pub(crate) struct Units {
    counters: Vec<Counter>,
    members: Vec<Member>,
    /// For each member in turn, a value for each of `counters`.
    values: Vec<f64>,
    user_numbers: HashMap<u64, u32>,
    hour_numbers: HashMap<u64, u32>,
}

impl Units {
    /// With room for `expected` units.
    pub(crate) fn for_metrics(metrics: &[Metric], expected: usize) -> Self {
        let mut counters = Vec::new();
        for metric in metrics {
            counters
                .extend(metric.numerator(&CostWeights::default()).into_iter().map(|(counter, _)| counter));
            counters.extend(metric.denominator());
        }
        counters.sort_unstable();
        counters.dedup();
        Self {
            members: Vec::with_capacity(expected),
            values: Vec::with_capacity(expected * counters.len()),
            counters,
            ..Self::default()
        }
    }

    /// Those that [`push`](Self::push) asks for, in order.
    pub(crate) fn counters(&self) -> &[Counter] {
        &self.counters
    }

    /// Adds a unit. `user` is any number that its user alone has, and `hour` is that of its first report.
    pub(crate) fn push(
        &mut self,
        is_treated: bool,
        user: u64,
        hour: Option<u64>,
        mut value_of: impl FnMut(Counter) -> u64,
    ) {
        self.members.push(Member {
            unit: self.members.len() as u32,
            user: number(&mut self.user_numbers, user),
            hour: hour.map(|hour| number(&mut self.hour_numbers, hour)),
            is_treated,
        });
        self.values.extend(self.counters.iter().map(|&counter| value_of(counter) as f64));
    }

    pub(super) fn users(&self) -> usize {
        self.user_numbers.len()
    }

    pub(super) fn hours(&self) -> usize {
        self.hour_numbers.len()
    }

    /// The units that have data for `metric`. There are none if it was not among those planned for.
    pub(in crate::judge) fn points(&self, metric: Metric) -> Vec<Point> {
        let Some(formula) = Formula::of(metric, &self.counters) else { return Vec::new() };
        let rows = self.members.iter().zip(self.values.chunks_exact(self.counters.len()));
        let mut points = Vec::with_capacity(self.members.len());
        points.extend(rows.map(|(&member, row)| formula.point(member, row)).filter(|point| point.x > 0.0));
        points
    }
}

fn number(numbers: &mut HashMap<u64, u32>, id: u64) -> u32 {
    let next = numbers.len() as u32;
    *numbers.entry(id).or_insert(next)
}

/// A metric, in terms of positions in a row of values.
struct Formula {
    numerator: Vec<(usize, f64)>,
    /// `None` for a metric that is per unit.
    denominator: Option<usize>,
}

impl Formula {
    fn of(metric: Metric, counters: &[Counter]) -> Option<Self> {
        let position = |counter| counters.binary_search(&counter).ok();
        let terms = metric.numerator(&CostWeights::default()).into_iter();
        let numerator = terms.map(|(counter, weight)| Some((position(counter)?, weight)));
        let denominator = match metric.denominator() {
            Some(counter) => Some(position(counter)?),
            None => None,
        };
        Some(Self { numerator: numerator.collect::<Option<_>>()?, denominator })
    }

    /// A numerator below zero, as when only half of a pair of events has arrived, counts as zero.
    fn point(&self, member: Member, row: &[f64]) -> Point {
        let y: f64 = self.numerator.iter().map(|&(position, weight)| row[position] * weight).sum();
        Point { member, y: y.max(0.0), x: self.denominator.map_or(1.0, |position| row[position]) }
    }
}
