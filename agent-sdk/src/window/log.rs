//! What a session writes down. These types are a stored format.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use transom_events::{Assignment, Strategy, Trigger};

use super::calibration::TokenCalibration;
use super::overflow::Refused;
use super::report::TurnEnd;
use super::settings::Settings;
use super::setup::Setup;
use super::slot::Entry;
use crate::request::Usage;
use transom_events::Turn as TurnReport;

/// Stands for the request of a mirrored turn until that is known.
pub(crate) const NO_ITEM: u64 = 0;

/// All that one window has written down.
#[derive(Debug)]
pub(crate) struct WindowLog {
    pub session: Arc<str>,
    /// The id of the session's last item, which may be in a later window.
    pub last_item: u64,
    /// The position of the opening. Each record takes the next.
    pub opened_at: u64,
    pub opening: Opening,
    pub setup: Arc<Setup>,
    pub records: Vec<Record>,
}

impl WindowLog {
    /// The position of the window's last record.
    pub(crate) fn position(&self) -> u64 {
        self.opened_at + self.records.len() as u64
    }

    /// The items that it refers to, with repeats.
    pub(crate) fn items(&self) -> impl Iterator<Item = u64> {
        self.opening.items().chain(self.records.iter().flat_map(Record::items))
    }
}

/// The start of a window. It holds all that outlives the one before, so loading begins here.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Opening {
    pub number: u32,
    pub cause: Cause,
    pub attribution: Attribution,
    pub entries: Vec<Entry>,
    #[serde(rename = "lasting")]
    pub carried: CarriedState,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub continued: Option<Continued>,
}

/// What a window that no compaction opened takes over from the one before, since it holds the same items.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Continued {
    /// The number and cause of the last window that a compaction opened, or else of the first.
    pub since: u32,
    pub cause: Cause,
    /// How many of the slots that one opened with.
    pub opening_slots: usize,
    pub reminder: Reminder,
    pub notes_written: u32,
    pub retrieved: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Reminder {
    NotYet,
    Unread,
    Read,
}

impl Opening {
    /// The items that it refers to.
    pub(crate) fn items(&self) -> impl Iterator<Item = u64> {
        let request = self.carried.turn.as_ref().map(|turn| turn.request);
        self.entries
            .iter()
            .map(|entry| entry.item)
            .chain(request)
            .chain(self.carried.interrupted.iter().copied())
            .filter(|&id| id != NO_ITEM)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Cause {
    Start,
    /// Another model, other tools or instructions, or a provider that refused something in the window.
    Change,
    Compaction(Strategy),
}

/// The user and arms under which a window's events are counted.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Attribution {
    pub user: String,
    pub assignments: Vec<Assignment>,
    /// The deployment whose flags made the assignments. Release 0.1 stored none.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub deployment: Option<String>,
    /// For a mirror or a fork, the id that is reported in place of its own.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub session: Option<String>,
    /// The kind of agent, from the attribute `agent`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub agent: Option<String>,
}

impl Attribution {
    /// Whether both name one user in the same arms. A user's hash differs from deployment to deployment.
    pub(crate) fn counts_like(&self, other: &Self) -> bool {
        self.user == other.user && self.assignments == other.assignments
    }
}

/// The state that passes from window to window.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct CarriedState {
    pub turn: Option<OpenTurn>,
    /// The open turn's counts. A compaction between turns is charged to the next.
    pub tally: TurnReport,
    /// The first and the latest request that went unanswered since a turn last ended with an answer.
    /// After "continue", they are the task.
    pub interrupted: Vec<u64>,
    pub last_turn_failed: bool,
    /// The item that began the newest turn.
    #[serde(default)]
    pub last_request: u64,
    #[serde(rename = "gauge")]
    pub calibration: TokenCalibration,
    /// Calls of `new_context` since the last host tool call or user input.
    pub idle_switches: u32,
    /// Overflows since the last reply.
    pub overflows_in_a_row: u32,
    /// The session has had a fresh window with history and notes.
    pub keeps_history: bool,
    /// How far a mirror has followed its conversation.
    #[serde(default)]
    pub bookmark: u64,
    /// The model's first item, in a proxy's session.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub first_reply: Option<u64>,
    /// The instructions have changed since a turn last began.
    #[serde(default)]
    pub has_new_instructions: bool,
    /// How many turns in a row have begun with new instructions.
    #[serde(default)]
    pub turns_with_new_instructions: u32,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct OpenTurn {
    /// The item that began it.
    pub request: u64,
    pub began_ms: i64,
    /// The model has replied at least once, so it has seen the request.
    #[serde(rename = "heard")]
    pub has_reply: bool,
    /// No search is due for its request. A compaction can make one due again.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub has_recalled: bool,
    /// The newest item that quotes what was recalled for its request.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub excerpts: Option<u64>,
    /// The number, strategy and attribution of the window that it began in.
    pub window: u32,
    pub strategy: Strategy,
    pub attribution: Attribution,
    /// Since when it has been parked, if it is.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub parked_ms: Option<i64>,
    /// How it ends unless its agent tries again, if a proxy parked it after an error or a hang-up.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub broke_off: Option<TurnEnd>,
    /// It is part of another turn, and is not counted as one.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_partial: bool,
}

/// One thing that happened within a window.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub(crate) enum Record {
    TurnBegan {
        request: u64,
        at_ms: i64,
    },
    /// The model answered a turn's request.
    Replied {
        items: Vec<u64>,
        usage: Usage,
        count: Count,
        repeated_calls: u32,
    },
    /// A model call that added nothing to the window: a failure, or a step of a compaction.
    Spent {
        usage: Usage,
    },
    Overflowed(Refused),
    /// A compaction's own request was refused as too long.
    SummaryOverflowed(Refused),
    Answered {
        call: u64,
        output: u64,
        effect: Effect,
    },
    /// Items join the window. It also ends a round, once every call has its output.
    Shown {
        entries: Vec<Entry>,
    },
    Reminded {
        item: u64,
    },
    /// The history was searched for the open request. `item` quotes the hits, if there were any.
    Recalled {
        item: Option<u64>,
    },
    CompactionAsked {
        trigger: Trigger,
    },
    /// A compaction was vetoed, failed or had nothing to do.
    CompactionDropped,
    /// The turn gives up its lease until its round of calls is answered.
    Parked {
        at_ms: i64,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        broke_off: Option<TurnEnd>,
    },
    /// A proxy takes up the open turn.
    Unparked {
        is_partial: bool,
    },
    /// A proxy begins a turn, whose request is in the window already.
    TurnJoined {
        request: u64,
        at_ms: i64,
        is_partial: bool,
    },
    /// A proxy's fork begins with its parent's open turn, but with none of that turn's counts.
    Inherited {
        at_ms: i64,
    },
    /// What went wrong in the open turn, for a person who reads the session later.
    Erred {
        error: String,
    },
    TurnEnded {
        failed: bool,
        #[serde(default, skip_serializing_if = "std::ops::Not::not")]
        cancelled: bool,
    },
    /// The session was opened again, perhaps on a server that has changed since.
    Resumed,
    /// The window goes on under other arms and flags, which leave its prompt as it is.
    Reassigned {
        attribution: Attribution,
        settings: Box<Settings>,
    },
    Mirrored {
        what: Reflection,
    },
}

/// Records that only a mirror writes. Its loop runs elsewhere, so it is told what a session would work out.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Reflection {
    Relaunched { attribution: Attribution },
    Requested { item: u64 },
    Called { repeated: bool },
    Answered { effect: Effect },
    Overflowed,
    Reached { bookmark: u64 },
}

/// How far a reply's input tokens can be trusted as the prompt's size.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Count {
    Reported,
    Estimated,
    /// The server dropped part of the prompt without saying so.
    Truncated,
}

/// What answering a call did, besides giving an output.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Effect {
    #[default]
    None,
    AskedForWindow,
    WroteNote,
    Retrieved,
}

impl Record {
    /// The items that it refers to.
    pub(crate) fn items(&self) -> Vec<u64> {
        match self {
            Self::TurnBegan { request, .. } | Self::TurnJoined { request, .. } => {
                Vec::from_iter(Some(*request).filter(|&id| id != NO_ITEM))
            }
            Self::Reminded { item } => vec![*item],
            Self::Recalled { item } => Vec::from_iter(*item),
            Self::Answered { output, .. } => vec![*output],
            Self::Replied { items, .. } => items.clone(),
            Self::Shown { entries } => entries.iter().map(|entry| entry.item).collect(),
            _ => Vec::new(),
        }
    }
}
