//! One invented session, turn by turn.

use transom_events::{Compaction, CompactionOutcome, EventKind, Retrieval, Trigger, Turn};

use super::random::Random;
use super::tally::{Place, Tally};
use super::{Addition, Change, Scenario};

/// The share of all turns that follow a compaction, given the lengths that sessions are drawn with.
const LATE_SHARE: f64 = 0.257;
const CALLS_PER_TURN: u32 = 4;
const MOST_TURNS: u32 = 500;
const CI_TURNS: u32 = 8;
const RUNAWAY_COST: f64 = 200.0;
pub(super) const MODEL_SHARES: [f64; 7] = [0.55, 0.25, 0.10, 0.04, 0.03, 0.02, 0.01];
const FRAGILE_MODEL: usize = 5;
const RATED_SHARE: f64 = 0.1;
/// The shares of scores from 1 to 5, whose mean is `MEAN_SCORE`.
const SCORE_SHARES: [f64; 5] = [0.08, 0.04, 0.10, 0.26, 0.52];
const MEAN_SCORE: f64 = 4.1;
pub(super) const VERSIONS: usize = 4;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Kind {
    Person,
    /// Its turns are all sound, whatever the change or the hour, and each session reports at once.
    Ci,
    /// Fails every turn.
    Failing,
}

#[derive(Clone, Copy)]
pub(super) struct User {
    id: u64,
    kind: Kind,
    failure_factor: f64,
    cost_factor: f64,
    /// From 0 to 1. It decides the arm when the unit is the user.
    pub(super) bucket: f64,
}

impl User {
    pub(super) fn new(id: usize, kind: Kind, random: &mut Random) -> Self {
        let (failure_factor, cost_factor) = (random.lognormal(0.7), random.lognormal(0.4));
        Self { id: id as u64, kind, failure_factor, cost_factor, bucket: random.uniform() }
    }
}

#[derive(Clone, Copy)]
pub(super) struct Conditions {
    pub(super) change: Change,
    pub(super) minute: u64,
    pub(super) is_outage: bool,
}

pub(super) struct Session {
    user: User,
    bucket: f64,
    model: usize,
    version: usize,
    turns: u32,
    turns_per_window: u32,
    /// For each turn.
    failure_rate: f64,
    cancel_rate: f64,
    repeat_rate: f64,
    miss_rate: f64,
    cost: f64,
    runs_away_if_treated: bool,
    is_rated: bool,
    turns_begun: u32,
    /// The position of the stage that its window opened in, and its row there.
    window: Option<(usize, usize)>,
}

impl Session {
    pub(super) fn new(user: User, bucket: f64, scenario: &Scenario, random: &mut Random) -> Self {
        let runs_away = random.chance(1.0 / 2_000.0) && scenario.is_untidy;
        Self {
            user,
            bucket,
            model: random.pick(&MODEL_SHARES),
            version: (random.uniform() * VERSIONS as f64) as usize,
            turns: (1 + (6.0 * random.normal().exp()) as u32).min(MOST_TURNS),
            turns_per_window: if scenario.change == Change::Dies { 40 } else { 15 },
            failure_rate: 0.03 * user.failure_factor * random.lognormal(0.7),
            cancel_rate: 0.05 * random.lognormal(0.7),
            repeat_rate: 0.05 * random.lognormal(0.7),
            miss_rate: random.beta(2, 8),
            cost: 10_000.0
                * user.cost_factor
                * random.lognormal(0.5)
                * if runs_away { RUNAWAY_COST } else { 1.0 },
            runs_away_if_treated: random.chance(0.01),
            is_rated: matches!(scenario.addition, Addition::Score(_)) && random.chance(RATED_SHARE),
            turns_begun: 0,
            window: None,
        }
    }

    /// Ends the turn that is under way and begins the next. Returns how many whole minutes that will take.
    pub(super) fn step(
        &mut self,
        now: Conditions,
        stages: &mut [Tally],
        random: &mut Random,
    ) -> Option<usize> {
        let (stage, row) = self.window.unwrap_or_else(|| self.open_window(now, stages));
        let tally = &mut stages[stage];
        let change = if tally.is_treated(row) { now.change } else { Change::Harmless };
        if self.user.kind == Kind::Ci {
            let cost = if matches!(change, Change::Cheaper(_)) { self.cost_under(change) } else { self.cost };
            let turn = EventKind::Turn(self.sound_turn(cost));
            tally.note_saving(f64::from(CI_TURNS) * (self.cost - cost));
            tally.record(row, std::iter::repeat_n(&turn, CI_TURNS as usize), now.minute);
            return None;
        }
        if self.turns_begun > 0 {
            tally.note_saving(self.cost - self.cost_under(change));
            tally.record(row, [&self.turn(change, now, random)], now.minute);
            if self.turns_begun == self.turns || (change == Change::Dies && self.is_late()) {
                self.rate(change, tally, row, random);
                return None;
            }
        }
        // As in the SDK, a turn belongs to the window that it began in, and later ones to the new window.
        if self.has_compacted_in_this_turn() && stage != stages.len() - 1 {
            self.open_window(now, stages);
        }
        self.turns_begun += 1;
        if self.has_compacted_in_this_turn() {
            let (stage, row) = self.window?;
            let is_treated = stages[stage].is_treated(row);
            stages[stage].record(row, &self.compaction(is_treated, random), now.minute);
            if is_treated && now.change == Change::Crashes {
                return None;
            }
        }
        Some((2.0 * random.lognormal(1.0)) as usize)
    }

    fn open_window(&mut self, now: Conditions, stages: &mut [Tally]) -> (usize, usize) {
        let stage = stages.len() - 1;
        let is_treated = self.bucket < stages[stage].percent / 100.0;
        let place = Place { is_treated, user: self.user.id, model: self.model, version: self.version };
        *self.window.insert((stage, stages[stage].open(place, now.minute)))
    }

    fn is_late(&self) -> bool {
        self.turns_begun > self.turns_per_window
    }

    fn has_compacted_in_this_turn(&self) -> bool {
        self.is_late() && self.turns_begun % self.turns_per_window == 1
    }

    fn cost_under(&self, change: Change) -> f64 {
        let factor = match change {
            Change::Dearer => 1.3,
            Change::Runaways if self.runs_away_if_treated => RUNAWAY_COST,
            Change::Cheaper(saving) => 1.0 - saving,
            Change::CheaperLate(saving) if self.is_late() => 1.0 - saving / LATE_SHARE,
            _ => 1.0,
        };
        factor * self.cost
    }

    /// Half of the users give the better of two scores and half the worse, so that users differ.
    fn rate(&self, change: Change, tally: &mut Tally, row: usize, random: &mut Random) {
        if !self.is_rated {
            return;
        }
        let [one, other] = [(); 2].map(|()| 1 + random.pick(&SCORE_SHARES));
        let usual = if self.user.id.is_multiple_of(2) { one.max(other) } else { one.min(other) };
        let is_spoiled =
            matches!(change, Change::LowerScores(drop) if random.chance(drop / (MEAN_SCORE - 1.0)));
        tally.score(row, if is_spoiled { 1.0 } else { usual as f64 });
    }

    fn sound_turn(&self, cost: f64) -> Turn {
        let mut turn = Turn::default();
        (turn.tool_calls, turn.input_tokens) = (CALLS_PER_TURN, cost as u32);
        turn
    }

    fn turn(&self, change: Change, now: Conditions, random: &mut Random) -> EventKind {
        let usual = if now.is_outage { 0.5 } else { self.failure_rate };
        let failure_rate = match change {
            _ if self.user.kind == Kind::Failing => 1.0,
            Change::MoreFailures(harm) if self.is_late() => usual + harm / LATE_SHARE,
            Change::Broken | Change::Dies if self.is_late() => 1.0,
            Change::OneModel if self.model == FRAGILE_MODEL => 1.0,
            Change::StartsLate if now.minute >= 100 * 60 => 1.0,
            _ => usual,
        };
        let mut turn = self.sound_turn(self.cost_under(change));
        turn.failed = random.chance(failure_rate);
        turn.cancelled =
            random.chance(self.cancel_rate + if change == Change::Hangs { 1.0 / 3.0 } else { 0.0 });
        if self.is_late() {
            turn.repeated_calls = random.binomial(CALLS_PER_TURN, self.repeat_rate);
        }
        EventKind::Turn(turn)
    }

    /// With the retrievals that follow it, in treatment.
    fn compaction(&self, is_treated: bool, random: &mut Random) -> Vec<EventKind> {
        let mut compaction = Compaction::default();
        compaction.trigger = Trigger::Auto;
        compaction.outcome =
            if random.chance(0.02) { CompactionOutcome::Failed } else { CompactionOutcome::Ok };
        let mut events = vec![EventKind::Compaction(compaction)];
        for _ in 0..if is_treated { random.poisson(3.0) } else { 0 } {
            let mut retrieval = Retrieval::default();
            retrieval.miss = random.chance(self.miss_rate);
            events.push(EventKind::Retrieval(retrieval));
        }
        events
    }
}
