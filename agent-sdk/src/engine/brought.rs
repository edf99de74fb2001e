//! A conversation that a host or a proxy brings to a session. All of it is logged, and the window gets what a
//! provider would accept.

use super::writer::{INTERRUPTED, Writer};
use crate::compaction;
use crate::item::{Content, Item, OpaqueKind, Source, ToolOutput};
use crate::text::frame::Frame;
use crate::window::log::Record;
use crate::window::setup::Setup;
use crate::window::slot::{Entry, Slot, View, share_out};
use crate::window::state::State;

const INTRODUCTION: &str = "The conversation so far follows.";

enum Placed {
    Shown(Slot),
    LoggedOnly(Item),
}

pub(crate) fn log(writer: &mut Writer<'_>, items: &[Item]) {
    let mut entries = Vec::new();
    for placed in place(writer.state, items) {
        let (item, entry) = match placed {
            Placed::Shown(slot) => (slot.item, Some(slot.entry)),
            Placed::LoggedOnly(item) => (item, None),
        };
        let at_ms = item.at_ms.unwrap_or(writer.changes.at_ms);
        if entry.as_ref().is_some_and(|entry| entry.view == View::Provided) {
            // A provider's block stands for all that came before it, and must come first.
            entries.clear();
        }
        let covers = (item.source == Source::Summary).then_some((1, writer.state.last_item + 1));
        let item = writer.log_item_at(Item { covers, ..item }, at_ms);
        entries.extend(entry.map(|entry| Entry { item, ..entry }));
    }
    if !entries.is_empty() {
        writer.record(Record::Shown { entries });
    }
}

/// The slots of a new window that holds these items, which have yet to be logged.
pub(super) fn slots(state: &State, items: &[Item]) -> Vec<Slot> {
    let shown = place(state, items).into_iter().filter_map(|placed| match placed {
        Placed::Shown(slot) => Some(slot),
        Placed::LoggedOnly(_) => None,
    });
    shown.collect()
}

/// A proxy's agent wrote its history for this very provider, so that goes as it is.
fn place(state: &State, items: &[Item]) -> Vec<Placed> {
    let is_proxied = state.setup.proxied.is_some();
    let view = if is_proxied { View::Received } else { View::Plain };
    let place_said = |item: &Item| match item.opaque_kind() {
        _ if is_proxied => Placed::Shown(Slot::whole(item, view)),
        Some(OpaqueKind::Compaction) => {
            Placed::Shown(Slot::whole(&Item { source: Source::Summary, ..item.clone() }, View::Provided))
        }
        None if item.source != Source::Instructions => Placed::Shown(Slot::whole(item, view)),
        _ => Placed::LoggedOnly(item.clone()),
    };
    let is_one_step = |first: &Item, second: &Item| {
        matches!((first.source, second.source), (Source::Model, Source::Model) | (_, Source::Tool))
    };
    let mut placed = Vec::new();
    for step in items.chunk_by(is_one_step) {
        let (given, said): (Vec<&Item>, Vec<&Item>) =
            step.iter().partition(|item| item.source == Source::Tool);
        placed.extend(said.iter().map(|item| place_said(item)));
        let (outputs, orphans) = paired(&said, given);
        let allowance = compaction::budget(state, &state.setup.settings).round();
        let outputs = share_out(&Vec::from_iter(&outputs), view, allowance, state.setup.offer.history);
        placed.extend(outputs.into_iter().map(Placed::Shown));
        placed.extend(orphans.into_iter().cloned().map(Placed::LoggedOnly));
    }
    // Several chat templates refuse a conversation that the model begins.
    let first = placed.iter().find(|placed| matches!(placed, Placed::Shown(_)));
    if !is_proxied && matches!(first, Some(Placed::Shown(slot)) if slot.source() == Source::Model) {
        let introduction = Item::written(Source::Guidance, Frame::ContextWindow.around(&[], INTRODUCTION));
        placed.insert(0, Placed::Shown(Slot::whole(&introduction, view)));
    }
    placed
}

/// One output for each call of a step, and then the outputs that have no call.
fn paired<'a>(said: &[&Item], mut given: Vec<&'a Item>) -> (Vec<Item>, Vec<&'a Item>) {
    let mut outputs = Vec::new();
    for call in said.iter().filter_map(|item| item.as_tool_call()) {
        let named = |output| Item::tool_output(call.id(), call.name(), output);
        let answer = given.iter().enumerate().find_map(|(index, item)| match item.content() {
            Content::ToolOutput { call_id, output, .. } if call_id == call.id() => {
                Some((index, output.clone()))
            }
            _ => None,
        });
        outputs.push(match answer {
            Some((index, output)) => Item { content: named(output).content, ..given.remove(index).clone() },
            None => named(ToolOutput::error(INTERRUPTED)),
        });
    }
    (outputs, given)
}

/// A warning, if the history has a system message that the agent's own instructions lack.
pub(crate) fn unsent_instructions(items: &[Item], setup: &Setup) -> Option<String> {
    let is_unsent =
        |item: &Item| item.source == Source::Instructions && !setup.instructions.contains(item.text().trim());
    let warning = "a system message in `history` is logged but not sent; give it as the agent's instructions";
    items.iter().any(is_unsent).then(|| warning.to_owned())
}
