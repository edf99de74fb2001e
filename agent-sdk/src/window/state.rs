//! A session's state: a fold over its log, from the opening of the current window.

use std::collections::HashMap;
use std::sync::Arc;

use transom_events::Trigger;

use super::TurnStatus;
use super::log::{Attribution, CarriedState, Cause, OpenTurn, Opening, WindowLog};
use super::settings::Settings;
use super::setup::Setup;
use super::slot::{Slot, View};
use crate::item::Item;

#[derive(Debug)]
pub(crate) struct State {
    pub id: Arc<str>,
    /// How many openings and records are stored. An append names the position that it expects.
    pub position: u64,
    /// The items that the window and its open round refer to.
    pub items: HashMap<u64, Item>,
    pub last_item: u64,

    pub window: u32,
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

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Reminder {
    NotYet,
    Unread,
    Read,
}

impl State {
    /// The state at a window's opening. `position` and `last_item` are for the caller to set.
    pub(crate) fn open(id: Arc<str>, opening: Opening, setup: Arc<Setup>, items: HashMap<u64, Item>) -> Self {
        let Opening { number, cause, attribution, entries, carried } = opening;
        let mut state = Self {
            id,
            position: 0,
            items,
            last_item: 0,
            window: number,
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
        state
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
            Some(OpenTurn { parked_ms: Some(since_ms), .. }) => TurnStatus::Parked { since_ms },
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

    /// The request's slot, unless `carry_over = "none"` has dropped it or a provider has kept its own copy.
    pub(crate) fn live_request(&self) -> Option<&Slot> {
        let request = self.carried.turn.as_ref()?.request;
        self.slots.iter().rev().find(|slot| slot.item.id == request)
    }

    pub(crate) fn open_calls(&self) -> impl Iterator<Item = &Item> {
        self.round.iter().filter(|(_, output)| output.is_none()).map(|(call, _)| call)
    }
}
