//! One stage's rows and counts, kept in memory where the control plane keeps them in its store.

use std::collections::{BTreeMap, VecDeque};

use foldhash::{HashMap, HashSet};
use transom_events::{Counter, Counters, EventKind, Metric, Scores};
use transom_flags::{Metrics, Plan, Unit};

use super::session::{MODEL_SHARES, VERSIONS};
use crate::judge::tripwire::{
    ALARMING_SHARE, Census, Hits, NEWEST_SESSIONS, Newest, SILENT_CHECKS, Session, Sign, Slice, Sliced,
    Tries, Trip, Tripwire, suspect_slice, unfinished,
};
use crate::judge::{Look, Models, PerArm, Units};

const GROWTH_BETWEEN_READS: f64 = 0.01;
/// Three dollars for a million tokens, on every model.
const NANODOLLARS_PER_TOKEN: u64 = 3_000;

#[derive(Clone, Copy, Default)]
pub(crate) struct Place {
    pub(crate) is_treated: bool,
    pub(crate) user: u64,
    pub(crate) model: usize,
    pub(crate) version: usize,
}

/// What one session or user has reported.
struct Row {
    place: Place,
    hour: u64,
    counters: Counters,
    tries: Tries,
    heard_at: u64,
}

pub(crate) struct Tally {
    number: u32,
    pub(super) percent: f64,
    sessions: Vec<Row>,
    /// Only in a rollout by user.
    users: Option<(Vec<Row>, HashMap<u64, usize>)>,
    census: Census,
    models: Vec<Slice>,
    versions: Vec<Slice>,
    /// The row of each report, oldest first.
    reports: Vec<usize>,
    /// Each treated session among the newest, with the position of its last report. The oldest is first.
    newest: VecDeque<(usize, usize)>,
    /// Each row that had a compaction's turn open at this minute, oldest first.
    waiting: VecDeque<(u64, usize)>,
    pub(super) totals: Counters,
    by_model: Vec<PerArm<Counters>>,
    /// Each score, after its session's row.
    scores: Vec<(usize, f64)>,
    /// In dollars.
    pub(super) true_saving: f64,
    /// Whether the tripwire has anything new to see.
    has_news: bool,
    /// The treated sessions that each suspect slice had when it was last read.
    read_at: BTreeMap<Slice, u64>,
}

impl Tally {
    pub(crate) fn new(plan: &Plan, number: u32) -> Self {
        Self {
            number,
            percent: plan.stage(number).unwrap().percent().unwrap(),
            sessions: Vec::new(),
            users: (plan.unit() == Unit::User).then(Default::default),
            census: Census::default(),
            models: (0..MODEL_SHARES.len()).map(|model| Slice::Model(format!("m-{model}"))).collect(),
            versions: (0..VERSIONS).map(|version| Slice::Version(format!("v-{version}"))).collect(),
            reports: Vec::new(),
            newest: VecDeque::new(),
            waiting: VecDeque::new(),
            totals: Counters::default(),
            by_model: vec![PerArm::default(); MODEL_SHARES.len()],
            scores: Vec::new(),
            true_saving: 0.0,
            has_news: false,
            read_at: BTreeMap::new(),
        }
    }

    /// Returns the new session's row.
    pub(crate) fn open(&mut self, place: Place, minute: u64) -> usize {
        let (counters, tries) = Default::default();
        let row = || Row {
            place,
            hour: minute / 60,
            counters: Counters::clone(&counters),
            tries,
            heard_at: minute,
        };
        if let Some((users, positions)) = &mut self.users {
            positions.entry(place.user).or_insert_with(|| {
                users.push(row());
                users.len() - 1
            });
        }
        self.sessions.push(row());
        self.sessions.len() - 1
    }

    pub(super) fn is_treated(&self, row: usize) -> bool {
        self.sessions[row].place.is_treated
    }

    pub(crate) fn record<'a>(
        &mut self,
        row: usize,
        events: impl IntoIterator<Item = &'a EventKind>,
        minute: u64,
    ) {
        let (mut counters, tries) = Tries::sum(events);
        counters[Counter::Nanodollars] = counters[Counter::InputTokens] * NANODOLLARS_PER_TOKEN;
        let session = &mut self.sessions[row];
        *self.by_model[session.place.model].arm_mut(session.place.is_treated) += &counters;
        session.counters += &counters;
        session.heard_at = minute;
        self.totals += &counters;
        if let Some((users, positions)) = &mut self.users {
            users[positions[&session.place.user]].counters += &counters;
        }
        let after = session.tries.then(tries);
        if after.is_hit(Sign::Unfinished) == Some(true) {
            self.waiting.push_back((minute, row));
        }
        if session.place.is_treated {
            if let Some(position) = self.newest.iter().rposition(|&(newest, _)| newest == row) {
                self.newest.remove(position);
            } else if self.newest.len() == NEWEST_SESSIONS {
                self.newest.pop_front();
            }
            self.newest.push_back((row, self.reports.len()));
        }
        self.reports.push(row);
        self.recount(row, after);
    }

    pub(super) fn note_saving(&mut self, tokens: f64) {
        self.true_saving += tokens * NANODOLLARS_PER_TOKEN as f64 * 1e-9;
    }

    pub(super) fn score(&mut self, row: usize, score: f64) {
        self.scores.push((row, score));
    }

    fn recount(&mut self, row: usize, after: Tries) {
        let Row { place, tries, .. } = &mut self.sessions[row];
        let before = std::mem::replace(tries, after);
        self.has_news = true;
        if Sign::ALL.iter().all(|&sign| before.is_hit(sign) == after.is_hit(sign)) {
            return;
        }
        for slice in [&Slice::All, &self.models[place.model], &self.versions[place.version]] {
            let counts = self.census.counts_mut(slice).arm_mut(place.is_treated);
            for sign in Sign::ALL {
                counts[sign] = counts[sign].less(Hits::of(&before, sign));
                counts[sign] += Hits::of(&after, sign);
            }
        }
    }

    /// What the tripwire finds at a check in this minute.
    pub(crate) fn trip(&mut self, plan: &Plan, minute: u64, may_skip: bool) -> Option<Trip> {
        while let Some((since, row)) =
            self.waiting.pop_front_if(|(since, _)| *since + u64::from(SILENT_CHECKS) < minute)
        {
            if self.sessions[row].heard_at == since {
                self.recount(row, self.sessions[row].tries.fallen_silent());
            }
        }
        if !std::mem::take(&mut self.has_news) {
            return None;
        }
        let wire = Tripwire { unit: plan.unit(), stage: plan.stage(self.number)?, census: &self.census };
        let (newest, mut read) = (self.newest(), Sliced::new());
        for (slice, size) in wire.suspects() {
            // By user, a slice can stay suspect for weeks and never trip.
            let read_at = self.read_at.entry(slice.clone()).or_default();
            if may_skip && (size.treatment as f64) < *read_at as f64 * (1.0 + GROWTH_BETWEEN_READS) {
                continue;
            }
            *read_at = size.treatment;
            let rows = self.sessions.iter().filter(|row| self.is_in(row, &slice));
            read.insert(slice.clone(), by_arm(rows));
        }
        if newest.is_none() && read.is_empty() {
            return None;
        }
        wire.trip(&newest.unwrap_or_default(), &read)
    }

    /// `None`, to save time, where too few are hit to trip the wire whatever control shows.
    fn newest(&self) -> Option<Newest> {
        let could_trip = |&sign: &Sign| {
            let mut hits = Hits::default();
            self.newest.iter().for_each(|&(row, _)| hits += Hits::of(&self.sessions[row].tries, sign));
            hits.share() >= ALARMING_SHARE
        };
        Slice::Newest.signs().iter().any(could_trip).then(|| {
            let start = if self.newest.len() == NEWEST_SESSIONS { self.newest[0].1 } else { 0 };
            let rows = HashSet::from_iter(&self.reports[start..]);
            let mut seen = HashSet::default();
            let control = self.reports.iter().rev().filter(|&&row| !self.is_treated(row) && seen.insert(row));
            Newest {
                sessions: by_arm(rows.into_iter().map(|&row| &self.sessions[row])),
                last_control: by_arm(control.take(NEWEST_SESSIONS).map(|&row| &self.sessions[row])).control,
            }
        })
    }

    fn is_in(&self, row: &Row, slice: &Slice) -> bool {
        match slice {
            Slice::Model(_) => *slice == self.models[row.place.model],
            Slice::Version(_) => *slice == self.versions[row.place.version],
            _ => true,
        }
    }

    /// At age zero, and with nothing from the tripwire.
    pub(crate) fn look(&self, defined: &Metrics, metrics: &[Metric]) -> Look {
        let rows = self.users.as_ref().map_or(&self.sessions, |(users, _)| users);
        let (mut units, mut arms) = (Units::for_metrics(metrics, rows.len()), PerArm::<u64>::default());
        for Row { place, hour, counters, .. } in rows {
            units.push(place.is_treated, place.user, Some(*hour), |counter: Counter| counters[counter]);
            *arms.arm_mut(place.is_treated) += 1;
        }
        for &(row, total) in &self.scores {
            let user = self.sessions[row].place.user;
            let unit = self.users.as_ref().map_or(row, |(_, positions)| positions[&user]);
            units.add_scores(unit as u32, "csat", Scores { count: 1, total });
        }
        let names = (0..).map(|model| format!("m-{model}"));
        Look {
            stage: self.number,
            metrics: defined.clone(),
            models: Models(names.zip(self.by_model.iter().cloned()).collect()),
            units: arms,
            sums: metrics
                .iter()
                .map(|metric| (metric.name.to_string(), units.measure(metric).sums))
                .collect(),
            unfinished: unfinished(&self.census),
            suspect_slice: suspect_slice(&self.census),
            ..Look::default()
        }
    }
}

fn by_arm<'a>(rows: impl Iterator<Item = &'a Row>) -> PerArm<Vec<Session>> {
    let mut sessions = PerArm::<Vec<Session>>::default();
    for Row { place, tries, .. } in rows {
        sessions.arm_mut(place.is_treated).push(Session { user: place.user, tries: *tries });
    }
    sessions
}
