//! A session's state: a fold over its log, from the opening of the current window.

use std::collections::HashMap;
use std::sync::Arc;

use transom_events::{Strategy, Trigger};

use super::budget::Budget;
use super::log::{
    Attribution, Cause, Count, Effect, Lasting, NO_ITEM, OpenTurn, Opening, Record, Reflection,
};
use super::overflow::Refused;
use super::settings::Settings;
use super::setup::Setup;
use super::slot::{Entry, Slot, View};
use crate::item::{Item, Source};
use crate::request::Usage;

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
    pub lasting: Lasting,

    pub slots: Vec<Slot>,
    /// The estimated size of `slots`.
    pub tokens: u64,
    /// The number and estimated size of the slots that a compaction opened the window with.
    pub carried: (usize, u64),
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
        let Opening { number, cause, attribution, entries, lasting } = opening;
        let mut state = Self {
            id,
            position: 0,
            items,
            last_item: 0,
            window: number,
            cause,
            attribution,
            setup,
            lasting,
            slots: Vec::new(),
            tokens: 0,
            carried: (0, 0),
            anchor: None,
            round: Vec::new(),
            asked: None,
            reminder: Reminder::NotYet,
            notes_written: 0,
            retrieved: false,
        };
        entries.into_iter().for_each(|entry| state.show(entry));
        if matches!(cause, Cause::Compaction(_)) {
            state.carried = (state.slots.len(), state.tokens);
        }
        state
    }

    pub(crate) fn apply(&mut self, record: &Record) {
        match record {
            Record::TurnBegan { request, at_ms } => self.begin_turn(*request, *at_ms),
            Record::Replied { items, usage, count, repeated_calls } => {
                self.spend(usage);
                self.measure(usage.input_tokens, *count);
                self.hear(items, *repeated_calls);
            }
            Record::Spent { usage } => self.spend(usage),
            Record::Overflowed(refused) => {
                self.spend(&Usage::default());
                self.refuse(*refused);
                self.lasting.overflows_in_a_row += 1;
                self.asked = Some(Trigger::Overflow);
            }
            Record::SummaryOverflowed(refused) => {
                self.spend(&Usage::default());
                self.refuse(*refused);
            }
            Record::Answered { call, output, effect } => self.answer(*call, *output, *effect),
            Record::Shown { entries } => {
                entries.iter().for_each(|entry| self.show(entry.clone()));
                self.round.clear();
            }
            Record::Reminded { item } => {
                self.show_whole(*item);
                self.reminder = Reminder::Unread;
            }
            Record::CompactionAsked { trigger } => self.asked = self.asked.or(Some(*trigger)),
            Record::CompactionDropped => self.asked = None,
            Record::TurnEnded { failed } => self.end_turn(*failed),
            Record::Resumed => self.lasting.gauge.forget_window(),
            Record::Reassigned { attribution, settings } => {
                self.attribution = attribution.clone();
                Arc::make_mut(&mut self.setup).settings = Settings::clone(settings);
            }
            Record::Mirrored { what } => self.reflect(what),
        }
    }

    /// The prompt's real size: the provider's last count, and an estimate of what has come since.
    pub(crate) fn size(&self) -> u64 {
        let (counted, then) = self.anchor.unwrap_or((self.setup.tokens, 0));
        counted.saturating_add(self.lasting.gauge.real(self.tokens.saturating_sub(then)))
    }

    pub(crate) fn budget(&self, settings: &Settings) -> Budget {
        Budget::new(&self.setup, settings, &self.lasting.gauge).opened_with(self.carried.1)
    }

    /// Whether the history and notes tools outlast their flag. Between turns, a failed one ends that, since
    /// they may be what the provider refuses.
    pub(crate) fn keeps_history(&self, settings: &Settings) -> bool {
        let Lasting { keeps_history, last_turn_failed, turn, .. } = &self.lasting;
        *keeps_history && (settings.history || !last_turn_failed || turn.is_some())
    }

    /// The item that began the open turn.
    pub(crate) fn request(&self) -> Option<&Item> {
        self.items.get(&self.lasting.turn.as_ref()?.request)
    }

    /// What a provider's compaction returned, if the window begins with that.
    pub(crate) fn provided(&self) -> &[Slot] {
        &self.slots[..self.slots.iter().take_while(|slot| slot.entry.view == View::Provided).count()]
    }

    /// The request's slot, unless `carry_over = "none"` has dropped it or a provider has kept its own copy.
    pub(crate) fn live_request(&self) -> Option<&Slot> {
        let request = self.lasting.turn.as_ref()?.request;
        self.slots.iter().rev().find(|slot| slot.item.id == request)
    }

    /// Whether this is a fresh window in which the model has yet to look anything up.
    pub(crate) fn awaits_first_retrieval(&self) -> bool {
        self.cause == Cause::Compaction(Strategy::FreshWindow) && !self.retrieved
    }

    pub(crate) fn open_calls(&self) -> impl Iterator<Item = &Item> {
        self.round.iter().filter(|(_, output)| output.is_none()).map(|(call, _)| call)
    }

    fn show(&mut self, entry: Entry) {
        if let Some(item) = self.items.get(&entry.item) {
            let slot = Slot::new(entry, item.clone(), self.setup.offer.history);
            self.tokens += slot.tokens;
            self.slots.push(slot);
        }
    }

    fn show_whole(&mut self, item: u64) {
        self.show(Entry { item, view: View::Received, cut: None });
    }

    fn begin_turn(&mut self, request: u64, began_ms: i64) {
        let (window, strategy, attribution) =
            (self.window, self.setup.settings.strategy(), self.attribution.clone());
        self.lasting.turn = Some(OpenTurn { request, began_ms, heard: false, window, strategy, attribution });
        self.lasting.idle_switches = 0;
        self.show_whole(request);
    }

    fn end_turn(&mut self, failed: bool) {
        let lasting = &mut self.lasting;
        let answered = self.slots.last().is_some_and(|slot| slot.source() == Source::Model);
        match lasting.turn.take() {
            _ if answered => lasting.interrupted.clear(),
            Some(turn) if turn.request == NO_ITEM => {}
            // A request that the provider never took may be the very thing that it refuses.
            Some(turn) if turn.heard || !failed => {
                lasting.interrupted.truncate(1);
                lasting.interrupted.push(turn.request);
            }
            _ => {}
        }
        lasting.last_turn_failed = failed;
        lasting.tally = Default::default();
        lasting.overflows_in_a_row = 0;
        self.asked = self.asked.filter(|&trigger| trigger == Trigger::Manual);
    }

    fn spend(&mut self, usage: &Usage) {
        let tally = &mut self.lasting.tally;
        add(&mut tally.model_calls, 1);
        add(&mut tally.input_tokens, usage.input_tokens);
        add(&mut tally.cached_tokens, usage.cached_tokens.min(usage.input_tokens));
        add(&mut tally.cache_write_tokens, usage.cache_write_tokens);
        add(&mut tally.output_tokens, usage.output_tokens);
    }

    fn measure(&mut self, input_tokens: u64, count: Count) {
        match count {
            Count::Reported => {
                self.anchor = Some((input_tokens, self.tokens));
                self.lasting.gauge.calibrate(&self.setup, self.tokens, input_tokens);
                self.lasting.gauge.accept(input_tokens);
            }
            Count::Estimated => self.lasting.gauge.accept(input_tokens),
            Count::Truncated => {
                // A count that has levelled off shows the window; one that fell shows only less.
                let has_levelled = self.anchor.is_some_and(|(before, _)| input_tokens >= before);
                let tokens = if has_levelled { input_tokens / 3 * 4 } else { self.size() };
                self.refuse(Refused { tokens, window: None });
            }
        }
    }

    fn refuse(&mut self, refused: Refused) {
        self.lasting.gauge.refuse(&self.setup, refused, self.lasting.overflows_in_a_row > 0);
        add(&mut self.lasting.tally.overflows, 1);
    }

    fn hear(&mut self, items: &[u64], repeated_calls: u32) {
        items.iter().for_each(|&item| self.show_whole(item));
        let calls =
            items.iter().filter_map(|id| self.items.get(id)).filter(|item| item.as_tool_call().is_some());
        self.round = calls.map(|call| (call.clone(), None)).collect();

        let names = self.round.iter().filter_map(|(call, _)| call.tool_name());
        let host_calls = names.filter(|name| self.setup.is_host_tool(name)).count();
        add(&mut self.lasting.tally.tool_calls, host_calls as u64);
        add(&mut self.lasting.tally.repeated_calls, repeated_calls.into());
        if host_calls > 0 {
            self.lasting.idle_switches = 0;
        }
        if let Some(turn) = &mut self.lasting.turn {
            turn.heard = true;
        }
        if self.reminder == Reminder::Unread {
            self.reminder = Reminder::Read;
        }
        self.lasting.overflows_in_a_row = 0;
    }

    fn answer(&mut self, call: u64, output: u64, effect: Effect) {
        if let Some((_, answer)) = self.round.iter_mut().find(|(item, _)| item.id == call) {
            *answer = self.items.get(&output).cloned();
        }
        self.take_effect(effect);
    }

    fn reflect(&mut self, what: &Reflection) {
        let Lasting { turn, tally, bookmark, .. } = &mut self.lasting;
        match what {
            Reflection::Relaunched { attribution } => self.attribution = attribution.clone(),
            Reflection::Requested { item } => {
                *turn = turn.take().map(|turn| OpenTurn { request: *item, heard: true, ..turn });
            }
            Reflection::Called { repeated } => {
                add(&mut tally.tool_calls, 1);
                add(&mut tally.repeated_calls, (*repeated).into());
            }
            Reflection::Answered { effect } => self.take_effect(*effect),
            Reflection::Overflowed => add(&mut tally.overflows, 1),
            Reflection::Reached { bookmark: reached } => *bookmark = *reached,
        }
    }

    fn take_effect(&mut self, effect: Effect) {
        match effect {
            Effect::None => {}
            Effect::AskedForWindow => {
                self.asked = self.asked.or(Some(Trigger::Model));
                self.lasting.idle_switches += 1;
            }
            Effect::WroteNote => add(&mut self.notes_written, 1),
            Effect::Retrieved => self.retrieved = true,
        }
    }
}

fn add(count: &mut u32, amount: u64) {
    *count = count.saturating_add(super::report::count(amount));
}
