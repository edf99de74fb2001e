//! What a conversation is made of.

mod content;
mod memo;
mod readable;
mod size;
mod spec;
mod tool;

use std::borrow::Cow;
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use serde::{Deserialize, Serialize};

use crate::error::{Error, ErrorKind, Result};
pub(crate) use content::text_of;
pub use content::{Content, Native, OpaqueKind, Part, Role};
pub(crate) use readable::{readable, searchable};
pub use spec::ToolSpec;
pub use tool::{ToolCall, ToolOutput};

const LARGEST_BYTES: usize = 16 << 20;

/// One message, tool call, tool result or provider block. Cheap to clone.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Item {
    #[serde(default)]
    pub(crate) id: u64,
    pub(crate) source: Source,
    pub(crate) content: Arc<Content>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) native: Option<Arc<Native>>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) at_ms: Option<i64>,
    /// For a summary, the first and last of the items that it stands for.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) covers: Option<(u64, u64)>,
    /// Set on a call that a window shows as another server's, so that its id need not be kept.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub(crate) is_foreign: bool,
}

/// Who wrote an [`Item`]. Unlike a [`Role`], it is never inferred from the text.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Source {
    /// The user, or whoever else began the turn.
    User,
    /// The model, in a turn.
    Model,
    /// A tool.
    Tool,
    /// A model or its provider, in a compaction.
    Summary,
    /// The SDK: handoffs, reminders and the like.
    Guidance,
    /// The host's instructions, as a transcript recorded them.
    Instructions,
}

impl Item {
    pub(crate) fn new(source: Source, content: Content) -> Self {
        Self {
            id: 0,
            source,
            content: Arc::new(content),
            native: None,
            at_ms: None,
            covers: None,
            is_foreign: false,
        }
    }

    /// Text that is not the user's, but reaches the model with no more than a user's authority.
    pub(crate) fn written(source: Source, text: impl Into<String>) -> Self {
        Self { source, ..Self::user(text) }
    }

    /// A message of text, images and files.
    pub fn message(role: Role, parts: Vec<Part>) -> Self {
        let source = match role {
            Role::System => Source::Instructions,
            Role::User => Source::User,
            Role::Assistant => Source::Model,
        };
        Self::new(source, Content::Message { role, parts })
    }

    /// The user's text.
    pub fn user(text: impl Into<String>) -> Self {
        Self::message(Role::User, vec![Part::Text(text.into())])
    }

    /// The model's text.
    pub fn assistant(text: impl Into<String>) -> Self {
        Self::message(Role::Assistant, vec![Part::Text(text.into())])
    }

    /// The model's call of a tool.
    pub fn tool_call(call: ToolCall) -> Self {
        Self::new(Source::Model, Content::ToolCall(call))
    }

    /// The answer of the tool `name` to the call `call_id`.
    pub fn tool_output(call_id: impl Into<String>, name: impl Into<String>, output: ToolOutput) -> Self {
        Self::new(Source::Tool, Content::ToolOutput { call_id: call_id.into(), name: name.into(), output })
    }

    /// A provider's own block.
    pub fn opaque(kind: OpaqueKind, native: Native) -> Self {
        Self::new(Source::Model, Content::Opaque { kind }).with_native(native)
    }

    /// Keeps the provider's own form beside the plain one.
    #[must_use]
    pub fn with_native(mut self, native: Native) -> Self {
        self.native = Some(Arc::new(native));
        self
    }

    pub(crate) fn without_native(self) -> Self {
        Self { native: None, ..self }
    }

    /// Records when it was said. A session dates the items that it logs itself.
    #[must_use]
    pub fn with_timestamp(mut self, at: SystemTime) -> Self {
        self.at_ms = jiff::Timestamp::try_from(at).ok().map(|at| at.as_millisecond());
        self
    }

    /// Its position in its session, from 1; 0 if it was never logged.
    pub fn id(&self) -> u64 {
        self.id
    }

    /// Who wrote it.
    pub fn source(&self) -> Source {
        self.source
    }

    /// What it says.
    pub fn content(&self) -> &Content {
        &self.content
    }

    /// The provider's own form, if that was kept.
    pub fn native(&self) -> Option<&Native> {
        self.native.as_deref()
    }

    /// When it was said, if that is known.
    pub fn timestamp(&self) -> Option<SystemTime> {
        SystemTime::UNIX_EPOCH.checked_add(Duration::from_millis(u64::try_from(self.at_ms?).ok()?))
    }

    /// Its text: a message's or an output's without attachments, or a call's arguments.
    pub fn text(&self) -> Cow<'_, str> {
        match self.content() {
            Content::ToolCall(call) => Cow::Borrowed(call.arguments()),
            _ => text_of(self.parts()),
        }
    }

    /// The call, if it is one.
    pub fn as_tool_call(&self) -> Option<&ToolCall> {
        match self.content() {
            Content::ToolCall(call) => Some(call),
            _ => None,
        }
    }

    /// The tool that it calls or answers for.
    pub fn tool_name(&self) -> Option<&str> {
        match self.content() {
            Content::ToolCall(call) => Some(call.name()),
            Content::ToolOutput { name, .. } => Some(name),
            _ => None,
        }
    }

    pub(crate) fn is_oversized(&self) -> bool {
        are_oversized(self.parts())
            || self.as_tool_call().is_some_and(|call| call.arguments().len() > LARGEST_BYTES)
    }

    pub(crate) fn parts(&self) -> &[Part] {
        match self.content() {
            Content::Message { parts, .. } => parts,
            Content::ToolOutput { output, .. } => output.parts(),
            Content::ToolCall(_) | Content::Opaque { .. } => &[],
        }
    }

    /// Whether the provider is told that the model said it.
    pub(crate) fn is_assistants(&self) -> bool {
        matches!(self.content(), Content::Message { role: Role::Assistant, .. })
    }

    /// Whether it is part of the conversation, and not a summary of it or a remark of the SDK's.
    pub(crate) fn is_conversation(&self) -> bool {
        matches!(self.source, Source::User | Source::Model | Source::Tool) || self.is_assistants()
    }

    pub(crate) fn opaque_kind(&self) -> Option<OpaqueKind> {
        match self.content() {
            Content::Opaque { kind } => Some(*kind),
            _ => None,
        }
    }

    /// The same item with `text` in place of its own text and attachments.
    pub(crate) fn with_text(&self, text: String) -> Self {
        let content = match self.content() {
            Content::Message { role, .. } => Content::Message { role: *role, parts: vec![Part::Text(text)] },
            Content::ToolCall(call) => Content::ToolCall(ToolCall::new(call.id(), call.name(), text)),
            Content::ToolOutput { call_id, name, output } => {
                let output = if output.is_error() { ToolOutput::error(text) } else { ToolOutput::from(text) };
                Content::ToolOutput { call_id: call_id.clone(), name: name.clone(), output }
            }
            Content::Opaque { kind } => Content::Opaque { kind: *kind },
        };
        Self { content: Arc::new(content), ..self.clone() }
    }
}

impl Source {
    /// The name under which the history tools show and filter it.
    pub const fn role_name(self) -> &'static str {
        match self {
            Self::User => "user",
            Self::Model => "assistant",
            Self::Tool => "tool",
            Self::Summary => "summary",
            Self::Guidance => "guidance",
            Self::Instructions => "system",
        }
    }
}

/// Refuses a conversation with an item that is too large to store.
pub(crate) fn check_sizes(items: &[Item]) -> Result<()> {
    let Some(index) = items.iter().position(Item::is_oversized) else { return Ok(()) };
    Err(Error::new(ErrorKind::Limit, format!("item {} is over the limit of 16 MiB", index + 1)))
}

/// Whether they are more than one item may hold.
pub(crate) fn are_oversized(parts: &[Part]) -> bool {
    parts.iter().map(Part::bytes).sum::<usize>() > LARGEST_BYTES
}
