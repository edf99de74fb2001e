//! A conversation that a host brings to a new session. All of it is logged, and the window gets what a
//! provider would accept.

use super::writer::{INTERRUPTED, Writer};
use crate::compaction;
use crate::item::{Content, Item, OpaqueKind, Source, ToolOutput};
use crate::text::frame::Frame;
use crate::window::log::Record;
use crate::window::setup::Setup;
use crate::window::slot::{Slot, View, share_out};

const INTRODUCTION: &str = "The conversation so far follows.";

pub(crate) fn log(writer: &mut Writer<'_>, items: &[Item]) {
    let mut slots = Vec::new();
    let is_one_step = |first: &Item, second: &Item| {
        matches!((first.source, second.source), (Source::Model, Source::Model) | (_, Source::Tool))
    };
    for step in items.chunk_by(is_one_step) {
        let (outputs, said): (Vec<&Item>, Vec<&Item>) =
            step.iter().partition(|item| item.source == Source::Tool);
        for item in &said {
            log_said(writer, item, &mut slots);
        }
        slots.extend(log_outputs(writer, &said, outputs));
    }
    // Several chat templates refuse a conversation that the model begins.
    if slots.first().is_some_and(|slot| slot.source() == Source::Model) {
        let introduction = Item::written(Source::Guidance, Frame::ContextWindow.around(&[], INTRODUCTION));
        slots.insert(0, Slot::whole(&logged(writer, introduction), View::Plain));
    }
    if !slots.is_empty() {
        writer.record(Record::Shown { entries: slots.into_iter().map(|slot| slot.entry).collect() });
    }
}

fn log_said(writer: &mut Writer<'_>, item: &Item, slots: &mut Vec<Slot>) {
    if item.opaque_kind() == Some(OpaqueKind::Compaction) {
        // A provider's block stands for all that came before it, and must come first.
        let covers = Some((1, writer.state.last_item + 1));
        let block = logged(writer, Item { source: Source::Summary, covers, ..item.clone() });
        *slots = vec![Slot::whole(&block, View::Provided)];
        return;
    }
    let item = logged(writer, item.clone());
    if item.source != Source::Instructions {
        slots.extend(Slot::whole(&item, View::Plain).carried(writer.state.setup.offer.history));
    }
}

/// Gives each call of a step one output, cut to fit together. An output that has no call is only logged.
fn log_outputs(writer: &mut Writer<'_>, said: &[&Item], mut given: Vec<&Item>) -> Vec<Slot> {
    let mut outputs = Vec::new();
    for call in said.iter().filter_map(|item| item.as_tool_call()) {
        let answer = given.iter().enumerate().find_map(|(index, item)| match item.content() {
            Content::ToolOutput { call_id, output, .. } if call_id == call.id() => {
                Some((index, output.clone()))
            }
            _ => None,
        });
        let at_ms = answer.as_ref().and_then(|(index, _)| given.remove(*index).at_ms);
        let output = answer.map_or_else(|| ToolOutput::error(INTERRUPTED), |(_, output)| output);
        outputs.push(logged(writer, Item { at_ms, ..Item::tool_output(call.id(), call.name(), output) }));
    }
    for orphan in given {
        logged(writer, orphan.clone());
    }
    let state = &*writer.state;
    let allowance = compaction::budget(state, &state.setup.settings).round();
    share_out(&Vec::from_iter(&outputs), View::Plain, allowance, state.setup.offer.history)
}

fn logged(writer: &mut Writer<'_>, item: Item) -> Item {
    let id = writer.log_item_at(item.clone(), item.at_ms.unwrap_or(writer.changes.at_ms));
    Item { id, ..item }
}

/// A warning, if the history has a system message that the agent's own instructions lack.
pub(crate) fn unsent_instructions(items: &[Item], setup: &Setup) -> Option<String> {
    let is_unsent =
        |item: &Item| item.source == Source::Instructions && !setup.instructions.contains(item.text().trim());
    let warning = "a system message in `history` is logged but not sent; give it as the agent's instructions";
    items.iter().any(is_unsent).then(|| warning.to_owned())
}
