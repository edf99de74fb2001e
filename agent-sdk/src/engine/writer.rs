//! Changes to a session. A [`Writer`] applies them to the state and collects them for one transaction.

use std::sync::Arc;

use transom_events::{EventKind, Strategy};

use crate::compaction;
use crate::engine::next::reminder_size;
use crate::item::ToolOutput;
use crate::item::{Item, Source};
use crate::window::Changes;
use crate::window::Logged;
use crate::window::log::{Attribution, Cause, Effect, Opening, Record, Reminder};
use crate::window::report::{self, TurnEnd};
use crate::window::settings::Settings;
use crate::window::setup::Setup;
use crate::window::slot::{Entry, Slot, View, share_out};
use crate::window::state::State;
use transom_events::Turn as TurnReport;

pub(super) const INTERRUPTED: &str =
    "This call was interrupted, may have run, and left no result. Check before you repeat it.";
const LONGEST_ERROR: usize = 1_000;
const UNANSWERED: &str = "[This turn ended without an answer.]";

pub(crate) struct Writer<'a> {
    pub state: &'a mut State,
    pub changes: Changes,
}

impl<'a> Writer<'a> {
    pub(crate) fn new(state: &'a mut State, at_ms: i64) -> Self {
        Self { changes: Changes { expected: state.position, at_ms, ..Changes::default() }, state }
    }

    pub(crate) fn finish(self) -> Changes {
        Changes { turn: self.state.turn_status(), ..self.changes }
    }

    pub(crate) fn record(&mut self, record: Record) {
        self.state.apply(&record);
        self.state.position += 1;
        self.changes.log.push(Logged::Record(record));
    }

    /// Logs an item under the next id, which it returns.
    pub(crate) fn log_item(&mut self, item: Item) -> u64 {
        self.log_item_at(item, self.changes.at_ms)
    }

    pub(crate) fn log_item_at(&mut self, item: Item, at_ms: i64) -> u64 {
        self.state.last_item += 1;
        let item = Item { id: self.state.last_item, at_ms: Some(at_ms), ..item };
        self.state.items.insert(item.id, item.clone());
        self.changes.items.push((self.state.window, item));
        self.state.last_item
    }

    /// Logs a remark of the SDK's, and adds it to the window.
    pub(crate) fn show(&mut self, remark: Item) {
        let item = self.log_item(remark);
        self.record(Record::Shown { entries: vec![Entry { item, view: View::Received, cut: None }] });
    }

    pub(crate) fn report(&mut self, kind: EventKind) {
        self.report_under(self.state.setup.settings.strategy(), kind);
    }

    pub(crate) fn report_under(&mut self, strategy: Strategy, kind: EventKind) {
        self.changes.events.push(report::event(self.state, kind, strategy, self.changes.at_ms));
    }

    /// Logs a call's output. The last of a round brings them all into the window, cut to fit together.
    pub(crate) fn answer(&mut self, call: &Item, output: ToolOutput, effect: Effect) {
        let Some(asked) = call.as_tool_call() else { return };
        self.answer_with(call, Item::tool_output(asked.id(), asked.name(), output), effect);
    }

    pub(crate) fn answer_with(&mut self, call: &Item, output: Item, effect: Effect) {
        let output = self.log_item(output);
        self.record(Record::Answered { call: call.id, output, effect });

        let outputs: Option<Vec<&Item>> =
            self.state.round.iter().map(|(_, output)| output.as_ref()).collect();
        if let Some(outputs) = outputs {
            let readable = self.state.setup.offer.history;
            let slots = share_out(&outputs, View::Received, self.round_allowance(), readable);
            self.record(Record::Shown { entries: slots.into_iter().map(|slot| slot.entry).collect() });
        }
    }

    /// The room for a round's results: a quarter of the window, or less to leave room for a reminder that is
    /// still due.
    fn round_allowance(&self) -> u64 {
        let state = &*self.state;
        let budget = compaction::budget(state, &state.setup.settings);
        let reminds = state.setup.offer.context && budget.reminder > 0;
        if !reminds || state.reminder != Reminder::NotYet || state.asked.is_some() {
            return budget.round();
        }
        let taken = state.size() + reminder_size(state, &state.setup.reminder(budget.window));
        budget.round().min(budget.allowance(budget.limit.saturating_sub(taken)))
    }

    /// Keeps the start of an error's message with the open turn. A server may answer with a whole page.
    pub(crate) fn note_error(&mut self, message: &str) {
        self.record(Record::Erred { error: message.chars().take(LONGEST_ERROR).collect() });
    }

    /// Ends the open turn, if there is one, and leaves a window that any provider accepts.
    pub(crate) fn end_turn(&mut self, end: TurnEnd, ended_ms: i64) -> Option<TurnReport> {
        let (report, event) = report::turn(self.state, end, ended_ms)?;
        for call in self.state.open_calls().cloned().collect::<Vec<_>>() {
            self.answer(&call, ToolOutput::error(INTERRUPTED), Effect::None);
        }
        // Several chat templates refuse a user's message that does not follow the model's. A proxy's agent
        // writes its own history.
        if self.state.setup.proxied.is_none() && self.state.slots.last().is_some_and(|slot| !slot.is_models())
        {
            self.show(Item { source: Source::Guidance, ..Item::assistant(UNANSWERED) });
        }
        self.record(Record::TurnEnded { failed: report.failed, cancelled: report.cancelled });
        if !report.partial || report.model_calls > 0 {
            self.changes.events.push(event);
        }
        Some(report)
    }

    /// Keeps the window, and counts it under `attribution` from now on.
    pub(crate) fn reassign(&mut self, attribution: Attribution, settings: Settings) {
        let has_moved = !attribution.counts_like(&self.state.attribution);
        self.record(Record::Reassigned { attribution, settings: Box::new(settings) });
        if has_moved {
            self.report(EventKind::Exposure);
        }
    }

    /// Goes on with `slots` in place of the window's own, under the same setup and arms.
    pub(crate) fn replace_window(&mut self, slots: Vec<Slot>) {
        let was_shown = |id: &u64, slots: &[Slot]| slots.iter().any(|slot| slot.item.id == *id);
        let State { carried, slots: old, .. } = &mut *self.state;
        carried.interrupted.retain(|id| was_shown(id, &slots) || !was_shown(id, old));
        self.open_window(Cause::Change, self.state.attribution.clone(), self.state.setup.clone(), slots);
    }

    /// Opens the next window with `slots`. Those whose items have no id yet are logged first.
    pub(crate) fn open_window(
        &mut self,
        cause: Cause,
        attribution: Attribution,
        setup: Arc<Setup>,
        slots: Vec<Slot>,
    ) {
        let old = &self.state.setup;
        let is_same_model = (&setup.model, &setup.endpoint) == (&old.model, &old.endpoint);
        let continued = (cause == Cause::Change).then(|| self.state.continued_in(&slots, is_same_model));
        self.state.window += 1;
        let mut entries = Vec::with_capacity(slots.len());
        for Slot { mut entry, item, .. } in slots {
            if item.id == 0 {
                entry.item = self.log_item(item);
            } else {
                self.state.items.insert(item.id, item);
            }
            entries.push(entry);
        }

        let mut carried = self.state.carried.clone();
        carried.keeps_history |= starts_afresh(cause) && setup.offer.notes;
        if !is_same_model {
            carried.calibration = Default::default();
        }
        let reassigned = !attribution.counts_like(&self.state.attribution);
        let opening = Opening { number: self.state.window, cause, attribution, entries, carried, continued };
        let items = opening.items().filter_map(|id| self.state.items.remove_entry(&id)).collect();
        *self.state = State {
            position: self.state.position + 1,
            last_item: self.state.last_item,
            ..State::open(self.state.id.clone(), opening.clone(), setup.clone(), items)
        };
        self.changes.log.push(Logged::Opening(Box::new(opening), setup));
        if reassigned {
            self.report(EventKind::Exposure);
        }
    }
}

pub(super) fn starts_afresh(cause: Cause) -> bool {
    matches!(cause, Cause::Compaction(strategy) if compaction::row(strategy).starts_afresh)
}
