//! A stage's units, held in memory for one look.

use foldhash::HashMap;
use transom_events::{Counter, Metric, Per, Scores};

use super::{Member, Point};

/// Each unit's arm, user and hour, and the counters that some metrics need.
#[derive(Debug, Default)]
pub(crate) struct Units {
    counters: Vec<Counter>,
    members: Vec<Member>,
    /// For each member in turn, a value for each of `counters`.
    values: Vec<f64>,
    /// By metric, what feedback has given some of the members.
    scores: HashMap<String, Vec<(u32, Scores)>>,
    user_numbers: HashMap<u64, u32>,
    hour_numbers: HashMap<u64, u32>,
}

impl Units {
    /// With room for `expected` units.
    pub(crate) fn for_metrics(metrics: &[Metric], expected: usize) -> Self {
        let mut counters = Vec::new();
        for metric in metrics {
            counters.extend(metric.numerator.iter().map(|(counter, _)| counter));
            if let Per::Each(counter) = metric.per {
                counters.push(counter);
            }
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

    /// Adds feedback to the unit at this position.
    pub(crate) fn add_scores(&mut self, unit: u32, metric: &str, scores: Scores) {
        self.scores.entry(metric.to_owned()).or_default().push((unit, scores));
    }

    pub(super) fn users(&self) -> usize {
        self.user_numbers.len()
    }

    pub(super) fn hours(&self) -> usize {
        self.hour_numbers.len()
    }

    /// The units that have data for `metric`. There are none if it was not among those planned for.
    pub(in crate::judge) fn points(&self, metric: &Metric) -> Vec<Point> {
        let Some(formula) = Formula::of(metric, &self.counters) else { return Vec::new() };
        let width = self.counters.len();
        let point =
            |(row, &member): (usize, &Member)| formula.point(member, &self.values[row * width..][..width]);
        let mut points = Vec::from_iter(self.members.iter().enumerate().map(point));
        for (unit, scores) in self.scores.get(&*metric.name).into_iter().flatten() {
            if let Some(point) = points.get_mut(*unit as usize) {
                (point.y, point.x) = (point.y + scores.total, point.x + scores.count as f64);
            }
        }
        points.retain(|point| point.x > 0.0);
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
    /// `None` for a metric that is per no counter.
    denominator: Option<usize>,
    is_per_unit: bool,
}

impl Formula {
    fn of(metric: &Metric, counters: &[Counter]) -> Option<Self> {
        let position = |counter| counters.binary_search(&counter).ok();
        let numerator = metric.numerator.iter().map(|&(counter, weight)| Some((position(counter)?, weight)));
        let denominator = match metric.per {
            Per::Each(counter) => Some(position(counter)?),
            Per::Unit | Per::Value => None,
        };
        Some(Self {
            numerator: numerator.collect::<Option<_>>()?,
            denominator,
            is_per_unit: metric.per == Per::Unit,
        })
    }

    /// A numerator below zero, as when only half of a pair of events has arrived, counts as zero.
    fn point(&self, member: Member, row: &[f64]) -> Point {
        let y: f64 = self.numerator.iter().map(|&(position, weight)| row[position] * weight).sum();
        Point {
            member,
            y: y.max(0.0),
            x: self.denominator.map_or(self.is_per_unit.into(), |position| row[position]),
        }
    }
}
