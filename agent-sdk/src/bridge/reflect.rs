//! From the other program's steps to a session's records and events. Pure.

use std::collections::HashMap;
use std::sync::Arc;

use transom_events::{Compaction, CompactionOutcome, EventKind, Retrieval, Strategy, WindowSwitch};

use super::{Compacted, Step, TurnEnd};
use crate::compaction::identifiers_lost;
use crate::item::{Content, Item, Source};
use crate::session::log::{Cause, Effect, NO_ITEM, Record, Reflection};
use crate::session::report::count;
use crate::session::setup::Setup;
use crate::session::slot::{Entry, Slot, View, total};
use crate::session::writer::Writer;
use crate::tools::BuiltIn;

const TOO_LARGE: &str = "[This was over the limit of 16 MiB, and was not kept.]";

#[derive(Debug, Default)]
pub(super) struct Memory {
    /// The last window in which each call was made, by its fingerprint.
    pub calls: HashMap<i64, u32>,
    /// What each call that the mirror answered found, if it was a retrieval, until the program logs it.
    pub retrievals: HashMap<String, Option<Retrieval>>,
}

pub(super) fn reflect<'a>(
    writer: &mut Writer<'_>,
    memory: &mut Memory,
    steps: impl Iterator<Item = &'a Step>,
    bookmark: u64,
) {
    let now_ms = writer.changes.at_ms;
    for step in steps {
        match step {
            Step::Model(model) if *model == writer.state.setup.model => {}
            Step::Model(model) => {
                writer.state.setup =
                    Arc::new(Setup { model: model.clone(), ..(*writer.state.setup).clone() });
            }
            Step::TurnBegan => {
                writer.end_turn(TurnEnd::Failed, now_ms);
                writer.record(Record::TurnBegan { request: NO_ITEM, at_ms: now_ms });
            }
            Step::Item(item) => log(writer, memory, item),
            Step::Spent(usage) => writer.record(Record::Spent { usage: *usage }),
            Step::Overflowed => note(writer, Reflection::Overflowed),
            Step::ToolAnswered { call_id, tool, failed, duration_ms } => {
                count_answer(writer, tool, memory.retrievals.remove(call_id), *failed, *duration_ms);
            }
            Step::Compacted(compacted) => open_window(writer, compacted),
            Step::TurnEnded { end, duration_ms } => {
                let began_ms = writer.state.lasting.turn.as_ref().map_or(now_ms, |turn| turn.began_ms);
                writer.end_turn(*end, duration_ms.map_or(now_ms, |lasted| began_ms + i64::from(lasted)));
            }
        }
    }
    note(writer, Reflection::Reached { bookmark });
}

fn note(writer: &mut Writer<'_>, what: Reflection) {
    writer.record(Record::Mirrored { what });
}

fn log(writer: &mut Writer<'_>, memory: &mut Memory, item: &Item) {
    let mut logged = if item.is_oversized() { item.with_text(TOO_LARGE.to_owned()) } else { item.clone() };
    if let Content::ToolOutput { call_id, output, .. } = logged.content() {
        let mut calls = writer.state.slots.iter().rev().filter_map(|slot| slot.item.as_tool_call());
        if let Some(call) = calls.find(|call| call.id() == call_id) {
            logged = Item::tool_output(call_id, call.name(), output.clone());
        }
    }
    let id = writer.log_item_at(logged, item.at_ms.unwrap_or(writer.changes.at_ms));
    writer.record(Record::Shown { entries: vec![Entry { item: id, view: View::Plain, cut: None }] });

    let (window, turn) = (writer.state.window, writer.state.lasting.turn.as_ref());
    let (in_a_turn, lacks_request) = (turn.is_some(), turn.is_some_and(|turn| turn.request == NO_ITEM));
    if item.source == Source::User && lacks_request {
        note(writer, Reflection::Requested { item: id });
    }
    if let Some(call) = item.as_tool_call().filter(|call| BuiltIn::named(call.name()).is_none()) {
        let repeated = memory.calls.insert(call.fingerprint(), window).is_some_and(|last| last < window);
        if in_a_turn {
            note(writer, Reflection::Called { repeated });
        }
    }
}

/// `seen` is what the mirror made of the call. A search that never reached it found nothing.
fn count_answer(
    writer: &mut Writer<'_>,
    tool: &str,
    seen: Option<Option<Retrieval>>,
    failed: bool,
    duration_ms: u32,
) {
    let Some(BuiltIn::Stored(stored)) = BuiltIn::named(tool) else { return };
    if stored.writes() && !failed {
        note(writer, Reflection::Answered { effect: Effect::WroteNote });
    }
    let unseen = || {
        let mut retrieval = Retrieval::default();
        retrieval.miss = failed;
        stored.retrieves().then_some(retrieval)
    };
    let Some(mut retrieval) = seen.unwrap_or_else(unseen) else { return };
    retrieval.tool = tool.to_owned();
    retrieval.miss |= failed;
    retrieval.first_in_window = writer.state.awaits_first_retrieval();
    retrieval.duration_ms = duration_ms;
    note(writer, Reflection::Answered { effect: Effect::Retrieved });
    writer.report(EventKind::Retrieval(retrieval));
}

fn open_window(writer: &mut Writer<'_>, compacted: &Compacted) {
    let Compacted { strategy, trigger, .. } = *compacted;
    let source = if strategy == Strategy::FreshWindow { Source::Guidance } else { Source::Summary };
    let covers = (source == Source::Summary).then_some((1, writer.state.last_item));
    let kept = compacted.kept.iter().filter(|text| !text.is_empty());
    let slots: Vec<Slot> =
        kept.map(|text| Slot::whole(&Item { covers, ..Item::written(source, text) }, View::Plain)).collect();
    let (attribution, setup) = (writer.state.attribution.clone(), writer.state.setup.clone());

    let mut compaction = Compaction::default();
    compaction.trigger = trigger;
    compaction.outcome = CompactionOutcome::Ok;
    compaction.tokens_before = compacted.tokens_before;
    compaction.tokens_after = compacted.tokens_after;
    compaction.summary_tokens = compacted.summary_tokens;
    compaction.duration_ms = compacted.duration_ms;
    let lost = compacted.kept.as_ref().and_then(|_| identifiers_lost(&writer.state.slots, &slots, &setup));
    compaction.identifiers_lost = lost.map(|lost| count(lost as u64));
    let mut switch = WindowSwitch::default();
    switch.trigger = trigger;
    switch.notes_written = writer.state.notes_written;
    switch.carried_tokens = count(total(&slots));

    writer.report_under(strategy, EventKind::Compaction(compaction));
    writer.open_window(Cause::Compaction(strategy), attribution, setup, slots);
    if strategy == Strategy::FreshWindow {
        writer.report_under(strategy, EventKind::WindowSwitch(switch));
    }
}
