//! Claude Code's session files: lines linked by `uuid` and `parentUuid`, of which `user` and `assistant`
//! hold an Anthropic message. What it wrote for its own compactions is left out.

use std::collections::HashMap;

use serde_json::{Value, json};
use transom_sdk::{Api, Item};

use super::tree::{Link, Tree};
use super::{FormatReader, Transcript, message, text};

/// Records that repeat the conversation or describe it.
const BOOKKEEPING: [&str; 14] = [
    "summary",
    "system",
    "progress",
    "attachment",
    "result",
    "file-history-snapshot",
    "queue-operation",
    "custom-title",
    "ai-title",
    "agent-name",
    "last-prompt",
    "permission-mode",
    "pr-link",
    "tag",
];
/// How the context that Claude Code sends as the user begins, where it is not marked `isMeta`.
const INJECTED_OPENINGS: [&str; 5] = [
    "<system-reminder>",
    "<local-command-",
    "<bash-stdout>",
    "<bash-stderr>",
    "[Request interrupted by user",
];

#[derive(Default)]
pub(super) struct ClaudeCode {
    main: Forest,
    sidechains: Forest,
    skipped: usize,
    unread: usize,
}

impl FormatReader for ClaudeCode {
    fn take(&mut self, record: &Value) {
        let items = items(record);
        self.skipped += usize::from(items.is_none());
        self.unread += message::unknown_blocks(&record["message"]);
        let items = message::stamp(items.unwrap_or_default(), record);

        let id = text(&record["uuid"]);
        if id.is_empty() && items.is_empty() {
            return;
        }
        // A compaction cuts the chain, and says where.
        let parent = record["parentUuid"].as_str().unwrap_or(text(&record["logicalParentUuid"]));
        let link = Link { id, parent, response: text(&record["message"]["id"]) };
        if record["isSidechain"] == true {
            let follows_main = self.main.by_record.contains_key(parent);
            let link = Link { parent: if follows_main { "" } else { parent }, ..link };
            self.sidechains.add(record["agentId"].as_str(), &link, items);
        } else {
            self.main.add(Some(text(&record["sessionId"])), &link, items);
        }
    }

    fn finish(self: Box<Self>) -> Transcript {
        let mut transcript =
            Transcript { skipped: self.skipped, unread: self.unread, ..Transcript::default() };
        for tree in self.main.all.into_iter().chain(self.sidechains.all) {
            tree.finish(&mut transcript);
        }
        transcript
    }
}

/// Conversations whose records may be interleaved.
#[derive(Default)]
struct Forest {
    all: Vec<Tree>,
    by_record: HashMap<String, usize>,
    by_owner: HashMap<String, usize>,
    latest: Option<usize>,
}

impl Forest {
    /// A record joins its parent's tree, or else that of its `owner`, which is a session or an agent.
    fn add(&mut self, owner: Option<&str>, link: &Link<'_>, items: Vec<Item>) {
        let known = self.by_record.get(link.parent).or(self.by_record.get(link.id)).copied();
        let known = known.or_else(|| match owner {
            Some(owner) => self.by_owner.get(owner).copied(),
            None => self.latest.filter(|_| !link.parent.is_empty()),
        });
        let index = known.unwrap_or_else(|| {
            self.all.push(Tree::default());
            self.all.len() - 1
        });
        if let Some(owner) = owner {
            self.by_owner.insert(owner.to_owned(), index);
        }
        if !link.id.is_empty() {
            self.by_record.insert(link.id.to_owned(), index);
        }
        self.latest = Some(index);
        self.all[index].add(link, items);
    }
}

/// What came while a tool was running. Only a person's prompt is a request; a task's notice is context.
fn queued(attachment: &Value) -> Option<Vec<Item>> {
    let is = |field: &Value, usual: &str| field.is_null() || field == usual;
    let is_persons = is(&attachment["commandMode"], "prompt")
        && is(&attachment["origin"]["kind"], "human")
        && attachment["isMeta"] != true;
    let items = Api::Anthropic.items(&json!({"role": "user", "content": attachment["prompt"]}))?;
    Some(if is_persons { items } else { items.into_iter().map(message::as_context).collect() })
}

/// `None` for a record that is not known.
fn items(record: &Value) -> Option<Vec<Item>> {
    let (kind, said) = (text(&record["type"]), &record["message"]);
    // Claude Code shows its own errors as the model's words.
    let is_synthetic = said["model"] == "<synthetic>" || record["isApiErrorMessage"] == true;
    if record["attachment"]["type"] == "queued_command" {
        return queued(&record["attachment"]);
    }
    if BOOKKEEPING.contains(&kind) || is_synthetic || record["isCompactSummary"] == true {
        return Some(Vec::new());
    }
    if !matches!(kind, "user" | "assistant") {
        return None;
    }
    let mark = |item: Item| {
        let is_context = record["isMeta"] == true || message::opens_with(&item, &INJECTED_OPENINGS);
        if is_context { message::as_context(item) } else { item }
    };
    Some(Api::Anthropic.items(said)?.into_iter().map(mark).collect())
}
