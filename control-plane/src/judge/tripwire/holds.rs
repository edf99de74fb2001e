//! Evidence in the census that is too weak to trip the wire, but strong enough to hold a promotion.

use super::comparison::Threshold;
use super::{Census, Hits, Sign, Slice, Trip, compared};
use crate::judge::PerArm;

/// A suspect's share of hit sessions is at least this much above that of its own control.
const SUSPECT_GAP: f64 = 0.5;

/// The treated sessions that have ended no turn since a compaction, if their staying silent would trip it.
/// Where control never compacts, silence may only mean long turns, so it goes on holding and never trips.
pub(crate) fn unfinished(census: &Census) -> Option<Hits> {
    let all = census.all();
    let passes = |sign| Threshold { tests: census.slice_count() }.passed_by(compared(&all, sign)).is_some();
    (passes(Sign::Unfinished) && !passes(Sign::Silent)).then_some(all.treatment[Sign::Unfinished])
}

/// A model or a version that would trip the wire if held against the whole stage's control. It has too few
/// users or control sessions of its own to show whether the change is the cause.
pub(crate) fn suspect_slice(census: &Census) -> Option<Trip> {
    let (all, threshold) = (census.all(), Threshold { tests: census.slice_count() });
    let corners = census.slices().filter(|(slice, counts)| {
        matches!(slice, Slice::Model(_) | Slice::Version(_))
            && counts.treatment.sessions() < all.treatment.sessions()
    });
    for (slice, counts) in corners {
        for &sign in slice.signs() {
            let hits = compared(counts, sign);
            let against_all = PerArm { control: compared(&all, sign).control, ..hits };
            let gap = hits.treatment.share() - hits.control.share();
            if gap >= SUSPECT_GAP && threshold.passed_by(against_all).is_some() {
                return Some(Trip::InSlice { slice: slice.clone(), sign, hits, culprit: None });
            }
        }
    }
    None
}
