//! What each record does to a session's state.

use std::sync::Arc;

use transom_events::Trigger;

use super::log::{CarriedState, Count, Effect, NO_ITEM, OpenTurn, Record, Reflection, Reminder};
use super::overflow::Refused;
use super::settings::Settings;
use super::slot::{Entry, Slot, View};
use super::state::State;
use crate::item::Source;
use crate::request::Usage;

impl State {
    pub(crate) fn apply(&mut self, record: &Record) {
        match record {
            Record::TurnBegan { request, at_ms } => {
                self.begin_turn(*request, *at_ms, false);
                self.show_whole(*request);
            }
            Record::TurnJoined { request, at_ms, is_partial } => {
                self.begin_turn(*request, *at_ms, *is_partial)
            }
            Record::Replied { items, usage, count, repeated_calls } => {
                self.spend(usage);
                self.measure(usage.input_tokens, *count);
                self.take_reply(items, *repeated_calls);
            }
            Record::Spent { usage } => self.spend(usage),
            Record::Overflowed(refused) => {
                self.spend(&Usage::default());
                self.refuse(*refused);
                self.carried.overflows_in_a_row += 1;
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
                self.change_turn(|turn| turn.parked_ms = None);
            }
            Record::Reminded { item } => {
                self.show_whole(*item);
                self.reminder = Reminder::Unread;
            }
            Record::Recalled { item } => {
                item.iter().for_each(|&item| self.show_whole(item));
                self.change_turn(|turn| (turn.has_recalled, turn.excerpts) = (true, item.or(turn.excerpts)));
            }
            Record::CompactionAsked { trigger } => self.asked = self.asked.or(Some(*trigger)),
            Record::CompactionDropped => self.asked = None,
            Record::Parked { at_ms, broke_off } => {
                self.change_turn(|turn| (turn.parked_ms, turn.broke_off) = (Some(*at_ms), *broke_off));
            }
            Record::Unparked { is_partial } => self.unpark(*is_partial),
            Record::Inherited { at_ms } => {
                self.unpark(true);
                self.change_turn(|turn| turn.began_ms = *at_ms);
                self.carried.tally = Default::default();
            }
            Record::Erred { .. } => {}
            Record::TurnEnded { failed, .. } => self.end_turn(*failed),
            Record::Resumed => self.carried.calibration.forget_window(),
            Record::Reassigned { attribution, settings } => {
                self.attribution = attribution.clone();
                Arc::make_mut(&mut self.setup).settings = Settings::clone(settings);
            }
            Record::Mirrored { what } => self.reflect(what),
        }
    }

    pub(super) fn show(&mut self, entry: Entry) {
        if let Some(item) = self.items.get(&entry.item) {
            let slot = Slot::new(entry, item.clone(), self.setup.offer.history);
            self.tokens += slot.tokens;
            self.slots.push(slot);
        }
    }

    fn show_whole(&mut self, item: u64) {
        self.show(Entry { item, view: View::Received, cut: None });
    }

    fn begin_turn(&mut self, request: u64, began_ms: i64, is_partial: bool) {
        let (window, strategy, attribution) =
            (self.window, self.setup.settings.strategy(), self.attribution.clone());
        self.carried.last_request = request;
        self.carried.turn = Some(OpenTurn {
            request,
            began_ms,
            has_reply: false,
            has_recalled: false,
            excerpts: None,
            window,
            strategy,
            attribution,
            parked_ms: None,
            broke_off: None,
            is_partial,
        });
        self.carried.idle_switches = 0;
        let CarriedState { has_new_instructions, turns_with_new_instructions: turns, .. } = &mut self.carried;
        *turns = if std::mem::take(has_new_instructions) { turns.saturating_add(1) } else { 0 };
    }

    fn end_turn(&mut self, failed: bool) {
        let carried = &mut self.carried;
        let answered = self.slots.last().is_some_and(|slot| slot.source() == Source::Model);
        match carried.turn.take() {
            _ if answered => carried.interrupted.clear(),
            Some(turn) if turn.request == NO_ITEM => {}
            // A failed request that never got a reply is not carried on, since it may be what the provider
            // refuses.
            Some(turn) if turn.has_reply || !failed => {
                carried.interrupted.truncate(1);
                carried.interrupted.push(turn.request);
            }
            _ => {}
        }
        carried.last_turn_failed = failed;
        carried.tally = Default::default();
        carried.overflows_in_a_row = 0;
        self.asked = self.asked.filter(|&trigger| trigger == Trigger::Manual);
    }

    fn spend(&mut self, usage: &Usage) {
        let tally = &mut self.carried.tally;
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
                self.carried.calibration.calibrate(&self.setup, self.tokens, input_tokens);
                self.carried.calibration.accept(input_tokens);
            }
            Count::Estimated => self.carried.calibration.accept(input_tokens),
            Count::Truncated => {
                // A count that has levelled off reveals the server's window. One that fell shows only that
                // the window is smaller than the prompt.
                let has_levelled = self.anchor.is_some_and(|(before, _)| input_tokens >= before);
                let tokens = if has_levelled { input_tokens / 3 * 4 } else { self.size() };
                self.refuse(Refused { tokens, window: None });
            }
        }
    }

    fn refuse(&mut self, refused: Refused) {
        let asked = self.slots.iter().filter(|slot| self.is_of_request(slot)).map(|slot| slot.tokens).sum();
        self.carried.calibration.refuse(&self.setup, refused, self.carried.overflows_in_a_row > 0, asked);
        add(&mut self.carried.tally.overflows, 1);
    }

    fn take_reply(&mut self, items: &[u64], repeated_calls: u32) {
        items.iter().for_each(|&item| self.show_whole(item));
        if self.setup.proxied.is_some() {
            self.carried.first_reply = self.carried.first_reply.or(items.first().copied());
        }
        let calls =
            items.iter().filter_map(|id| self.items.get(id)).filter(|item| item.as_tool_call().is_some());
        self.round = calls.map(|call| (call.clone(), None)).collect();

        let names = self.round.iter().filter_map(|(call, _)| call.tool_name());
        let host_calls = names.filter(|name| self.setup.is_host_tool(name)).count();
        add(&mut self.carried.tally.tool_calls, host_calls as u64);
        add(&mut self.carried.tally.repeated_calls, repeated_calls.into());
        if host_calls > 0 {
            self.carried.idle_switches = 0;
        }
        if let Some(turn) = &mut self.carried.turn {
            turn.has_reply = true;
        }
        if self.reminder == Reminder::Unread {
            self.reminder = Reminder::Read;
        }
        self.carried.overflows_in_a_row = 0;
    }

    fn answer(&mut self, call: u64, output: u64, effect: Effect) {
        if let Some((_, answer)) = self.round.iter_mut().find(|(item, _)| item.id == call) {
            *answer = self.items.get(&output).cloned();
        }
        self.take_effect(effect);
    }

    fn change_turn(&mut self, change: impl FnOnce(&mut OpenTurn)) {
        if let Some(turn) = &mut self.carried.turn {
            change(turn);
        }
    }

    fn unpark(&mut self, is_partial: bool) {
        self.change_turn(|turn| (turn.parked_ms, turn.broke_off, turn.is_partial) = (None, None, is_partial));
    }

    fn reflect(&mut self, what: &Reflection) {
        let CarriedState { turn, tally, bookmark, .. } = &mut self.carried;
        match what {
            Reflection::Relaunched { attribution } => self.attribution = attribution.clone(),
            Reflection::Requested { item } => {
                *turn = turn.take().map(|turn| OpenTurn { request: *item, has_reply: true, ..turn });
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
                self.carried.idle_switches += 1;
            }
            Effect::WroteNote => add(&mut self.notes_written, 1),
            Effect::Retrieved => self.retrieved = true,
        }
    }
}

fn add(count: &mut u32, amount: u64) {
    *count = count.saturating_add(super::report::count(amount));
}
