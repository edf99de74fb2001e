//! How a session's turns ended, and under which flags they ran.

use std::collections::BTreeMap;

use transom_events::Assignment;
use transom_flags::Value;

use crate::window::log::{Attribution, NO_ITEM, Record, WindowLog};
use crate::window::report::TurnEnd;
use crate::window::settings::Settings;

/// What happened in a session besides its items, oldest first.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Timeline {
    /// The flags that each window opened with, and each change within a window.
    pub flags: Vec<FlagsInForce>,
    /// Every turn.
    pub turns: Vec<PastTurn>,
}

/// The arms and flags of a window, from some point in it.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct FlagsInForce {
    /// The window's number.
    pub window: u32,
    /// The item after which they replaced the window's earlier ones. `None` for those that it opened with.
    pub after_item: Option<u64>,
    /// The session's place in each rollout.
    pub arms: Vec<Assignment>,
    /// The value of each built-in flag, after any override.
    pub values: BTreeMap<&'static str, Value>,
}

/// One turn of a stored session.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct PastTurn {
    /// The item that began it, if that is known.
    pub request: Option<u64>,
    /// The newest item when it ended, or so far.
    pub last_item: u64,
    /// `None` while it is open.
    pub end: Option<TurnEnd>,
    /// Why it failed. Release 0.1 stored no reason.
    pub error: Option<String>,
}

impl Timeline {
    /// Takes the session's next window.
    pub(super) fn add(&mut self, log: &WindowLog) {
        let window = log.opening.number;
        let flags = |after_item, attribution: &Attribution, settings: &Settings| FlagsInForce {
            window,
            after_item,
            arms: attribution.assignments.clone(),
            values: settings.values(),
        };
        self.flags.push(flags(None, &log.opening.attribution, &log.setup.settings));

        let before = self.turns.last().map_or(0, |turn| turn.last_item);
        let mut newest = log.opening.items().fold(before, u64::max);
        for record in &log.records {
            newest = record.items().into_iter().fold(newest, u64::max);
            match record {
                Record::Reassigned { attribution, settings } => {
                    self.change_flags(flags(Some(newest), attribution, settings));
                }
                Record::TurnBegan { request, .. } | Record::TurnJoined { request, .. } => {
                    let request = Some(*request).filter(|&id| id != NO_ITEM);
                    self.turns.push(PastTurn { request, last_item: newest, end: None, error: None });
                }
                record => self.follow_turn(record, newest),
            }
        }
    }

    fn change_flags(&mut self, new: FlagsInForce) {
        if self.flags.last().is_none_or(|old| old.arms != new.arms || old.values != new.values) {
            self.flags.push(new);
        }
    }

    fn follow_turn(&mut self, record: &Record, newest: u64) {
        let Some(turn) = self.turns.last_mut().filter(|turn| turn.end.is_none()) else { return };
        turn.last_item = newest;
        match record {
            Record::Erred { error } => turn.error = Some(error.clone()),
            // A retry has got past the error.
            Record::Replied { .. } => turn.error = None,
            Record::TurnEnded { failed: true, .. } => turn.end = Some(TurnEnd::Failed),
            Record::TurnEnded { cancelled: true, .. } => turn.end = Some(TurnEnd::Cancelled),
            Record::TurnEnded { .. } => turn.end = Some(TurnEnd::Finished),
            _ => {}
        }
    }
}
