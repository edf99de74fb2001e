//! What an item says: in a plain form, and in its provider's own.

use std::borrow::Cow;

use serde::{Deserialize, Serialize};

use crate::item::{ToolCall, ToolOutput};

/// What an [`Item`](crate::Item) says, in a form that any provider can take.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
#[non_exhaustive]
pub enum Content {
    /// Text, images and files.
    #[non_exhaustive]
    Message {
        /// The speaker, as the provider is told.
        role: Role,
        /// In order.
        parts: Vec<Part>,
    },
    /// The model asks for a tool.
    ToolCall(ToolCall),
    /// A tool answers.
    #[non_exhaustive]
    ToolOutput {
        /// The provider's id of the call.
        call_id: String,
        /// The tool's name.
        name: String,
        /// The answer.
        output: ToolOutput,
    },
    /// A block that only its issuer can read. It has no plain form: see [`Item::native`](crate::Item::native).
    #[non_exhaustive]
    Opaque {
        /// What the block is for.
        kind: OpaqueKind,
    },
}

/// The speaker of a message.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Role {
    /// The host. Only transcripts hold such messages; a request has `instructions` instead.
    System,
    /// The user.
    User,
    /// The model.
    Assistant,
}

/// What a provider's own block is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum OpaqueKind {
    /// Reasoning, or anything else that belongs to the reply it came with.
    Reasoning,
    /// Stands for the conversation before it.
    Compaction,
}

/// A piece of a message or of a tool's output.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Part {
    /// Plain text.
    Text(String),
    /// An image's `https:` or base64 `data:` URL, or the id that a provider gave it on upload.
    Image(String),
    /// A PDF, a sound or any other file. An API that cannot take it is told so in its place.
    File {
        /// Its `https:` or base64 `data:` URL, or the id that a provider gave it on upload.
        url: String,
        /// What the model is told that it is called.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        name: Option<String>,
    },
}

impl Part {
    pub(crate) fn as_text(&self) -> Option<&str> {
        match self {
            Self::Text(text) => Some(text),
            Self::Image(_) | Self::File { .. } => None,
        }
    }

    /// Whether it is an image or a file.
    pub(crate) fn is_attachment(&self) -> bool {
        self.as_text().is_none()
    }

    pub(crate) fn bytes(&self) -> usize {
        match self {
            Self::Text(text) | Self::Image(text) => text.len(),
            Self::File { url, name } => url.len() + name.as_ref().map_or(0, String::len),
        }
    }
}

/// An item exactly as a provider sent it. It goes back unchanged to that provider and to no other.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Native {
    issuer: String,
    json: String,
    /// Whether its issuer still takes it once the items before it have changed.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub(crate) is_movable: bool,
    /// Whether it stays where a provider's own forms are dropped.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub(crate) is_lasting: bool,
}

impl Native {
    /// `json` is kept as text, because signatures may cover its exact bytes.
    pub fn new(issuer: impl Into<String>, json: impl Into<String>) -> Self {
        Self { issuer: issuer.into(), json: json.into(), is_movable: false, is_lasting: false }
    }

    /// Says that its issuer still takes it once the items before it have changed, as after a compaction.
    #[must_use]
    pub fn movable(self) -> Self {
        Self { is_movable: true, ..self }
    }

    /// Says that nothing in it is signed, so that it goes wherever its item goes whole.
    #[must_use]
    pub fn for_every_window(self) -> Self {
        Self { is_lasting: true, ..self.movable() }
    }

    /// The API that understands it.
    pub fn issuer(&self) -> &str {
        &self.issuer
    }

    /// The provider's JSON.
    pub fn json(&self) -> &str {
        &self.json
    }
}

pub(crate) fn text_of(parts: &[Part]) -> Cow<'_, str> {
    if let [Part::Text(text)] = parts {
        return Cow::Borrowed(text);
    }
    Cow::Owned(parts.iter().filter_map(Part::as_text).collect::<Vec<_>>().join("\n"))
}
