//! From the other program's steps to a session's records and events. Pure.

use std::collections::HashMap;
use std::sync::Arc;

use transom_events::{CompactionOutcome, Retrieval};

use super::{Compacted, Step, TurnEnd, handover};
use crate::compaction;
use crate::engine::reporting::{Measured, NewWindow, PastCalls};
use crate::engine::writer::Writer;
use crate::item::{Content, Item, Source};
use crate::model::BuiltIn;
use crate::window::log::{Effect, NO_ITEM, Record, Reflection};
use crate::window::setup::Setup;
use crate::window::slot::{Entry, Slot, View};

const TOO_LARGE: &str = "[This was over the limit of 16 MiB, and was not kept.]";

/// What each call that the mirror answered found, if it was a retrieval, until the program logs it.
pub(super) type Retrievals = HashMap<String, Option<Retrieval>>;

pub(super) fn reflect<'a>(
    writer: &mut Writer<'_>,
    steps: impl Iterator<Item = &'a Step>,
    mut past_calls: PastCalls,
    retrievals: &mut Retrievals,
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
            Step::Item(item) => log(writer, &mut past_calls, item),
            Step::Spent(usage) => writer.record(Record::Spent { usage: *usage }),
            Step::Overflowed => record(writer, Reflection::Overflowed),
            Step::ToolAnswered { call_id, tool, failed, duration_ms } => {
                count_answer(writer, tool, retrievals.remove(call_id), *failed, *duration_ms);
            }
            Step::Compacted(compacted) => open_window(writer, compacted),
            Step::TurnEnded { end, duration_ms } => {
                let began_ms = writer.state.carried.turn.as_ref().map_or(now_ms, |turn| turn.began_ms);
                writer.end_turn(*end, duration_ms.map_or(now_ms, |lasted| began_ms + i64::from(lasted)));
            }
        }
    }
    record(writer, Reflection::Reached { bookmark });
}

fn record(writer: &mut Writer<'_>, what: Reflection) {
    writer.record(Record::Mirrored { what });
}

fn log(writer: &mut Writer<'_>, past_calls: &mut PastCalls, item: &Item) {
    let mut logged = if item.is_oversized() { item.with_text(TOO_LARGE.to_owned()) } else { item.clone() };
    if let Content::ToolOutput { call_id, output, .. } = logged.content() {
        let mut calls = writer.state.slots.iter().rev().filter_map(|slot| slot.item.as_tool_call());
        if let Some(call) = calls.find(|call| call.id() == call_id) {
            logged = Item::tool_output(call_id, call.name(), output.clone());
        }
    }
    let id = writer.log_item_at(logged, item.at_ms.unwrap_or(writer.changes.at_ms));
    writer.record(Record::Shown { entries: vec![Entry { item: id, view: View::Plain, cut: None }] });

    let (window, turn) = (writer.state.window, writer.state.carried.turn.as_ref());
    let (in_a_turn, lacks_request) = (turn.is_some(), turn.is_some_and(|turn| turn.request == NO_ITEM));
    if item.source == Source::User && lacks_request {
        record(writer, Reflection::Requested { item: id });
    }
    if let Some(call) = item.as_tool_call().filter(|call| BuiltIn::named(call.name()).is_none()) {
        let repeated = past_calls.is_repeat(call, window);
        if in_a_turn {
            record(writer, Reflection::Called { repeated });
        }
    }
}

/// Counts a tool's answer. `seen` is what the mirror recorded of the call. A search that never reached the
/// mirror counts as a miss.
fn count_answer(
    writer: &mut Writer<'_>,
    tool: &str,
    seen: Option<Option<Retrieval>>,
    failed: bool,
    duration_ms: u32,
) {
    let Some(BuiltIn::Stored(stored)) = BuiltIn::named(tool) else { return };
    if stored.writes() && !failed {
        record(writer, Reflection::Answered { effect: Effect::WroteNote });
    }
    let unseen = || {
        let mut retrieval = Retrieval::default();
        retrieval.miss = failed;
        stored.retrieves().then_some(retrieval)
    };
    let Some(mut retrieval) = seen.unwrap_or_else(unseen) else { return };
    retrieval.miss |= failed;
    writer.report_retrieval(tool, retrieval, duration_ms);
    record(writer, Reflection::Answered { effect: Effect::Retrieved });
}

fn open_window(writer: &mut Writer<'_>, compacted: &Compacted) {
    let Compacted { strategy, trigger, duration_ms, .. } = *compacted;
    let measured = Measured {
        strategy,
        trigger,
        outcome: CompactionOutcome::Ok,
        tokens_before: compacted.tokens_before.into(),
        tokens_after: compacted.tokens_after.into(),
        summary_tokens: compacted.summary_tokens.into(),
        duration_ms,
    };
    let kept = compacted.kept.as_deref().unwrap_or_default();
    let items = if compaction::row(strategy).starts_afresh {
        Vec::from(handover::split(kept).map(|text| Item::written(Source::Guidance, text)))
    } else {
        vec![Item { covers: Some((1, writer.state.last_item)), ..Item::written(Source::Summary, kept) }]
    };
    let slots =
        items.iter().filter(|item| !item.text().is_empty()).map(|item| Slot::whole(item, View::Plain));
    let new = NewWindow {
        attribution: writer.state.attribution.clone(),
        setup: writer.state.setup.clone(),
        slots: slots.collect(),
        is_readable: compacted.kept.is_some(),
    };
    writer.end_compaction(&measured, Some(new));
}
