//! Each API's JSON, to and from ours. Pure: it serves `HttpProvider`, hosts with their own client,
//! and transcript readers alike.

mod anthropic;
mod call_ids;
mod chat;
mod dialect;
mod errors;
mod files;
mod json;
mod responses;
mod sendable;
mod stop;
mod stream;
mod wordings;

use serde::{Deserialize, Serialize};

use super::ProviderError;
use crate::item::{Item, Native};
use crate::request::{Purpose, Reply, Request};
pub(super) use dialect::Dialect;
#[cfg(feature = "providers")]
pub(super) use stream::Progress;
pub use stream::ReplyStream;

/// A model API.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Api {
    /// OpenAI's Chat Completions, which vLLM, Ollama, llama.cpp and most gateways also speak.
    /// It has no [provider compaction](crate::Model::provider_compaction).
    Chat,
    /// OpenAI's Responses, with nothing stored on the server.
    Responses,
    /// Anthropic's Messages.
    Anthropic,
}

impl Api {
    /// The route that takes `request`, to follow a base URL that ends in `/v1`.
    pub fn route(self, request: &Request) -> &'static str {
        match self {
            Self::Chat => "/chat/completions",
            Self::Responses if request.purpose() == Purpose::ProviderCompaction => "/responses/compact",
            Self::Responses => "/responses",
            Self::Anthropic => "/messages",
        }
    }

    /// The headers that `request` needs, besides its content type and the key. Anthropic takes the key
    /// as `x-api-key`, and the others as a bearer token.
    pub fn headers(self, request: &Request) -> Vec<(&'static str, String)> {
        match self {
            Self::Chat | Self::Responses => Vec::new(),
            Self::Anthropic => anthropic::headers(request),
        }
    }

    /// The JSON body for `request`, without streaming.
    pub fn encode(self, request: &Request) -> String {
        self.encode_for(request, "api.openai.com")
    }

    /// As [`encode`](Self::encode), for the server with this host name. One that is not OpenAI's own
    /// gets the older fields, and messages that suit a strict chat template.
    pub fn encode_for(self, request: &Request, host: &str) -> String {
        self.encode_as(request, Dialect::of(host, request.model()))
    }

    pub(super) fn encode_as(self, request: &Request, dialect: Dialect) -> String {
        match self {
            Self::Chat => chat::encode(request, dialect),
            Self::Responses => responses::encode(request, dialect),
            Self::Anthropic => anthropic::encode(request, dialect),
        }
    }

    /// Reads the HTTP status and body of an answer that was not streamed.
    pub fn decode(self, status: u16, body: &str) -> Result<Reply, ProviderError> {
        if !(200..300).contains(&status) {
            return Err(errors::from_response(status, body));
        }
        errors::after_success(&json::parse(body))?;
        let reply = match self {
            Self::Chat => chat::decode(body),
            Self::Responses => responses::decode(body),
            Self::Anthropic => anthropic::decode(body),
        };
        reply.ok_or_else(|| {
            ProviderError::fatal(format!(
                "the answer is not in the {self:?} API's form; check the API, and that the base URL ends in /v1"
            ))
        })?
    }

    /// Reads one recorded message of this API (for Responses, one item), or gives `None` if it is not one.
    pub fn items(self, message: &serde_json::Value) -> Option<Vec<Item>> {
        match self {
            Self::Chat => chat::items(message),
            Self::Responses => responses::items(message),
            Self::Anthropic => anthropic::items(message),
        }
    }

    /// A part of a reply that goes back to this API, in a later window too.
    fn native(self, json: impl Into<String>) -> Native {
        Native::new(self.issuer(), json).movable()
    }

    /// What marks a [`Native`] as this API's own. It is stored.
    pub(super) const fn issuer(self) -> &'static str {
        match self {
            Self::Chat => "chat",
            Self::Responses => "responses",
            Self::Anthropic => "anthropic",
        }
    }
}
