//! The rule for a stage with too few control sessions to compare with: many users are failing badly.

use foldhash::HashMap;

use super::comparison::{ALARMING_SHARE, CONTROL_MULTIPLE, FEWEST_USERS};
use super::{Session, Sign, Trip};
use crate::judge::PerArm;
use crate::judge::measure::{Member, Point, cap_denominators, sum};

/// A user is badly hit by this many failures, when they are at least this share of their tries.
const BROKEN_FAILURES: f64 = 3.0;
const BROKEN_SHARE: f64 = 0.25;
/// A few users in a large fleet cannot trip the wire: one treated user in this many must be badly hit.
const BROKEN_ONE_IN: u64 = 20;

pub(super) fn trip(sessions: &PerArm<Vec<Session>>) -> Option<Trip> {
    [Sign::FailedTurns, Sign::FailedCompactions].into_iter().find_map(|sign| {
        let mut points = users(&sessions.treatment, sign, true);
        let is_broken = |user: &&Point| user.y >= BROKEN_FAILURES && user.y >= BROKEN_SHARE * user.x;
        let broken = points.iter().filter(is_broken).count() as u64;
        points.extend(users(&sessions.control, sign, false));
        cap_denominators(&mut points);

        let sums = sum(&points);
        let (treatment, control) = (sums.treatment.rate()?, sums.control.rate());
        let is_widespread = broken >= sums.treatment.n.div_ceil(BROKEN_ONE_IN).max(FEWEST_USERS as u64);
        let is_severe = treatment >= ALARMING_SHARE + CONTROL_MULTIPLE * control.unwrap_or(0.0);
        let trip = Trip::WithoutControl { metric: sign.metric().to_owned(), broken, treatment, control };
        (is_widespread && is_severe).then_some(trip)
    })
}

/// Each user's failures and tries.
fn users(sessions: &[Session], sign: Sign, is_treated: bool) -> Vec<Point> {
    let mut users = HashMap::<u64, Point>::default();
    let nothing = Point { member: Member { is_treated, ..Member::default() }, y: 0.0, x: 0.0 };
    for session in sessions {
        if let Some((wrong, tries @ 1..)) = session.tries.wrong_of(sign) {
            let user = users.entry(session.user).or_insert(nothing);
            user.y += wrong as f64;
            user.x += tries as f64;
        }
    }
    users.into_values().collect()
}
