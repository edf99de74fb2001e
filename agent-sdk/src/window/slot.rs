//! An item as one window shows it.

use serde::{Deserialize, Serialize};

use crate::item::{Item, Part, Source};
use crate::text::frame::Frame;
use crate::text::redact::redact;
use crate::text::tokens::{head, tail};

/// The tokens of the marker in the middle of a cut item, with the item's frame.
const MARK_TOKENS: u64 = 56;

/// A window's reference to an item of the log. It is stored, so a resumed session sends the same bytes.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Entry {
    pub item: u64,
    #[serde(default, skip_serializing_if = "View::is_received")]
    pub view: View,
    /// The bytes of text kept from the start and from the end.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub cut: Option<(usize, usize)>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum View {
    /// With the provider's own form.
    #[default]
    Received,
    /// Without the provider's own form, which another server, or this one, would refuse.
    Plain,
    /// A finished request, quoted.
    Past,
    /// A request that went unanswered, quoted.
    Interrupted,
    /// Part of what a provider's compaction returned. Such slots open the window, just as they came.
    Provided,
}

impl View {
    pub(crate) fn frame(self) -> Option<Frame> {
        match self {
            Self::Past => Some(Frame::EarlierRequest),
            Self::Interrupted => Some(Frame::InterruptedRequest),
            Self::Received | Self::Plain | Self::Provided => None,
        }
    }

    fn is_received(&self) -> bool {
        *self == Self::Received
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Slot {
    pub entry: Entry,
    /// As logged.
    pub item: Item,
    /// As sent.
    pub shown: Item,
    /// The estimated size of `shown`.
    pub tokens: u64,
}

impl Slot {
    /// `readable` says that the window has the history tools, so a cut can point at them.
    pub(crate) fn new(entry: Entry, item: Item, readable: bool) -> Self {
        let shown = show(&entry, &item, readable);
        Self { tokens: shown.estimated_tokens(), entry, item, shown }
    }

    pub(crate) fn whole(item: &Item, view: View) -> Self {
        Self::new(Entry { item: item.id, view, cut: None }, item.clone(), false)
    }

    /// Shows the item whole if that takes at most `allowance`, and otherwise its head and tail.
    pub(crate) fn within(item: &Item, view: View, allowance: u64, readable: bool) -> Self {
        let whole = Self::whole(item, view);
        if whole.tokens <= allowance.max(MARK_TOKENS) {
            return whole;
        }
        let text = item.text();
        let half = allowance.saturating_sub(MARK_TOKENS) / 2;
        let start = head(&text, half);
        let end = tail(&text[start.len()..], half);
        Self::new(Entry { item: item.id, view, cut: Some((start.len(), end.len())) }, item.clone(), readable)
    }

    pub(crate) fn source(&self) -> Source {
        self.item.source
    }

    /// Whether the provider is told that it is the model's, as the SDK's placeholders are too.
    pub(crate) fn is_models(&self) -> bool {
        self.source() == Source::Model || self.item.is_assistants()
    }

    /// The same slot for another window on the same server, or `None` if that would refuse it there.
    pub(crate) fn carried(&self, readable: bool) -> Option<Self> {
        let is_reply = self.source() == Source::Model && self.entry.view == View::Received;
        if is_reply && self.item.native().is_none_or(|native| native.is_movable) {
            return Some(Self::new(self.entry.clone(), self.item.clone(), readable));
        }
        self.plain(readable)
    }

    /// The same slot for a window on any server, or `None` if it has no plain form.
    pub(crate) fn plain(&self, readable: bool) -> Option<Self> {
        let view = if self.entry.view.frame().is_some() { self.entry.view } else { View::Plain };
        let entry = Entry { view, ..self.entry.clone() };
        let is_plain = self.item.opaque_kind().is_none() && self.entry.view != View::Provided;
        is_plain.then(|| Self::new(entry, self.item.clone(), readable))
    }
}

pub(crate) fn total(slots: &[Slot]) -> u64 {
    slots.iter().map(|slot| slot.tokens).sum()
}

/// Shares `allowance` between a round's results. Small ones stay whole, and the rest split what is left.
pub(crate) fn share_out(outputs: &[&Item], view: View, allowance: u64, readable: bool) -> Vec<Slot> {
    let mut sizes: Vec<u64> = outputs.iter().map(|output| output.estimated_tokens()).collect();
    sizes.sort_unstable();
    let mut left = allowance;
    let mut each = u64::MAX;
    for (index, &size) in sizes.iter().enumerate() {
        let share = left / (sizes.len() - index) as u64;
        if size > share {
            each = share;
            break;
        }
        left -= size;
    }
    outputs.iter().map(|output| Slot::within(output, view, each, readable)).collect()
}

/// Splits a window where it can be cut: a reply stays with the results of its calls.
pub(crate) fn steps(slots: &[Slot]) -> impl DoubleEndedIterator<Item = &[Slot]> {
    slots.chunk_by(|first, second| {
        matches!((first.source(), second.source()), (Source::Model, Source::Model) | (_, Source::Tool))
    })
}

fn show(entry: &Entry, item: &Item, readable: bool) -> Item {
    let mut shown = match entry.cut {
        Some(cut) => item.with_text(cut_text(item, cut, readable)),
        None => item.clone(),
    };
    if let Some(frame) = entry.view.frame() {
        shown = shown.with_text(frame.around(&[], &shown.text()));
    } else if item.source == Source::Summary && item.opaque_kind().is_none() {
        let covers = item.covers.map(|(first, last)| format!("{first}-{last}")).unwrap_or_default();
        shown = shown.with_text(Frame::Summary.around(&[("covers_items", &covers)], &shown.text()));
    }
    let lasts = entry.view == View::Plain && item.native().is_some_and(|native| native.is_lasting);
    if !(lasts || matches!(entry.view, View::Received | View::Provided)) || entry.cut.is_some() {
        shown.native = None;
        shown.is_foreign = item.as_tool_call().is_some();
    }
    shown
}

fn cut_text(item: &Item, (head_bytes, tail_bytes): (usize, usize), readable: bool) -> String {
    let text = item.text();
    let start = text.get(..head_bytes).unwrap_or_default();
    let end = text.get(text.len().saturating_sub(tail_bytes)..).unwrap_or_default();
    let characters = text.chars().count().saturating_sub(start.chars().count() + end.chars().count());
    let attachments = item.parts().iter().filter(|part| part.is_attachment());
    let (images, files): (Vec<&Part>, Vec<&Part>) =
        attachments.partition(|part| matches!(part, Part::Image(_)));
    let and = |parts: Vec<&Part>, kind| match parts.len() {
        0 => String::new(),
        count => format!(" and {count} {kind}(s)"),
    };
    let (images, files) = (and(images, "image"), and(files, "file"));
    let cure = if readable {
        // `history_read_item` counts its offset in redacted text.
        let offset = redact(start).chars().count();
        format!("history_read_item has them: item_id {}, offset_chars {offset}", item.id)
    } else {
        "ask for a smaller part to see them".to_owned()
    };
    format!("{start}\n[… {characters} characters{images}{files} left out; {cure} …]\n{end}")
}
