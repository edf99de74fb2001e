//! Finds where a request belongs, from the marks that earlier requests and replies left, and says what is new in it.

mod arrival;
mod endings;
mod marks;

use transom_sdk::proxy::{Mark, Start};

use crate::caller::{Caller, Purpose};
use crate::trail::{Sign, Step, Trail, key_of};
use crate::wire::entry::{Entry, Kind};
use crate::wire::request::Body;
use crate::wording;

/// Nearly every request goes on from one of its last few entries, so those are looked up first.
const LIKELY_STEPS: usize = 12;

pub(crate) struct Matcher<'a> {
    body: &'a Body<'a>,
    caller: &'a Caller,
    trail: Trail,
    /// A key for the instructions, if the request names neither a conversation nor an earlier response.
    setting: Option<u64>,
    has_cleared_results: bool,
    /// The position of the summary that the client's own compaction left, if the history has one.
    summary: Option<usize>,
}

/// Where a request belongs, and how many entries of its history are known there.
pub(crate) struct Match {
    pub start: Start,
    known: usize,
}

impl<'a> Matcher<'a> {
    pub(crate) fn new(body: &'a Body<'a>, caller: &'a Caller) -> Self {
        let (api, previous) = (format!("{:?}", body.api), body.fields.text("previous_response_id"));
        let scope = [&api, caller.conversation.as_deref().unwrap_or_default(), &previous];
        let is_named = caller.conversation.is_some() || !previous.is_empty();
        let setting = (!is_named).then(|| key_of(&Vec::from_iter(body.instructions())));
        let mut trail = Trail::new(&scope, setting.unwrap_or(0));
        if !previous.is_empty() {
            let key = key_of(&["response", &previous]);
            trail.steps.push(Step { entries: 0, key, loose_key: key });
        }
        trail.follow(&body.history);
        let is_cleared = |entry: &Entry<'_>| entry.kind == Kind::Result && wording::is_cleared(entry);
        let summary = summary_in(&body.history);
        let has_cleared_results = body.history.iter().any(is_cleared);
        Self { body, caller, trail, setting, has_cleared_results, summary }
    }

    pub(crate) fn likely_keys(&self) -> Vec<u64> {
        let steps = self.trail.steps.iter().rev().take(LIKELY_STEPS).flat_map(|step| self.keys_of(step));
        steps.chain(self.line_key().filter(|_| self.is_subagents())).chain(self.plain_opening_key()).collect()
    }

    pub(crate) fn all_keys(&self) -> Vec<u64> {
        let steps = self.trail.steps.iter().flat_map(|step| self.keys_of(step));
        let latest = self.latest_key().filter(|_| self.caller.purpose != Purpose::Work);
        let others = [self.line_key(), self.summary_key(), self.compacting_key(), self.source_key(), latest];
        let others = others.into_iter().chain([self.plain_opening_key(), self.ending_key()]);
        steps.chain(self.trail.signs.iter().map(|sign| sign.key)).chain(others.flatten()).collect()
    }

    /// The place where the history left off, if it is past any summary. `marks` are newest first.
    pub(crate) fn continuation(&self, marks: &[Mark]) -> Option<Match> {
        let (step, found) = self.last_known_step(marks)?;
        let heads = Vec::from_iter(found.iter().copied().filter(|mark| mark.is_head));
        let mark = match &heads[..] {
            _ if is_one_conversation(&found) => heads.first().or(found.first()),
            [only] => Some(only),
            // Conversations that have said the same and hidden nothing are interchangeable.
            [newest, ..] if heads.iter().all(|head| self.is_plain_opening(head, marks)) => Some(newest),
            _ => None,
        };
        Some(match mark.copied().cloned() {
            None => self.anew(None),
            // A second compaction can leave the very words that the first did.
            Some(mark) if !mark.is_head && self.has_new_summary(marks) => return None,
            Some(mark) if self.caller.purpose == Purpose::Work && !self.is_new_subagents(marks) => {
                Match { start: Start::At(mark), known: step.entries }
            }
            Some(mark) => Match { start: Start::Fork(mark), known: step.entries },
        })
    }

    /// The place of a history that goes on from no mark: the client has compacted it, or else it is new.
    pub(crate) fn otherwise(&self, marks: &[Mark]) -> Match {
        let with_key = |key: Option<u64>| marks.iter().find(|mark| Some(mark.key) == key);
        let named =
            |mark: &&Mark| self.caller.conversation.as_ref().is_none_or(|id| *id == mark.conversation);
        let ending = self.ending_key();
        let is_sign = |mark: &&Mark| {
            self.trail.signs.iter().any(|sign| sign.key == mark.key) || Some(mark.key) == ending
        };
        let signs = Vec::from_iter(marks.iter().filter(named).filter(is_sign));
        let signed = signs.first().copied().filter(|_| is_one_conversation(&signs));
        let signed = signed.or_else(|| with_key(self.source_key()));
        if self.caller.purpose != Purpose::Work {
            // LangChain asks for its summary with nothing that tells whose it is. Only its tokens are at stake.
            return self.anew(signed.or_else(|| with_key(self.latest_key())));
        }

        let is_trimmed = self.summary.is_none() && signed.is_some() && self.may_see_the_past(&signs);
        let latest = if self.caller.conversation.is_some() { with_key(self.line_key()) } else { signed };
        match latest.filter(|_| is_trimmed || self.has_new_summary(marks)) {
            Some(mark) => Match { start: Start::Compacted(mark.clone()), known: 0 },
            None => self.anew(signed),
        }
    }

    /// The furthest step that has marks, and those marks.
    fn last_known_step<'m>(&self, marks: &'m [Mark]) -> Option<(&Step, Vec<&'m Mark>)> {
        let steps =
            self.trail.steps.iter().rev().filter(|step| self.summary.is_none_or(|at| step.entries > at));
        let mut known = steps.filter_map(|step| {
            let with_key = |key| Some(self.marks_at(step, key, marks)).filter(|found| !found.is_empty());
            Some((step, self.keys_of(step).find_map(with_key)?))
        });
        let (step, found) = known.next()?;
        if self.caller.conversation.is_some() || found.iter().any(|mark| mark.is_head) {
            return Some((step, found));
        }
        // Another chat may once have sent these very words. One that still waits at the last reply is the likelier.
        let answered = self.answered().len();
        let is_waiting =
            |mark: &&Mark| mark.is_head && found.iter().all(|other| other.conversation != mark.conversation);
        let at_last_reply = known.take_while(|(step, _)| step.entries >= answered).last();
        let waiting = at_last_reply.filter(|(_, marks)| marks.iter().any(is_waiting));
        Some(waiting.unwrap_or((step, found)))
    }

    /// Words are enough to count a session by, but it takes an id to be shown its past. They may be an app's canned
    /// replies, which the model once gave to somebody else.
    fn may_see_the_past(&self, found: &[&Mark]) -> bool {
        let is_found = |sign: &Sign| found.iter().any(|mark| mark.key == sign.key);
        self.caller.conversation.is_some() || self.trail.signs.iter().any(|sign| sign.is_id && is_found(sign))
    }

    fn is_plain_opening(&self, head: &Mark, marks: &[Mark]) -> bool {
        let key = self.plain_opening_key();
        marks
            .iter()
            .any(|mark| Some(mark.key) == key && mark.is_head && mark.conversation == head.conversation)
    }

    fn is_subagents(&self) -> bool {
        !self.caller.subagent.is_empty()
    }

    /// A sub-agent may begin with a copy of its parent's history, and must not take its parent's branch.
    fn is_new_subagents(&self, marks: &[Mark]) -> bool {
        let line = self.line_key();
        self.is_subagents() && marks.iter().all(|mark| Some(mark.key) != line)
    }

    /// Whether the agent goes on from a compaction of its own that has yet to be counted.
    fn has_new_summary(&self, marks: &[Mark]) -> bool {
        let (counted, asked) = (self.summary_key(), self.compacting_key());
        let newest = marks.iter().map(|mark| Some(mark.key)).find(|key| [counted, asked].contains(key));
        self.caller.purpose == Purpose::Work && counted.is_some() && newest != Some(counted)
    }

    fn anew(&self, sign: Option<&Mark>) -> Match {
        let known = self.caller.conversation.clone().or_else(|| sign.map(|mark| mark.conversation.clone()));
        Match { start: Start::New(known.unwrap_or_else(|| uuid::Uuid::now_v7().to_string())), known: 0 }
    }

    /// Without an id, an opening that no reply of ours follows could be anybody's. It only matches its own retry.
    fn marks_at<'m>(&self, step: &Step, key: u64, marks: &'m [Mark]) -> Vec<&'m Mark> {
        let found = marks.iter().filter(|mark| mark.key == key);
        let is_whole = self.trail.steps.last().is_some_and(|last| last.key == step.key);
        found.filter(|mark| !self.could_be_anybodys(step.entries) || (is_whole && mark.is_head)).collect()
    }

    fn could_be_anybodys(&self, entries: usize) -> bool {
        self.caller.conversation.is_none()
            && !self.body.fields.has("previous_response_id")
            && self.body.history[..entries].iter().all(|entry| entry.kind != Kind::Reply)
    }

    fn keys_of(&self, step: &Step) -> impl Iterator<Item = u64> + use<> {
        [step.key].into_iter().chain(self.has_cleared_results.then_some(step.loose_key))
    }
}

/// A summary comes before any reply, so the same words later on are the user's own.
fn summary_in(history: &[Entry<'_>]) -> Option<usize> {
    let first_reply = history.iter().position(|entry| entry.kind == Kind::Reply).unwrap_or(history.len());
    let is_summary = |(position, entry): (usize, &Entry<'_>)| {
        entry.kind == Kind::Said
            && (wording::is_sealed_summary(entry) || (position < first_reply && wording::is_summary(entry)))
    };
    history.iter().enumerate().rposition(is_summary)
}

fn is_one_conversation(marks: &[&Mark]) -> bool {
    marks.windows(2).all(|pair| pair[0].conversation == pair[1].conversation)
}
