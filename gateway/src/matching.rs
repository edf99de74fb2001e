//! Finds where a request belongs, from the marks that earlier requests and replies left, and says what is new in it.

use transom_sdk::proxy::{Arrival, Mark, Start, Work};

use crate::caller::{Caller, Purpose};
use crate::trail::{Step, Trail, content, key_of};
use crate::wire::entry::{Entry, Kind, entries};
use crate::wire::items::items;
use crate::wire::reply::as_messages;
use crate::wire::request::Body;
use crate::{json, wording};

/// Nearly every request goes on from one of its last few entries, so those are looked up first.
const LIKELY_STEPS: usize = 12;

pub(crate) struct Matcher<'a> {
    body: &'a Body<'a>,
    caller: &'a Caller,
    trail: Trail,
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
        let mut trail = Trail::new(&[&api, caller.conversation.as_deref().unwrap_or_default(), &previous]);
        if !previous.is_empty() {
            let key = key_of(&["response", &previous]);
            trail.steps.push(Step { entries: 0, key, loose_key: key });
        }
        trail.follow(&body.history);
        let is_cleared = |entry: &Entry<'_>| entry.kind == Kind::Result && wording::is_cleared(entry);
        let summary =
            body.history.iter().rposition(|entry| entry.kind == Kind::Said && wording::is_summary(entry));
        Self { body, caller, trail, has_cleared_results: body.history.iter().any(is_cleared), summary }
    }

    pub(crate) fn likely_keys(&self) -> Vec<u64> {
        self.trail.steps.iter().rev().take(LIKELY_STEPS).flat_map(|step| self.keys_of(step)).collect()
    }

    pub(crate) fn all_keys(&self) -> Vec<u64> {
        let steps = self.trail.steps.iter().flat_map(|step| self.keys_of(step));
        steps
            .chain(self.trail.signs.iter().copied())
            .chain(self.line_key())
            .chain(self.summary_key())
            .collect()
    }

    /// The place where the history left off, if it is past any summary. `marks` are newest first.
    pub(crate) fn continuation(&self, marks: &[Mark]) -> Option<Match> {
        let mut steps =
            self.trail.steps.iter().rev().filter(|step| self.summary.is_none_or(|at| step.entries > at));
        let (step, found) = steps.find_map(|step| {
            let with_key = |key| Some(self.marks_at(step, key, marks)).filter(|found| !found.is_empty());
            Some((step, self.keys_of(step).find_map(with_key)?))
        })?;
        let heads = Vec::from_iter(found.iter().copied().filter(|mark| mark.is_head));
        let mark = match &heads[..] {
            _ if is_one_conversation(&found) => heads.first().or(found.first()),
            [only] => Some(only),
            _ => None,
        };
        Some(match mark.copied().cloned() {
            None => self.anew(None),
            Some(mark) if self.caller.purpose == Purpose::Work => {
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
        let signs =
            Vec::from_iter(marks.iter().filter(named).filter(|mark| self.trail.signs.contains(&mark.key)));
        let signed = signs.first().copied().filter(|_| is_one_conversation(&signs));

        let is_new_summary = self.summary.is_some() && with_key(self.summary_key()).is_none();
        let is_trimmed = self.summary.is_none() && signed.is_some();
        let latest = if self.caller.conversation.is_some() { with_key(self.line_key()) } else { signed };
        match latest.filter(|_| self.caller.purpose == Purpose::Work && (is_new_summary || is_trimmed)) {
            Some(mark) => Match { start: Start::Compacted(mark.clone()), known: 0 },
            None => self.anew(signed),
        }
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

    /// Marks the branch that this agent of the conversation worked in last.
    fn line_key(&self) -> Option<u64> {
        Some(key_of(&["line", self.caller.conversation.as_ref()?, &self.caller.subagent]))
    }

    /// Marks that a compaction has been counted. opencode's summary is the entry after its question.
    fn summary_key(&self) -> Option<u64> {
        let around = self.body.history[self.summary?..].iter().take(2);
        let said = around.enumerate().filter(|(index, entry)| *index == 0 || entry.kind == Kind::Reply);
        let said = Vec::from_iter(said.map(|(_, entry)| content(entry)));
        Some(key_of(&[
            "summary",
            self.caller.conversation.as_deref().unwrap_or_default(),
            &format!("{said:?}"),
        ]))
    }

    /// What the request adds to its branch.
    pub(crate) fn arrival(&self, found: &Match) -> Arrival {
        let history = &self.body.history;
        let is_instruction = |entry: &&Entry<'_>| entry.kind == Kind::Instruction;
        let (known, new) = history.split_at(found.known);
        // A retry's last instructions have been logged already, and a client may rewrite its opening ones.
        let (new, repeated) =
            if new.iter().all(|entry| is_instruction(&entry)) { (&[][..], new) } else { (new, &[][..]) };
        let opening = known.iter().take_while(|entry| entry.kind != Kind::Reply);
        let standing = opening.chain(repeated).filter(is_instruction);

        let mut arrival = Arrival::new(items(new), self.work(found.known));
        arrival.standing = standing.flat_map(|entry| items(std::slice::from_ref(entry))).collect();
        arrival.fixed_tokens = self.body.fixed_tokens();
        arrival.is_partial = self.caller.purpose != Purpose::Work || !self.caller.subagent.is_empty();
        if !self.could_be_anybodys(history.len()) {
            arrival.marks = self.request_marks();
        }
        arrival
    }

    /// It goes by the history alone, so that both arms count the same turns.
    fn work(&self, known: usize) -> Work {
        let history = &self.body.history;
        let after_reply =
            history.iter().rposition(|entry| entry.kind == Kind::Reply).map_or(0, |last| last + 1);
        let new = &history[known.max(after_reply).max(self.summary.map_or(0, |at| at + 1))..];
        let mut said = new.iter().filter(|entry| entry.kind == Kind::Said);
        let has_results = new.iter().any(|entry| entry.kind == Kind::Result);
        match said.next_back() {
            _ if self.caller.purpose != Purpose::Work => Work::NewTurn,
            Some(last) if wording::is_nudge(last) => Work::Afterthought,
            Some(_) if !has_results || new.iter().any(wording::is_interruption) => Work::NewTurn,
            _ => Work::SameTurn,
        }
    }

    /// What a retry of this request will be found by.
    pub(crate) fn request_marks(&self) -> Vec<u64> {
        if self.caller.purpose != Purpose::Work {
            return Vec::new();
        }
        self.trail.newest_keys().into_iter().chain(self.line_key()).chain(self.summary_key()).collect()
    }

    /// What a request that echoes this reply will be found by.
    pub(crate) fn reply_marks(&self, whole: &str) -> Vec<u64> {
        let (api, mut trail) = (self.body.api, self.trail.clone());
        let messages = as_messages(api, whole);
        trail.signs.clear();
        trail.follow(&entries(api, &Vec::from_iter(messages.iter().map(String::as_str))));
        let stored =
            self.body.is_stored().then(|| key_of(&["response", &json::Object::parse(whole).text("id")]));
        trail.newest_keys().into_iter().chain(trail.signs).chain(stored).collect()
    }
}

fn is_one_conversation(marks: &[&Mark]) -> bool {
    marks.windows(2).all(|pair| pair[0].conversation == pair[1].conversation)
}
