//! Conversations that agents recorded, as [`Item`]s. A file's format is told by its structure.

mod claude_code;
pub mod codex;
pub(crate) mod files;
mod gemini;
pub(crate) mod inline;
mod lists;
mod message;
mod openclaw;
mod openhands;
mod parts;
mod records;
mod tools;
mod trajectories;
mod tree;

use std::collections::HashMap;
use std::path::Path;

use anyhow::{Context, Result};
use serde_json::Value;
use transom_sdk::{Content, Item, OpaqueKind, repair_surrogates};

use self::codex::Edits;
use crate::text_file;

const FORMATS: &str = "the sessions of Claude Code, Codex, Gemini CLI, opencode, OpenClaw, OpenHands and Cline, \
                       ATIF, Inspect and Langfuse logs, and lists of messages, as JSON or JSON Lines";

/// Reads one format. It is shown every record of a file, and finds no conversation in another format's.
trait FormatReader {
    fn take(&mut self, record: &Value);
    fn finish(self: Box<Self>) -> Transcript;
}

/// The first reader to find a conversation wins, so the strict formats come before the loose ones.
fn readers() -> [Box<dyn FormatReader>; 7] {
    [
        Box::<codex::Codex>::default(),
        Box::<claude_code::ClaudeCode>::default(),
        Box::<openclaw::OpenClaw>::default(),
        Box::<gemini::Gemini>::default(),
        Box::<openhands::OpenHands>::default(),
        Box::<trajectories::Trajectories>::default(),
        Box::<lists::Lists>::default(),
    ]
}

/// The conversations in one file.
#[derive(Debug, Default)]
pub struct Transcript {
    /// Each is in the order recorded, with nothing added: a call may lack its result, or a result its call.
    pub conversations: Vec<Vec<Item>>,
    /// Records that were of an unknown kind, broken or half-written.
    pub(crate) skipped: usize,
    /// Parts of messages, and calls, that were of an unknown kind.
    pub(crate) unread: usize,
    /// Lone surrogates, and bytes that were not text, which now read as U+FFFD.
    pub(crate) repaired: usize,
    /// Messages on branches that the user went back on.
    pub(crate) abandoned: usize,
    /// The name of the file that was read instead, since the thread goes on there.
    pub(crate) edited_in: Option<String>,
    /// The id of the file that an edit continues, if that was not found.
    pub(crate) missing_base: Option<String>,
}

/// The file could be read, but is not a transcript.
#[derive(Debug, thiserror::Error)]
enum NoConversation {
    #[error("it holds no conversation in a known format; these are {FORMATS}")]
    UnknownFormat,
    #[error(
        "it holds no conversation, and is not valid JSON: {0}; correct that, or export the transcript \
         again. The known formats are {FORMATS}"
    )]
    Invalid(String),
}

impl Transcript {
    /// Reads a file of any known format. Fails unless it holds a conversation.
    ///
    /// Any file of a Codex thread gives that thread as its last edit left it.
    pub fn read(path: &Path) -> Result<Self> {
        Self::read_edited(path, &mut Edits::default())
    }

    fn read_edited(path: &Path, edits: &mut Edits) -> Result<Self> {
        let Some(newest) = edits.newest(path) else { return Self::read_joined(&[], path) };
        let bases = edits.bases(&newest);
        let earlier = Vec::from_iter(bases.iter().filter_map(|base| base.path.as_deref()));
        let transcript = Self::read_joined(&earlier, &newest)?;
        let other_name = newest.file_name().filter(|&name| Some(name) != path.file_name());
        Ok(Self {
            edited_in: other_name.map(|name| name.display().to_string()),
            missing_base: bases.into_iter().find(|base| base.path.is_none()).map(|base| base.id),
            ..transcript
        })
    }

    /// Reads the files as one, `path` last.
    fn read_joined(earlier: &[&Path], path: &Path) -> Result<Self> {
        let cannot_read = |path: &Path| format!("cannot read {}", path.display());
        let (mut texts, mut replaced) = (Vec::new(), 0);
        for path in earlier.iter().chain([&path]) {
            let (text, damaged) = text_file::decode(path).with_context(|| cannot_read(path))?;
            if damaged {
                replaced += text.matches(char::REPLACEMENT_CHARACTER).count();
            }
            texts.push(text);
        }
        let text = texts.into_iter().reduce(|joined, text| joined + "\n" + &text).unwrap_or_default();
        let transcript = Self::parse(&text).with_context(|| cannot_read(path))?;
        Ok(Self { repaired: transcript.repaired + replaced, ..transcript })
    }

    fn parse(text: &str) -> Result<Self, NoConversation> {
        let (text, repaired) = repair_surrogates(text);
        let mut readers = readers();
        let errors = records::for_each(&text, |record| {
            for reader in &mut readers {
                reader.take(record);
            }
        });
        for reader in readers {
            let mut transcript = reader.finish();
            transcript.conversations.iter_mut().for_each(normalize);
            transcript.conversations.retain(|items| !items.is_empty());
            if !transcript.conversations.is_empty() {
                return Ok(Self { skipped: transcript.skipped + errors.records, repaired, ..transcript });
            }
        }
        Err(errors.first_error.map_or(NoConversation::UnknownFormat, NoConversation::Invalid))
    }

    /// A line for each way in which the conversations differ from the file at `path`.
    pub fn warnings(&self, path: &Path) -> Vec<String> {
        let changes = [
            (self.skipped, "skipped", "record", "as unknown, broken or half-written"),
            (self.unread, "left out", "message part", "as of a kind that is not known"),
            (self.repaired, "replaced", "character", "as not valid Unicode"),
            (self.abandoned, "left out", "message", "on abandoned branches"),
        ];
        let mut warnings = Vec::new();
        if let Some(newest) = &self.edited_in {
            warnings.push(format!("read {} as it stands after the edit in {newest}", path.display()));
        }
        if let Some(id) = &self.missing_base {
            warnings.push(format!("{} lacks its start, in the file that ends in {id}.jsonl", path.display()));
        }
        for (count, verb, noun, reason) in changes {
            if count > 0 {
                warnings.push(format!("{verb} {} of {} {reason}", counted(count, noun), path.display()));
            }
        }
        warnings
    }
}

/// Drops a provider's compactions, which repeat what came before, and names each result's tool.
fn normalize(items: &mut Vec<Item>) {
    items.retain(|item| !matches!(item.content(), Content::Opaque { kind: OpaqueKind::Compaction, .. }));
    let mut tools = HashMap::new();
    for item in items {
        match item.content() {
            Content::ToolCall(call) => {
                tools.insert(call.id().to_owned(), call.name().to_owned());
            }
            Content::ToolOutput { call_id, name, output, .. } if name.is_empty() => {
                if let Some(tool) = tools.get(call_id) {
                    let named = Item::tool_output(call_id, tool, output.clone());
                    *item = message::dated(named, item.timestamp());
                }
            }
            _ => {}
        }
    }
}

/// A field that is missing, or not a string, reads as empty.
fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

/// A field that is missing, or not a list, reads as empty.
fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

/// `1 file`, `2 files`.
pub fn counted(count: usize, noun: &str) -> String {
    let ending = if count == 1 { "" } else { "s" };
    format!("{count} {noun}{ending}")
}

#[cfg(test)]
mod tests;
