//! Whether one sign, in one slice, is plainly worse among treated sessions.

use foldhash::HashMap;

use super::{Hits, Session, Sign};
use crate::judge::PerArm;
use crate::judge::statistics::ln_fisher;

/// Treatment's share of hit sessions must exceed a multiple of control's by this much. The multiple keeps an
/// outage, which hits both arms, from tripping the wire.
pub(crate) const ALARMING_SHARE: f64 = 0.15;
pub(super) const CONTROL_MULTIPLE: f64 = 2.0;
/// No one or two users can trip the wire, however much they report.
pub(super) const FEWEST_USERS: usize = 3;
/// Strict, because the wire is tried at every check. All tests share it.
const ERROR_RATE: f64 = 0.0005;
/// A session that is under way goes in and out of being hit, so a check every minute gives chance many tries
/// at a lopsided share. Chance hardly ever hits every one of several sessions.
const PARTIAL_ERROR_RATE: f64 = ERROR_RATE / 10.0;
const FEWEST_FOR_TOTAL_FAILURE: u64 = 5;

/// The significance threshold, corrected for the number of tests.
#[derive(Clone, Copy)]
pub(super) struct Threshold {
    pub(super) tests: u64,
}

impl Threshold {
    /// The logarithm of the chance of so lopsided a split, if treatment is both steeply and surely worse.
    pub(super) fn passed_by(self, hits: PerArm<Hits>) -> Option<f64> {
        if !is_steep(hits) {
            return None;
        }
        let ln_chance = ln_fisher([hits.treatment, hits.control].map(|arm| (arm.hit, arm.sessions)));
        let is_total = hits.treatment.hit >= hits.treatment.sessions.max(FEWEST_FOR_TOTAL_FAILURE);
        let error_rate = if is_total { ERROR_RATE } else { PARTIAL_ERROR_RATE };
        (ln_chance < (error_rate / self.tests as f64).ln()).then_some(ln_chance)
    }
}

/// Whether treatment is much worse than control. If control is badly hit too, it is enough that treatment has
/// half its share of healthy sessions.
pub(super) fn is_steep(PerArm { treatment, control }: PerArm<Hits>) -> bool {
    treatment.share()
        >= (ALARMING_SHARE + CONTROL_MULTIPLE * control.share()).min(0.5 + 0.5 * control.share())
}

/// One arm of a slice, user by user.
pub(super) struct Users(HashMap<u64, Hits>);

impl Users {
    pub(super) fn of(sessions: &[Session], sign: Sign) -> Self {
        let mut users = HashMap::<u64, Hits>::default();
        for session in sessions.iter().filter(|session| session.tries.is_hit(sign).is_some()) {
            *users.entry(session.user).or_default() += Hits::of(&session.tries, sign);
        }
        Self(users)
    }

    /// Whether the sessions that are hit belong to enough users, or to all in either arm if there are fewer.
    pub(super) fn are_widely_hit(&self, control: &Self) -> bool {
        let only_in_control = control.0.keys().filter(|user| !self.0.contains_key(user));
        let everyone = self.0.len() + only_in_control.take(FEWEST_USERS).count();
        self.0.values().filter(|own| own.hit > 0).count() >= everyone.min(FEWEST_USERS)
    }

    pub(super) fn are_several(&self) -> bool {
        self.0.len() >= FEWEST_USERS
    }

    pub(super) fn without_the_worst(&self) -> Hits {
        let worst = self.0.values().max_by_key(|own| (own.hit, own.sessions));
        self.total().less(worst.copied().unwrap_or_default())
    }

    /// The hits with every user weighted equally, if that gives more. A few users with many healthy sessions
    /// can make control look better than the fleet is. `None` if there are no users.
    pub(super) fn evened_out(&self) -> Option<Hits> {
        let Hits { sessions, hit } = self.total();
        let mean_share = self.0.values().map(|own| own.share()).sum::<f64>() / self.0.len() as f64;
        (sessions > 0).then(|| Hits { sessions, hit: hit.max((mean_share * sessions as f64).round() as u64) })
    }

    /// Cuts the two busiest users down to the sessions of the third. Where arms follow the user, their many
    /// sessions would make an arm seem far better known than it is.
    pub(super) fn with_busiest_capped(&self) -> Self {
        let mut sizes = Vec::from_iter(self.0.values().map(|own| own.sessions));
        sizes.sort_unstable();
        let cap = sizes.into_iter().rev().take(FEWEST_USERS).next_back().unwrap_or_default();
        let capped = |own: &Hits| {
            let sessions = own.sessions.min(cap);
            Hits { sessions, hit: (own.share() * sessions as f64).round() as u64 }
        };
        Self(self.0.iter().map(|(&user, own)| (user, capped(own))).collect())
    }

    fn total(&self) -> Hits {
        let mut total = Hits::default();
        self.0.values().for_each(|&own| total += own);
        total
    }
}

pub(super) fn count(sessions: &[Session], sign: Sign) -> Hits {
    let mut hits = Hits::default();
    sessions.iter().for_each(|session| hits += Hits::of(&session.tries, sign));
    hits
}
