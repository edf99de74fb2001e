//! What is new in a request, and which turn that belongs to.

use transom_sdk::proxy::{Arrival, Start, Work};
use transom_sdk::{Api, Item};

use super::{Match, Matcher};
use crate::caller::Purpose;
use crate::json::Object;
use crate::wire::entry::{Entry, Kind};
use crate::wire::items::{instructions, items};
use crate::wording;

impl Matcher<'_> {
    /// What the request adds to its branch.
    pub(crate) fn arrival(&self, found: &Match) -> Arrival {
        let history = &self.body.history;
        let is_instruction = |entry: &&Entry<'_>| entry.kind == Kind::Instruction;
        let (known, new) = history.split_at(found.known);
        // A retry's last instructions have been logged already.
        let (new, repeated) =
            if new.iter().all(|entry| is_instruction(&entry)) { (&[][..], new) } else { (new, &[][..]) };
        let (opening, later) =
            known.split_at(known.iter().position(|entry| entry.kind == Kind::Reply).unwrap_or(known.len()));

        let mut new = items(new);
        if known.is_empty() && self.body.api == Api::Anthropic {
            // Claude Code keeps thinking through its compaction, though that is bound to a prompt that is gone.
            new.retain(|item| !is_thinking(item));
        }

        let mut arrival = Arrival::new(new, self.work(found));
        arrival.standing = instructions(opening.iter().chain(repeated));
        arrival.later_standing = instructions(later.iter());
        arrival.fixed_tokens = self.body.fixed_tokens();
        arrival.is_partial = self.caller.purpose != Purpose::Work || !self.caller.subagent.is_empty();
        if !self.could_be_anybodys(history.len()) {
            arrival.marks = self.request_marks();
        }
        arrival
    }

    /// It goes by the history alone, so that both arms count the same turns.
    fn work(&self, found: &Match) -> Work {
        let history = &self.body.history;
        let after_reply =
            history.iter().rposition(|entry| entry.kind == Kind::Reply).map_or(0, |last| last + 1);
        let new = &history[found.known.max(after_reply).max(self.summary.map_or(0, |at| at + 1))..];
        let said = new.iter().filter(|entry| entry.kind == Kind::Said);
        // opencode adds its nudge even where the user has just spoken.
        let (nudges, requests): (Vec<_>, Vec<_>) = said.partition(|entry| wording::is_nudge(entry));
        let has_results = new.iter().any(|entry| entry.kind == Kind::Result);
        match requests.is_empty() {
            _ if self.caller.purpose != Purpose::Work => Work::NewTurn,
            _ if self.is_subagents() && matches!(found.start, Start::Fork(_)) => Work::NewTurn,
            true if !nudges.is_empty() => Work::Afterthought,
            false if !has_results || new.iter().any(wording::is_interruption) => Work::NewTurn,
            _ => Work::SameTurn,
        }
    }
}

fn is_thinking(item: &Item) -> bool {
    let kind = item.native().map(|native| Object::parse(native.json()).text("type"));
    matches!(kind.as_deref(), Some("thinking" | "redacted_thinking"))
}
