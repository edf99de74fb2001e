//! The marks that a request and its reply leave, for later requests to be found by.

use super::Matcher;
use crate::caller::Purpose;
use crate::trail::{content, key_of};
use crate::wire::entry::{Entry, Kind, entries};
use crate::wire::reply::as_messages;
use crate::{json, wording};

impl Matcher<'_> {
    /// What a retry of this request will be found by.
    pub(crate) fn request_marks(&self) -> Vec<u64> {
        if self.caller.purpose != Purpose::Work {
            return Vec::new();
        }
        let keys = self.trail.newest_keys().into_iter().chain(self.line_key());
        keys.chain(self.summary_key()).chain(self.latest_key()).collect()
    }

    /// What a request that echoes this reply will be found by.
    pub(crate) fn reply_marks(&self, whole: &str, has_hidden_calls: bool) -> Vec<u64> {
        let (api, mut trail) = (self.body.api, self.trail.clone());
        let messages = as_messages(api, whole);
        trail.signs.clear();
        let reply = entries(api, &Vec::from_iter(messages.iter().map(String::as_str)));
        trail.follow(&reply);
        let mut marks = trail.newest_keys();
        if trail.signs.is_empty() {
            marks.extend(self.ending_marks(&reply));
        }
        if self.could_be_anybodys(self.body.history.len()) && !has_hidden_calls {
            marks.extend(trail.steps.last().map(|step| plain_key(step.key)));
        }
        if self.body.is_stored() {
            let id = json::Object::parse(whole).text("id");
            marks.push(key_of(&["response", &id]));
            marks.extend(has_hidden_calls.then(|| key_of(&["joined response", &id])));
        }
        marks.extend(trail.signs.iter().map(|sign| sign.key));
        marks
    }

    /// Marks the response that the request names, if the gateway put that together or kept calls out of it.
    pub(crate) fn joined_response_key(&self) -> Option<u64> {
        let id = self.body.fields.text("previous_response_id");
        (!id.is_empty()).then(|| key_of(&["joined response", &id]))
    }

    /// Marks the history's first exchange, in each conversation where nothing was hidden in that.
    pub(super) fn plain_opening_key(&self) -> Option<u64> {
        let history = &self.body.history;
        let first_reply = history.iter().position(|entry| entry.kind == Kind::Reply)?;
        let entries =
            first_reply + history[first_reply..].iter().take_while(|entry| entry.kind == Kind::Reply).count();
        let step = self.trail.steps.iter().find(|step| step.entries == entries)?;
        self.caller.conversation.is_none().then(|| plain_key(step.key))
    }

    /// What the request after the agent's own compaction will be found by, given the reply to that compaction.
    pub(crate) fn compaction_marks(&self, whole: &str) -> Vec<u64> {
        let messages = as_messages(self.body.api, whole);
        let reply = entries(self.body.api, &Vec::from_iter(messages.iter().map(String::as_str)));
        reply.iter().filter_map(sealed_key).chain(self.compacting_key()).collect()
    }

    /// Marks the branch that this agent of the conversation worked in last.
    pub(super) fn line_key(&self) -> Option<u64> {
        Some(key_of(&["line", self.caller.conversation.as_ref()?, &self.caller.subagent]))
    }

    /// Marks that a compaction has been counted. opencode's summary is the entry after its question.
    pub(super) fn summary_key(&self) -> Option<u64> {
        let around = self.body.history[self.summary?..].iter().take(2);
        let said = around.enumerate().filter(|(index, entry)| *index == 0 || entry.kind == Kind::Reply);
        let said = Vec::from_iter(said.map(|(_, entry)| content(entry)));
        Some(key_of(&[
            "summary",
            self.caller.conversation.as_deref().unwrap_or_default(),
            &format!("{said:?}"),
        ]))
    }

    /// Marks that this agent of the conversation has been given a summary.
    pub(super) fn compacting_key(&self) -> Option<u64> {
        Some(key_of(&["compacting", self.caller.conversation.as_ref()?, &self.caller.subagent]))
    }

    /// Marks the conversation that its user worked in last, among those that have no id.
    pub(super) fn latest_key(&self) -> Option<u64> {
        let user = self.caller.user.as_deref().unwrap_or_default();
        self.caller.conversation.is_none().then(|| key_of(&["latest", user]))
    }

    /// Marks the compaction that made the history's summary, if the provider sealed that.
    pub(super) fn source_key(&self) -> Option<u64> {
        sealed_key(&self.body.history[self.summary?]).filter(|_| self.caller.conversation.is_none())
    }
}

fn plain_key(key: u64) -> u64 {
    key_of(&["plain", &key.to_string()])
}

fn sealed_key(entry: &Entry<'_>) -> Option<u64> {
    let sealed = entry.fields.text("encrypted_content");
    (wording::is_sealed_summary(entry) && !sealed.is_empty()).then(|| key_of(&["sealed", &sealed]))
}
