//! Invented traffic: uneven users, long-tailed sessions whose turns take time, and outages that hit both arms.
//! The numbers are those of "The model" in `docs/appendix/decision-rates.md`.

use std::collections::VecDeque;

use transom_flags::Unit;

use super::Scenario;
use super::random::Random;
use super::session::{Conditions, Kind, Session, User};
use super::tally::Tally;

const OUTAGES_PER_HOUR: f64 = 1.0 / 240.0;

pub(super) struct Fleet {
    scenario: Scenario,
    users: Vec<User>,
    /// The sessions a minute of each user and all before them.
    rates: Vec<f64>,
    /// The sessions that next report in this minute, in the next, and so on.
    agenda: VecDeque<Vec<Session>>,
    is_outage: bool,
    random: Random,
}

impl Fleet {
    pub(super) fn new(scenario: Scenario, seed: u64) -> Self {
        let mut random = Random::new(seed);
        let (mut users, mut rates, mut total) = (Vec::new(), Vec::new(), 0.0);
        for _ in 0..scenario.users {
            let heavy_factor = if random.chance(0.005) { 30.0 } else { 1.0 };
            total += 2.0 * random.lognormal(1.0) * heavy_factor / (24.0 * 60.0);
            users.push(User::new(users.len(), Kind::Person, &mut random));
            rates.push(total);
        }
        let everyones = total;
        for (kind, share) in
            [(Kind::Ci, 3.0), (Kind::Failing, 0.02)].into_iter().filter(|_| scenario.is_untidy)
        {
            total += share * everyones;
            users.push(User::new(users.len(), kind, &mut random));
            rates.push(total);
        }
        Self { scenario, users, rates, agenda: VecDeque::new(), is_outage: false, random }
    }

    /// New windows open in the last of `stages`.
    pub(super) fn work_for_a_minute(&mut self, minute: u64, stages: &mut [Tally]) {
        if minute.is_multiple_of(60) {
            self.is_outage = self.random.chance(OUTAGES_PER_HOUR);
        }
        let mut due = self.agenda.pop_front().unwrap_or_default();
        let all = self.rates[self.rates.len() - 1];
        for _ in 0..self.random.poisson(all) {
            let drawn = self.random.uniform() * all;
            let user = self.users[self.rates.partition_point(|&rate| rate < drawn)];
            let bucket = if self.scenario.unit == Unit::User { user.bucket } else { self.random.uniform() };
            due.push(Session::new(user, bucket, &self.scenario, &mut self.random));
        }
        let conditions = Conditions { change: self.scenario.change, minute, is_outage: self.is_outage };
        for mut session in due {
            if let Some(minutes) = session.step(conditions, stages, &mut self.random) {
                if self.agenda.len() <= minutes {
                    self.agenda.resize_with(minutes + 1, Vec::new);
                }
                self.agenda[minutes].push(session);
            }
        }
    }
}
