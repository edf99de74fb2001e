//! What the tripwire knows of one session, and the signs that it reads from that.

use serde::{Deserialize, Serialize};
use transom_events::{Counter, Counters, EventKind, Trigger};

/// A session is hit when one try in this many went wrong, or more.
const HIT_ONE_IN: u64 = 4;

/// One way in which a session can be hit.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Sign {
    FailedTurns,
    CancelledTurns,
    FailedCompactions,
    /// Failed turns since the first compaction.
    FailedAfterCompaction,
    /// No turn has ended since the last compaction, and the session has long been silent.
    Silent,
    /// No turn has ended since the last compaction, however recently the session reported. This never trips
    /// the wire, but it can hold a stage.
    Unfinished,
}

impl Sign {
    pub(crate) const ALL: [Self; 6] = [
        Self::FailedTurns,
        Self::CancelledTurns,
        Self::FailedCompactions,
        Self::FailedAfterCompaction,
        Self::Silent,
        Self::Unfinished,
    ];

    /// As JSON spells it.
    pub(crate) fn as_str(self) -> &'static str {
        match self {
            Self::FailedTurns => "failed_turns",
            Self::CancelledTurns => "cancelled_turns",
            Self::FailedCompactions => "failed_compactions",
            Self::FailedAfterCompaction => "failed_after_compaction",
            Self::Silent => "silent",
            Self::Unfinished => "unfinished",
        }
    }

    /// The name of the metric that is nearest to it.
    pub(crate) fn metric(self) -> &'static str {
        match self {
            Self::CancelledTurns => "cancelled_turns",
            Self::FailedCompactions => "failed_compactions",
            _ => "failed_turns",
        }
    }
}

/// What a session has tried and how that went, over its whole life or a part of it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Tries {
    pub(crate) turns: u64,
    pub(crate) failed_turns: u64,
    pub(crate) cancelled_turns: u64,
    pub(crate) compactions: u64,
    pub(crate) failed_compactions: u64,
    /// Present once it has compacted, other than by hand.
    pub(crate) compacted: Option<Compacted>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Compacted {
    /// The turns that had ended before the first compaction, and those of them that had failed.
    pub(crate) turns_before: u64,
    pub(crate) failed_before: u64,
    pub(crate) since_last: Since,
}

/// What has followed a session's last compaction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Since {
    TurnEnded,
    Waiting,
    Silent,
}

impl Since {
    pub(crate) const ALL: [Self; 3] = [Self::TurnEnded, Self::Waiting, Self::Silent];

    /// As the store spells it.
    pub(crate) fn as_str(self) -> &'static str {
        match self {
            Self::TurnEnded => "turn_ended",
            Self::Waiting => "waiting",
            Self::Silent => "silent",
        }
    }
}

impl Tries {
    /// The tries in `counters`, which say nothing of the order of events.
    pub(crate) fn counted_in(counters: &Counters) -> Self {
        Self {
            turns: counters[Counter::Turns],
            failed_turns: counters[Counter::FailedTurns],
            cancelled_turns: counters[Counter::CancelledTurns],
            compactions: counters[Counter::Compactions],
            failed_compactions: counters[Counter::FailedCompactions],
            compacted: None,
        }
    }

    /// Sums events of one session, in the order in which they happened.
    pub(crate) fn sum<'a>(events: impl IntoIterator<Item = &'a EventKind>) -> (Counters, Self) {
        let (mut counters, mut compacted) = (Counters::default(), None::<Compacted>);
        for event in events {
            let compactions = counters[Counter::Compactions];
            counters.record(event);
            let has_run = counters[Counter::Compactions] > compactions;
            match (event, &mut compacted) {
                (EventKind::Turn(_), Some(compacted)) => compacted.since_last = Since::TurnEnded,
                (EventKind::Compaction(compaction), _)
                    if has_run && compaction.trigger != Trigger::Manual =>
                {
                    let first = compacted.get_or_insert(Compacted {
                        turns_before: counters[Counter::Turns],
                        failed_before: counters[Counter::FailedTurns],
                        since_last: Since::Waiting,
                    });
                    first.since_last = Since::Waiting;
                }
                _ => {}
            }
        }
        let tries = Self { compacted, ..Self::counted_in(&counters) };
        (counters, tries)
    }

    /// Adds what the session reported next.
    pub(crate) fn then(self, later: Self) -> Self {
        let compacted = match (self.compacted, later.compacted) {
            (None, None) => None,
            (None, Some(first)) => Some(Compacted {
                turns_before: self.turns.saturating_add(first.turns_before),
                failed_before: self.failed_turns.saturating_add(first.failed_before),
                ..first
            }),
            (Some(first), Some(last)) => Some(Compacted { since_last: last.since_last, ..first }),
            (Some(first), None) if later.turns > 0 || first.since_last == Since::TurnEnded => {
                Some(Compacted { since_last: Since::TurnEnded, ..first })
            }
            (Some(first), None) => Some(Compacted { since_last: Since::Waiting, ..first }),
        };
        Self { compacted, ..self.combine(later, u64::saturating_add) }
    }

    /// The counts as they were before `later` was added to them.
    pub(crate) fn before(self, later: Self) -> Self {
        self.combine(later, u64::saturating_sub)
    }

    /// Marks the session as long silent.
    pub(crate) fn fallen_silent(mut self) -> Self {
        if let Some(Compacted { since_last: since_last @ Since::Waiting, .. }) = &mut self.compacted {
            *since_last = Since::Silent;
        }
        self
    }

    pub(crate) fn has_gone_wrong(&self) -> bool {
        self.failed_turns > 0 || self.cancelled_turns > 0 || self.failed_compactions > 0
    }

    /// `None` if the session has had no chance to show the sign.
    pub(crate) fn is_hit(&self, sign: Sign) -> Option<bool> {
        let (wrong, tries) = self.wrong_of(sign)?;
        (tries > 0).then_some(wrong.saturating_mul(HIT_ONE_IN) >= tries)
    }

    /// How many tries went wrong with this sign, and how many could have.
    pub(super) fn wrong_of(&self, sign: Sign) -> Option<(u64, u64)> {
        Some(match sign {
            Sign::FailedTurns => (self.failed_turns, self.turns),
            Sign::CancelledTurns => (self.cancelled_turns, self.turns),
            Sign::FailedCompactions => (self.failed_compactions, self.compactions),
            Sign::FailedAfterCompaction => {
                let Compacted { turns_before, failed_before, .. } = self.compacted?;
                (self.failed_turns.saturating_sub(failed_before), self.turns.saturating_sub(turns_before))
            }
            Sign::Silent => ((self.compacted?.since_last == Since::Silent).into(), 1),
            Sign::Unfinished => ((self.compacted?.since_last != Since::TurnEnded).into(), 1),
        })
    }

    fn combine(self, other: Self, operation: fn(u64, u64) -> u64) -> Self {
        Self {
            turns: operation(self.turns, other.turns),
            failed_turns: operation(self.failed_turns, other.failed_turns),
            cancelled_turns: operation(self.cancelled_turns, other.cancelled_turns),
            compactions: operation(self.compactions, other.compactions),
            failed_compactions: operation(self.failed_compactions, other.failed_compactions),
            compacted: self.compacted,
        }
    }
}

/// A session as the tripwire reads it.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Session {
    /// Any number that its user alone has.
    pub(crate) user: u64,
    pub(crate) tries: Tries,
}
