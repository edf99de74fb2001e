//! Catches a plainly broken change long before an interval could, whatever the plan guards. An average
//! hides total failure in a corner, so it looks in slices. It counts sessions, whatever the unit.
//!
//! It works in two steps. [`Tripwire::suspects`] needs only the [`Census`], and usually finds nothing.
//! The caller reads the sessions of each suspect, and [`Tripwire::trip`] decides on those.

mod census;
mod comparison;
mod holds;
mod newest;
mod sentence;
mod session;
mod without_control;

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use transom_flags::{Stage, Unit};

pub(crate) use self::census::{Census, Hits, SignCounts, Slice};
#[cfg(test)]
pub(crate) use self::comparison::ALARMING_SHARE;
use self::comparison::{Threshold, Users, count};
pub(crate) use self::holds::{suspect_slice, unfinished};
pub(crate) use self::newest::{NEWEST_SESSIONS, Newest};
pub(crate) use self::session::{Compacted, Session, Sign, Since, Tries};
use super::PerArm;
use super::statistics::{ENOUGH_UNITS, is_absence_significant, split_is_off};

/// A session that has compacted, and ended no turn since, counts as lost after this many checks of silence.
pub(crate) const SILENT_CHECKS: u32 = 30;

/// Stands among metrics for the share of compacted sessions that were never heard from again.
pub(crate) const WENT_SILENT: &str = "went_silent";

/// The sessions of some slices. A large slice is a sample.
pub(crate) type Sliced = BTreeMap<Slice, PerArm<Vec<Session>>>;

/// What tripped the wire. It is stored with a verdict.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(untagged)]
pub(crate) enum Trip {
    InSlice {
        slice: Slice,
        sign: Sign,
        hits: PerArm<Hits>,
        /// A model or a version that most of those which are hit have in common.
        culprit: Option<Slice>,
    },
    WithoutControl {
        metric: String,
        /// The treated users who are badly hit.
        broken: u64,
        treatment: f64,
        control: Option<f64>,
    },
}

impl Trip {
    pub(crate) fn metric(&self) -> &str {
        match self {
            Self::InSlice { sign, .. } => sign.metric(),
            Self::WithoutControl { metric, .. } => metric,
        }
    }

    /// What shows who is hit. A session that has gone silent has no failed turn.
    pub(crate) fn culprit_metric(&self) -> &str {
        match self {
            Self::InSlice { sign: Sign::Silent | Sign::Unfinished, .. } => WENT_SILENT,
            _ => self.metric(),
        }
    }
}

/// The wire of one stage.
pub(crate) struct Tripwire<'a> {
    pub(crate) unit: Unit,
    pub(crate) stage: &'a Stage,
    pub(crate) census: &'a Census,
}

/// A sign that is significantly and much worse in a slice. It is not yet known whether only a few users cause
/// that.
struct Candidate<'a> {
    slice: &'a Slice,
    sign: Sign,
    hits: PerArm<Hits>,
    ln_chance: f64,
}

impl Tripwire<'_> {
    /// The slices whose sessions [`trip`](Self::trip) needs, besides the newest, each with its size.
    pub(crate) fn suspects(&self) -> BTreeMap<Slice, PerArm<u64>> {
        let mut suspects = BTreeMap::new();
        for Candidate { slice, hits, .. } in self.leads() {
            let size: &mut PerArm<u64> = suspects.entry(slice.clone()).or_default();
            size.treatment = size.treatment.max(hits.treatment.sessions);
            size.control = size.control.max(hits.control.sessions);
        }
        if self.lacks_control() {
            suspects.insert(Slice::All, self.census.all().map(|arm| arm.sessions()));
        }
        suspects
    }

    /// Of several slices that trip, the one whose evidence is strongest.
    pub(crate) fn trip(&self, newest: &Newest, read: &Sliced) -> Option<Trip> {
        let mut leads = self.leads();
        let is_control_missed = self.is_control_missed(newest.sessions.treatment.len() as u64);
        let stand_in = |sign| is_control_missed.then(|| count(&newest.last_control, sign));
        leads.extend(self.newest_leads(newest, stand_in));
        let without_control =
            || without_control::trip(read.get(&Slice::All).filter(|_| self.lacks_control())?);
        self.confirm(leads, newest, read).or_else(without_control)
    }

    /// For a stage that serves everyone or has completed: the newest sessions, against the control sessions
    /// of their period, or else against the last control that there was.
    pub(crate) fn alarm(&self, newest: &Newest, last_control: Option<&SignCounts>) -> Option<Trip> {
        let Some(last_control) = last_control else { return without_control::trip(&newest.sessions) };
        self.confirm(self.newest_leads(newest, |sign| Some(last_control[sign])), newest, &Sliced::new())
    }

    /// The stage's control, if that is enough to compare with.
    pub(crate) fn control(census: &Census) -> Option<SignCounts> {
        Some(census.all().control).filter(|control| control.sessions() >= ENOUGH_UNITS)
    }

    /// Whether control is too small to compare with. A holdback's control fills slowly, and until then an
    /// outage would look like harm.
    fn lacks_control(&self) -> bool {
        let sessions = self.census.all().map(|arm| arm.sessions());
        let is_on_schedule = self.stage.percent().is_some_and(|percent| !split_is_off(sessions, percent));
        let is_filling = self.stage.is_holdback() && is_on_schedule;
        Self::control(self.census).is_none() && !is_filling
    }

    /// Whether this many treated sessions with no control session is too unlikely to be chance.
    fn is_control_missed(&self, treated: u64) -> bool {
        self.stage
            .percent()
            .is_some_and(|percent| is_absence_significant(treated as f64 * -(percent / 100.0).ln()))
    }

    fn leads(&self) -> Vec<Candidate<'_>> {
        let mut leads = Vec::new();
        for (slice, counts) in self.census.slices() {
            for &sign in slice.signs() {
                leads.extend(self.lead(slice, sign, compared(counts, sign)));
            }
        }
        leads
    }

    fn newest_leads(
        &self,
        newest: &Newest,
        stand_in: impl Fn(Sign) -> Option<Hits>,
    ) -> Vec<Candidate<'static>> {
        let lead = |&sign: &Sign| self.lead(&Slice::Newest, sign, newest.compared(sign, stand_in(sign))?);
        Slice::Newest.signs().iter().filter_map(lead).collect()
    }

    fn lead<'s>(&self, slice: &'s Slice, sign: Sign, hits: PerArm<Hits>) -> Option<Candidate<'s>> {
        let ln_chance = self.threshold(slice).passed_by(hits)?;
        Some(Candidate { slice, sign, hits, ln_chance })
    }

    fn threshold(&self, slice: &Slice) -> Threshold {
        // The newest sessions differ at each check, so a busy fleet repeats this test and needs a stricter
        // threshold.
        let draws = match slice {
            Slice::Newest => (self.census.all().treatment.sessions() / NEWEST_SESSIONS as u64).max(1),
            _ => 1,
        };
        Threshold { tests: self.census.slice_count() * draws }
    }

    fn confirm(&self, mut leads: Vec<Candidate<'_>>, newest: &Newest, read: &Sliced) -> Option<Trip> {
        leads.sort_by(|one, other| one.ln_chance.total_cmp(&other.ln_chance));
        let is_confirmed = |lead: &Candidate<'_>| match lead.slice {
            Slice::Newest => self.is_widespread(lead, &newest.sessions),
            slice => read.get(slice).is_some_and(|sessions| self.is_widespread(lead, sessions)),
        };
        let Candidate { slice, sign, hits, .. } = leads.into_iter().find(is_confirmed)?;
        let is_broad = !matches!(slice, Slice::Model(_) | Slice::Version(_));
        let culprit = self.census.culprit(sign).filter(|_| is_broad).cloned();
        Some(Trip::InSlice { slice: slice.clone(), sign, hits, culprit })
    }

    fn is_widespread(&self, lead: &Candidate<'_>, sessions: &PerArm<Vec<Session>>) -> bool {
        let treated = Users::of(&sessions.treatment, lead.sign);
        let control = Users::of(&sessions.control, lead.sign);
        if !treated.are_widely_hit(&control) {
            return false;
        }
        // One user's sessions are not independent where an arm follows the user, or when they come in a burst.
        let control = if self.unit == Unit::User || self.stage.cohort().is_some() {
            control.with_busiest_capped()
        } else if *lead.slice == Slice::Newest && treated.are_several() {
            control
        } else {
            return true;
        };
        let control = control.evened_out().unwrap_or(lead.hits.control);
        self.threshold(lead.slice)
            .passed_by(PerArm { treatment: treated.without_the_worst(), control })
            .is_some()
    }
}

/// A sign's hits in both arms. Control may never compact, so another sign can stand in for it there.
fn compared(counts: &PerArm<SignCounts>, sign: Sign) -> PerArm<Hits> {
    let PerArm { treatment, control } = counts;
    let expected =
        treatment[sign].sessions as f64 * control.sessions() as f64 / treatment.sessions().max(1) as f64;
    let never_compacts = control[Sign::FailedCompactions].sessions == 0 && is_absence_significant(expected);
    let control = match sign {
        Sign::FailedAfterCompaction if never_compacts => control[Sign::FailedTurns],
        Sign::FailedCompactions | Sign::Unfinished if never_compacts => {
            Hits { sessions: expected as u64, hit: 0 }
        }
        _ => control[sign],
    };
    PerArm { treatment: treatment[sign], control }
}
