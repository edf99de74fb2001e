//! What is simulated: a fleet, and a change that is rolled out to it.

use transom_flags::Unit;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Scenario {
    pub(crate) users: u64,
    pub(crate) unit: Unit,
    /// Adds a CI user with three times everyone's sessions, a user who fails every turn, and rare runaways.
    pub(crate) is_untidy: bool,
    pub(crate) change: Change,
    pub(crate) checks: Checks,
    pub(crate) addition: Addition,
}

/// What the plan has besides what is shipped.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Addition {
    Nothing,
    /// A goal of saving this share of the dollars.
    Goal(f64),
    /// A guardrail with this margin on `csat`, a score from 1 to 5 that a tenth of sessions get.
    Score(f64),
}

/// What happens to treated sessions.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Change {
    Harmless,
    /// Adds this to the fleet's `failed_turns`, all of it in turns that follow a compaction.
    MoreFailures(f64),
    /// Every turn that follows a compaction fails.
    Broken,
    /// Turns cost 30% more.
    Dearer,
    /// Windows hold 40 turns. A session fails once after its first compaction, and ends.
    Dies,
    /// A session reports its first compaction, and nothing more.
    Crashes,
    /// A third more of turns are cancelled.
    Hangs,
    /// The model with 2% of sessions fails every turn.
    OneModel,
    /// From hour 100, every turn fails.
    StartsLate,
    /// 1% of sessions cost 200 times the usual.
    Runaways,
    /// Every turn costs this share less.
    Cheaper(f64),
    /// The same saving on an ordinary fleet's turns, all of it in those that follow a compaction.
    CheaperLate(f64),
    /// Takes this off the mean score, by giving a few sessions a 1.
    LowerScores(f64),
}

/// When the rollout is checked.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Checks {
    /// Every minute, as the control plane does by default.
    EveryMinute,
    /// The same in far less time: a stage is not summed while its intervals are too far from any decision.
    EveryMinuteSkipping,
    /// Ten times on a stage's first day, and then twice a day.
    Thinning,
}

impl Checks {
    pub(super) fn is_due(self, age_minutes: u64) -> bool {
        let hours = age_minutes / 60;
        let is_thinned = matches!(hours, 1..=4 | 6 | 8 | 16 | 20) || hours.is_multiple_of(12);
        self != Self::Thinning || (age_minutes.is_multiple_of(60) && is_thinned)
    }
}
