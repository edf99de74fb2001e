//! The `fresh_window` strategy: start again with the task, and look the rest up. It calls no model.

use transom_events::Trigger;

use super::draft::{Draft, in_order, rounds};
use super::{Drafted, OldWindow, Plan};
use crate::item::{Item, Source};
use crate::model::BuiltIn;
use crate::text::frame::Frame;
use crate::text::tokens::{estimate_tokens, head, tail};
use crate::window::Note;
use crate::window::slot::{Slot, View, total};

/// The tokens of a note's frame, and of the remark that it was cut.
const NOTE_OVERHEAD: u64 = 48;

#[derive(Debug)]
struct FreshWindow;

pub(super) fn plan(_: &OldWindow<'_>) -> Box<dyn Plan> {
    Box::new(FreshWindow)
}

impl Plan for FreshWindow {
    fn rebuild(&self, old: &OldWindow<'_>, draft: Draft<'_>, notes: &[Note]) -> Result<Drafted, String> {
        Ok((next_window(old, draft, notes), None))
    }
}

fn next_window(old: &OldWindow<'_>, mut draft: Draft<'_>, notes: &[Note]) -> Vec<Slot> {
    let state = old.state;
    let carries = old.settings.carry_task;
    // A request that the model has yet to see belongs to the new window, whatever is carried over.
    let is_unseen = state.carried.turn.as_ref().is_some_and(|turn| !turn.has_reply);
    let request = match (carries, is_unseen) {
        (true, _) => draft.live_request(),
        (false, true) => draft.open_request(),
        (false, false) => Vec::new(),
    };

    let window = (state.window + 1).to_string();
    let attributes = [("window_id", window.as_str()), ("previous_window_id", &state.window.to_string())];
    let mut slots = draft.introduction(
        &attributes,
        &introduction(old, &draft, notes, request.last().is_some_and(|slot| slot.entry.view == View::Plain)),
    );
    if !carries {
        slots.extend(request);
        return slots;
    }

    let share = draft.allow(draft.budget.round().min(draft.budget.room() / 2));
    let notes = quote_notes(notes, if request.is_empty() { share } else { share / 2 });
    let mut left = share.saturating_sub(total(&notes));
    slots.extend(draft.take(notes));

    // If the last round only saved notes or asked for this window, the real work is in an earlier one.
    let is_work = |round: &&[Slot]| {
        round.iter().filter_map(|slot| slot.item.tool_name()).any(|name| state.setup.is_host_tool(name))
    };
    let last = rounds(state).next().filter(|round| !only_asks_for_a_window(round));
    let work = rounds(state).find(is_work).filter(|_| !last.as_ref().is_some_and(is_work));
    let mut pieces = vec![request];
    for (round, part) in [(last, if work.is_some() { 3 } else { 1 }), (work, 1)] {
        let carried = draft.round(round.unwrap_or_default(), left / part);
        left -= total(&carried);
        pieces.push(carried);
    }
    pieces.push(draft.last_exchange(draft.budget.room() / 6));
    slots.extend(in_order(pieces));
    slots
}

/// A small model that finds such a round at the end of its new window does the same again.
fn only_asks_for_a_window(round: &[Slot]) -> bool {
    round.iter().all(|slot| match slot.item.tool_name() {
        Some(name) => name == BuiltIn::NewContext.name(),
        None => slot.source() != Source::Model || slot.item.text().trim().is_empty(),
    })
}

fn introduction(old: &OldWindow<'_>, draft: &Draft<'_>, notes: &[Note], has_request: bool) -> String {
    let mut lines = vec![match old.trigger {
        Trigger::Model => "This is the new window that you asked for; do not ask again.".to_owned(),
        _ => "This is a new window. The earlier conversation is no longer in view.".to_owned(),
    }];
    if draft.offer.history {
        lines.push(format!(
            "Your history holds {} items in {} earlier window(s). Find things in it with \
             history_search_contents, using a few keywords, and read them with history_read_item.",
            old.state.last_item, old.state.window,
        ));
    }
    if draft.offer.notes && !notes.is_empty() {
        lines.push("You have notes: notes_list_files_by_prefix lists them.".to_owned());
    }
    if has_request {
        lines.push("The user's current request follows. One quoted as earlier is past.".to_owned());
    }
    lines.join("\n")
}

/// The newest notes that fit in `allowance`, as one message.
pub(crate) fn quote_notes(notes: &[Note], allowance: u64) -> Vec<Slot> {
    let mut quoted: Vec<String> = Vec::new();
    let mut slots = Vec::new();
    for note in notes {
        let path_tokens = estimate_tokens(&note.path);
        let room = allowance.saturating_sub(total(&slots) + NOTE_OVERHEAD + path_tokens);
        quoted.push(Frame::Note.around(&[("path", &note.path)], &shortened(&note.text, room)));
        let slot = Slot::whole(&Item::written(Source::Guidance, quoted.join("\n")), View::Plain);
        if room == 0 || slot.tokens > allowance {
            break;
        }
        slots = vec![slot];
    }
    slots
}

/// A note often begins with the goal, and is then added to. So its start is kept, and more of its end.
fn shortened(text: &str, room: u64) -> String {
    if head(text, room).len() == text.len() {
        return text.to_owned();
    }
    format!("{}\n[… notes_read_file has the rest …]\n{}", head(text, room / 5), tail(text, room / 5 * 4))
}
