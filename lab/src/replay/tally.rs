//! Running totals over replayed sessions.

use std::ops::AddAssign;

use transom_events::{CompactionOutcome, Counters, EventKind, Strategy};
use transom_sdk::{Compaction, Loss};

use super::report::IdentifierFigures;

#[derive(Debug, Default)]
pub(super) struct Tally {
    pub(super) sessions: u64,
    /// Recorded replies that were played.
    pub(super) replies: u64,
    pub(super) summary_calls: u64,
    pub(super) fallbacks: u64,
    pub(super) notes_written: u64,
    pub(super) searches: u64,
    pub(super) peak_tokens: u64,
    /// The smallest and the largest prompt that a compaction left.
    pub(super) after: Option<(u64, u64)>,
    /// The size of the prompt at each recorded reply.
    pub(super) sizes: Vec<u64>,
    pub(super) identifiers: IdentifierTally,
    pub(super) counters: Counters,
}

impl Tally {
    pub(super) fn count_compaction(&mut self, compaction: &Compaction) {
        let mut event = transom_events::Compaction::default();
        event.outcome = compaction.outcome.unwrap_or(event.outcome);
        self.fallbacks += u64::from(event.outcome == CompactionOutcome::Fallback);
        if let Some(tokens) = compaction.tokens_after {
            self.widen_after((tokens, tokens));
        }
        self.counters.record(&EventKind::Compaction(event));
    }

    fn widen_after(&mut self, (least, most): (u64, u64)) {
        let known = self.after.unwrap_or((least, most));
        self.after = Some((known.0.min(least), known.1.max(most)));
    }
}

impl AddAssign<&Self> for Tally {
    fn add_assign(&mut self, other: &Self) {
        self.sessions += other.sessions;
        self.replies += other.replies;
        self.summary_calls += other.summary_calls;
        self.fallbacks += other.fallbacks;
        self.notes_written += other.notes_written;
        self.searches += other.searches;
        self.peak_tokens = self.peak_tokens.max(other.peak_tokens);
        other.after.into_iter().for_each(|after| self.widen_after(after));
        self.sizes.extend(&other.sizes);
        self.identifiers += &other.identifiers;
        self.counters += &other.counters;
    }
}

/// What compactions did to the identifiers that the model used later. Each counts once for each compaction
/// that came before its use.
#[derive(Debug, Default)]
pub(super) struct IdentifierTally {
    needed: u64,
    kept: u64,
    tried: u64,
    found: u64,
    /// Some window held filler or a block, either of which may stand for more than `kept` has.
    is_uncertain: bool,
    can_search: bool,
}

impl IdentifierTally {
    /// `has_filler` says that the session's summaries were stand-ins.
    pub(super) fn new(losses: &[Loss], has_filler: bool, can_search: bool) -> Self {
        let mut identifiers = Self { can_search, ..Self::default() };
        for loss in losses {
            identifiers.is_uncertain |=
                loss.has_block || (has_filler && loss.strategy != Strategy::FreshWindow);
            for fate in loss.identifiers.iter().filter(|fate| fate.used_again.is_some()) {
                identifiers.needed += 1;
                identifiers.kept += u64::from(fate.kept == Some(true));
                identifiers.tried += u64::from(fate.found_by_search.is_some());
                identifiers.found += u64::from(fate.found_by_search == Some(true));
            }
        }
        identifiers
    }

    pub(super) fn figures(&self) -> IdentifierFigures {
        IdentifierFigures {
            needed_later: self.needed,
            still_in_window: (!self.is_uncertain).then_some(self.kept),
            still_in_window_at_least: self.kept,
            searched_for: self.tried,
            found_by_search: self.can_search.then_some(self.found),
        }
    }
}

impl AddAssign<&Self> for IdentifierTally {
    fn add_assign(&mut self, other: &Self) {
        self.needed += other.needed;
        self.kept += other.kept;
        self.tried += other.tried;
        self.found += other.found;
        self.is_uncertain |= other.is_uncertain;
        self.can_search |= other.can_search;
    }
}
