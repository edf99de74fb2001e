use serde_json::Value;

use super::{require, text};

/// What the mock is asked, in one form for every API.
#[derive(Clone, Debug, Default)]
pub(crate) struct Asked {
    pub(crate) key: String,
    /// It asks for the provider's own compaction.
    pub(crate) is_for_block: bool,
    pub(super) system: String,
    pub(super) tools: Vec<Value>,
    pub(super) lines: Vec<Line>,
}

/// `role` is `user`, `assistant`, `call`, `tool`, or `block` for a provider's compaction.
#[derive(Clone, Debug)]
pub(super) struct Line {
    pub(super) role: String,
    pub(super) text: String,
    call_id: String,
}

impl Asked {
    /// All that the model can read.
    pub(crate) fn text(&self) -> String {
        let lines = self.lines.iter().map(|line| line.text.as_str());
        [self.system.as_str()].into_iter().chain(lines).collect::<Vec<_>>().join("\n")
    }

    /// The last message's text, if it has this role.
    pub(crate) fn last(&self, role: &str) -> Option<&str> {
        self.lines.last().filter(|line| line.role == role).map(|line| line.text.as_str())
    }

    pub(crate) fn is_for_summary(&self) -> bool {
        self.last("user").is_some_and(|text| text.contains("write a summary"))
    }

    pub(crate) fn has_block(&self) -> bool {
        self.lines.iter().any(|line| line.role == "block")
    }

    pub(crate) fn offers(&self, tool: &str) -> bool {
        self.tools.iter().any(|spec| spec["name"] == tool)
    }

    pub(super) fn push(&mut self, role: &str, content: &Value, call_id: &Value) {
        self.lines.push(Line { role: role.to_owned(), text: text(content), call_id: text(call_id) });
    }

    pub(crate) fn tokens(&self) -> usize {
        let tools: usize = self.tools.iter().map(|spec| spec.to_string().len()).sum();
        (self.text().len() + tools) / 4 + self.lines.len() * 6
    }

    pub(super) fn truncate(&mut self, window: usize) {
        while self.tokens() > window && self.lines.len() > 1 {
            self.lines.remove(0);
        }
    }

    /// The rules that every API has.
    pub(super) fn check(&self) -> Result<(), &'static str> {
        let (mut calls, mut open) = (Vec::new(), Vec::new());
        for line in &self.lines {
            match line.role.as_str() {
                "call" => {
                    require(!calls.contains(&&line.call_id), "a call's id is repeated")?;
                    calls.push(&line.call_id);
                    open.push(&line.call_id);
                }
                "tool" => {
                    let call = open.iter().position(|id| **id == line.call_id);
                    open.remove(call.ok_or("a tool result has no call")?);
                }
                _ => require(open.is_empty(), "a tool call has no result")?,
            }
        }
        require(open.is_empty(), "a tool call has no result")?;
        require(self.is_for_block || self.last("assistant").is_none(), "the last message is the assistant's")
    }
}
