//! Where a fork begins: its parent's log, cut off at an item.

use super::writer::Writer;
use crate::item::{Content, Item};
use crate::window::log::{Attribution, Record, WindowLog};
use crate::window::report::TurnEnd;
use crate::window::slot::{Entry, View};

/// Drops all that came after `item`. Returns the ids of the part of a reply that the cut leaves.
pub(crate) fn cut(log: &mut WindowLog, item: u64) -> Vec<u64> {
    let earlier = log.records.iter().take_while(|record| record.items().iter().all(|&id| id <= item)).count();
    let part_of_a_reply = match log.records.get(earlier) {
        Some(Record::Replied { items, .. }) => items.iter().copied().filter(|&id| id <= item).collect(),
        _ => Vec::new(),
    };
    // What followed the item, such as a request to compact, is the parent's alone. Only its turn's end stays.
    let last = log.records[..earlier].iter().rposition(|record| !record.items().is_empty());
    let kept = last.map_or(0, |last| last + 1);
    let ending = match log.records[kept..] {
        [Record::TurnEnded { .. }, ..] => 1,
        [Record::Erred { .. }, Record::TurnEnded { .. }, ..] => 2,
        _ => 0,
    };
    log.records.truncate(kept + ending);
    log.last_item = item;
    part_of_a_reply
}

/// Starts a fork: ends any turn that the cut left open without reporting it, and counts the fork as the
/// session `unit`.
pub(crate) fn begin(writer: &mut Writer<'_>, part_of_a_reply: Vec<Item>, unit: &str) {
    // Providers refuse a tool call or reasoning without the item that follows it.
    for item in part_of_a_reply.into_iter().filter(|item| matches!(item.content(), Content::Message { .. })) {
        let entry = Entry { item: item.id, view: View::Plain, cut: None };
        writer.state.items.insert(item.id, item);
        writer.record(Record::Shown { entries: vec![entry] });
    }
    writer.end_turn(TurnEnd::Cancelled, writer.changes.at_ms);
    let attribution = writer.state.attribution.clone();
    let session = attribution.session.clone().or_else(|| Some(unit.to_owned()));
    writer.reassign(Attribution { session, ..attribution }, writer.state.setup.settings.clone());
    writer.changes.events.clear();
}
