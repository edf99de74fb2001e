//! Keys for the last few exchanges of a history. They find a chat with no id after its agent has dropped the oldest
//! messages, when no reply is long enough to tell it by.

use super::Matcher;
use crate::trail::Trail;
use crate::wire::entry::{Entry, Kind};

const LONGEST_ENDING: usize = 3;

impl Matcher<'_> {
    /// A key for each ending that an agent might keep of the history and this reply.
    pub(super) fn ending_marks(&self, reply: &[Entry<'_>]) -> Vec<u64> {
        let history = &self.body.history[..];
        let endings = exchange_starts(history).into_iter().skip(1).rev().take(LONGEST_ENDING);
        endings.filter_map(|start| self.key_for(&history[start..], reply)).collect()
    }

    /// The key of the history's longest ending. A shorter one could be a prompt's example that matches by chance.
    pub(super) fn ending_key(&self) -> Option<u64> {
        let answered = self.answered();
        let starts = exchange_starts(answered);
        let start = *starts.get(starts.len().saturating_sub(LONGEST_ENDING))?;
        self.key_for(&answered[start..], &[])
    }

    /// The history as far as its last reply.
    pub(super) fn answered(&self) -> &[Entry<'_>] {
        let history = &self.body.history;
        &history[..history.iter().rposition(|entry| entry.kind == Kind::Reply).map_or(0, |last| last + 1)]
    }

    fn key_for(&self, entries: &[Entry<'_>], reply: &[Entry<'_>]) -> Option<u64> {
        let mut trail = Trail::new(&["ending"], self.setting?);
        trail.follow(entries);
        trail.follow(reply);
        trail.steps.last().map(|step| step.loose_key)
    }
}

/// The places where the user begins to speak.
fn exchange_starts(history: &[Entry<'_>]) -> Vec<usize> {
    let (mut starts, mut is_speaking) = (Vec::new(), false);
    for (position, entry) in history.iter().enumerate() {
        match entry.kind {
            Kind::Said if !is_speaking => {
                starts.push(position);
                is_speaking = true;
            }
            Kind::Reply => is_speaking = false,
            Kind::Said | Kind::Result | Kind::Instruction => {}
        }
    }
    starts
}
