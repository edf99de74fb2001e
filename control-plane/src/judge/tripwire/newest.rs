//! The sessions that reported last, which show harm that starts late.

use super::comparison::{count, is_steep};
use super::{Hits, Session, Sign};
use crate::judge::PerArm;

/// How many sessions of an arm count as its newest.
pub(crate) const NEWEST_SESSIONS: usize = 100;

#[derive(Debug, Default)]
pub(crate) struct Newest {
    /// The treated sessions that reported last, with the control sessions of the same period.
    pub(crate) sessions: PerArm<Vec<Session>>,
    /// The control sessions that reported last, whenever that was.
    pub(crate) last_control: Vec<Session>,
}

impl Newest {
    /// A sign in both arms. `stand_in` serves where the period has no control session.
    ///
    /// `None` if control's own newest sessions show an outage, which the period misses when reports arrive
    /// one arm at a time.
    pub(super) fn compared(&self, sign: Sign, stand_in: Option<Hits>) -> Option<PerArm<Hits>> {
        let PerArm { treatment, control } = &self.sessions;
        let control = stand_in.filter(|_| control.is_empty()).unwrap_or_else(|| count(control, sign));
        let treatment = count(treatment, sign);
        let is_outage = !is_steep(PerArm { treatment, control: count(&self.last_control, sign) });
        (!is_outage).then_some(PerArm { treatment, control })
    }
}
