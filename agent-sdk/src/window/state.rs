//! A session's state: a fold over its log, from the opening of the current window.

use std::collections::HashMap;
use std::sync::Arc;

use transom_events::Trigger;

use super::TurnStatus;
use super::budget::LEAST_ROOM;
use super::log::{
    Attribution, CarriedState, Cause, Continued, NO_ITEM, OpenTurn, Opening, Reminder, WindowLog,
};
use super::settings::Settings;
use super::setup::Setup;
use super::slot::{Slot, View, total};
use crate::item::{Item, Source};

/// How long a parked turn waits for its tools, and for its agent to try again after an error.
const LONGEST_PARKED_MS: i64 = 3_600_000;
const LONGEST_RETRY_MS: i64 = 60_000;

#[derive(Clone, Debug)]
pub(crate) struct State {
    pub id: Arc<str>,
    /// How many openings and records are stored. An append names the position that it expects.
    pub position: u64,
    /// The items that the window and its open round refer to.
    pub items: HashMap<u64, Item>,
    pub last_item: u64,

    pub window: u32,
    /// The number and cause of the last window that a compaction opened, or else of the first. Later ones
    /// continue it.
    pub since: u32,
    pub cause: Cause,
    pub attribution: Attribution,
    pub setup: Arc<Setup>,
    pub carried: CarriedState,

    pub slots: Vec<Slot>,
    /// The estimated size of `slots`.
    pub tokens: u64,
    /// The number and estimated size of the slots that a compaction opened the window with.
    pub opened_with: (usize, u64),
    /// The provider's last count of the prompt, and what `tokens` was then.
    pub anchor: Option<(u64, u64)>,
    /// The last reply's calls, each with its output once it has one.
    pub round: Vec<(Item, Option<Item>)>,
    pub asked: Option<Trigger>,
    pub reminder: Reminder,
    pub notes_written: u32,
    pub retrieved: bool,
}

impl State {
    /// The state at a window's opening. `position` and `last_item` are for the caller to set.
    pub(crate) fn open(id: Arc<str>, opening: Opening, setup: Arc<Setup>, items: HashMap<u64, Item>) -> Self {
        let Opening { number, cause, attribution, entries, carried, continued } = opening;
        let mut state = Self {
            id,
            position: 0,
            items,
            last_item: 0,
            window: number,
            since: number,
            cause,
            attribution,
            setup,
            carried,
            slots: Vec::new(),
            tokens: 0,
            opened_with: (0, 0),
            anchor: None,
            round: Vec::new(),
            asked: None,
            reminder: Reminder::NotYet,
            notes_written: 0,
            retrieved: false,
        };
        entries.into_iter().for_each(|entry| state.show(entry));
        if matches!(cause, Cause::Compaction(_)) {
            state.opened_with = (state.slots.len(), state.tokens);
        }
        let Some(Continued { since, cause, opening_slots, reminder, notes_written, retrieved }) = continued
        else {
            return state;
        };
        let opened_with = (opening_slots, state.slots.get(..opening_slots).map_or(0, total));
        Self { since, cause, opened_with, reminder, notes_written, retrieved, ..state }
    }

    /// What a window with `slots` takes over from this one. Another model starts its budget afresh.
    pub(crate) fn continued_in(&self, slots: &[Slot], is_same_model: bool) -> Continued {
        let Self { since, cause, notes_written, retrieved, .. } = *self;
        let opening = &self.slots[..self.opened_with.0];
        let is_of_opening = |slot: &&Slot| opening.iter().any(|old| old.item.id == slot.item.id);
        let (opening_slots, reminder) = match is_same_model {
            true => (slots.iter().take_while(is_of_opening).count(), self.reminder),
            false => (0, Reminder::NotYet),
        };
        Continued { since, cause, opening_slots, reminder, notes_written, retrieved }
    }

    /// `items` are those that `log` refers to.
    pub(crate) fn fold(log: WindowLog, items: HashMap<u64, Item>) -> Self {
        let position = log.position();
        let WindowLog { session, last_item, opening, setup, records, .. } = log;
        let mut state = Self::open(session, opening, setup, items);
        records.iter().for_each(|record| state.apply(record));
        Self { position, last_item, ..state }
    }

    /// The prompt's real size: the provider's last count, and an estimate of what has come since.
    pub(crate) fn size(&self) -> u64 {
        let (counted, then) = self.anchor.unwrap_or((self.setup.tokens, 0));
        counted.saturating_add(self.carried.calibration.real(self.tokens.saturating_sub(then)))
    }

    /// Whether the history and notes tools stay after their flag is off. Between turns they go if the last
    /// turn failed, since they may be what the provider refuses.
    pub(crate) fn keeps_history(&self, settings: &Settings) -> bool {
        let CarriedState { keeps_history, last_turn_failed, turn, .. } = &self.carried;
        *keeps_history && (settings.history || !last_turn_failed || turn.is_some())
    }

    pub(crate) fn turn_status(&self) -> TurnStatus {
        match self.carried.turn {
            None => TurnStatus::Idle,
            Some(OpenTurn { parked_ms: Some(since_ms), broke_off, .. }) => {
                let wait_ms = if broke_off.is_some() { LONGEST_RETRY_MS } else { LONGEST_PARKED_MS };
                TurnStatus::Parked { until_ms: since_ms.saturating_add(wait_ms) }
            }
            Some(_) => TurnStatus::Running,
        }
    }

    /// The item that began the open turn.
    pub(crate) fn request(&self) -> Option<&Item> {
        self.items.get(&self.carried.turn.as_ref()?.request)
    }

    /// What a provider's compaction returned, if the window begins with that.
    pub(crate) fn provided(&self) -> &[Slot] {
        &self.slots[..self.slots.iter().take_while(|slot| slot.entry.view == View::Provided).count()]
    }

    /// Whether the user said this in the open turn. Through a proxy, that can be more than its request.
    pub(crate) fn is_of_request(&self, slot: &Slot) -> bool {
        let request = self.carried.turn.as_ref().map(|turn| turn.request).filter(|&id| id != NO_ITEM);
        slot.source() == Source::User && request.is_some_and(|request| slot.item.id >= request)
    }

    /// The request's slot, unless `carry_over = "none"` has dropped it or a provider has kept its own copy.
    pub(crate) fn live_request(&self) -> Option<&Slot> {
        let request = self.carried.turn.as_ref()?.request;
        self.slots.iter().rev().find(|slot| slot.item.id == request)
    }

    /// Whether a prompt of `size` is longer than any that was accepted, and a compaction could shorten it.
    pub(crate) fn may_be_too_long(&self, size: u64) -> bool {
        self.carried.calibration.may_be_too_long(size) && size > self.setup.tokens + LEAST_ROOM
    }

    /// Notes that a compaction is about to cure a refusal of this window.
    pub(crate) fn suspect_overflow(&mut self) {
        let size = self.size();
        self.carried.calibration.suspect(&self.setup, size);
        self.carried.tally.overflows = self.carried.tally.overflows.saturating_add(1);
    }

    /// Whether the provider has paused its reply, and must be sent the window again just as it is.
    pub(crate) fn is_reply_paused(&self) -> bool {
        self.carried.turn.is_some() && self.slots.last().is_some_and(|slot| slot.source() == Source::Model)
    }

    pub(crate) fn open_calls(&self) -> impl Iterator<Item = &Item> {
        self.round.iter().filter(|(_, output)| output.is_none()).map(|(call, _)| call)
    }
}
