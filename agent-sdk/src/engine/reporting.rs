//! The events that take working out: compactions, window switches, retrievals and repeated calls.

use std::collections::HashMap;
use std::sync::Arc;

use transom_events::{Compaction, CompactionOutcome, EventKind, Retrieval, Strategy, Trigger, WindowSwitch};

use super::writer::{Writer, starts_afresh};
use crate::compaction::identifiers_lost;
use crate::item::{Source, ToolCall};
use crate::window::log::{Attribution, Cause};
use crate::window::report::count;
use crate::window::setup::Setup;
use crate::window::slot::{Slot, total};

/// What the driver of a compaction has measured of it.
pub(crate) struct Measured {
    pub strategy: Strategy,
    pub trigger: Trigger,
    pub outcome: CompactionOutcome,
    pub tokens_before: u64,
    pub tokens_after: u64,
    pub summary_tokens: u64,
    pub duration_ms: u32,
}

/// The window that a compaction made.
pub(crate) struct NewWindow {
    pub attribution: Attribution,
    pub setup: Arc<Setup>,
    /// The SDK's introduction comes first, if there is one.
    pub slots: Vec<Slot>,
    /// False if it holds more than `slots`, in a form that cannot be read.
    pub is_readable: bool,
}

impl Writer<'_> {
    /// Reports a compaction under the window that it ends, and opens the next if it made one.
    pub(crate) fn end_compaction(&mut self, measured: &Measured, new: Option<NewWindow>) -> Compaction {
        let readable = new.as_ref().filter(|new| new.is_readable);
        let lost = readable.and_then(|new| identifiers_lost(&self.state.slots, &new.slots, &new.setup));
        let mut event = Compaction::default();
        event.trigger = measured.trigger;
        event.outcome = measured.outcome;
        event.tokens_before = count(measured.tokens_before);
        event.tokens_after = count(measured.tokens_after);
        event.summary_tokens = count(measured.summary_tokens);
        event.duration_ms = measured.duration_ms;
        event.identifiers_lost = lost.map(|lost| count(lost as u64));
        self.report_under(measured.strategy, EventKind::Compaction(event.clone()));

        if let Some(NewWindow { attribution, setup, slots, .. }) = new {
            let (cause, switch) =
                (Cause::Compaction(measured.strategy), self.switch(measured.trigger, &slots));
            super::recall::note_compaction(self.state, measured.trigger);
            self.open_window(cause, attribution, setup, slots);
            // A switch is reported under the new window, like the retrievals that it is compared with.
            if starts_afresh(cause) {
                self.report_under(measured.strategy, EventKind::WindowSwitch(switch));
            }
        }
        event
    }

    fn switch(&self, trigger: Trigger, slots: &[Slot]) -> WindowSwitch {
        let is_introduced = slots.first().is_some_and(|slot| slot.source() == Source::Guidance);
        let mut switch = WindowSwitch::default();
        switch.trigger = trigger;
        switch.notes_written = self.state.notes_written;
        switch.carried_tokens = count(total(&slots[usize::from(is_introduced)..]));
        switch
    }

    /// Reports a retrieval. Call it before recording the tool's answer, which marks the window as having had
    /// one.
    pub(crate) fn report_retrieval(&mut self, tool: &str, mut retrieval: Retrieval, duration_ms: u32) {
        retrieval.tool = tool.to_owned();
        retrieval.first_in_window = starts_afresh(self.state.cause) && !self.state.retrieved;
        retrieval.duration_ms = duration_ms;
        self.report(EventKind::Retrieval(retrieval));
    }
}

/// The last window in which each of some tool calls was made, by the call's fingerprint.
#[derive(Debug, Default)]
pub(crate) struct PastCalls(pub HashMap<i64, u32>);

impl PastCalls {
    /// Notes a call, and says whether it was made in an earlier window and not yet in this one.
    pub(crate) fn is_repeat(&mut self, call: &ToolCall, window: u32) -> bool {
        self.0.insert(call.fingerprint(), window).is_some_and(|last| last < window)
    }
}
