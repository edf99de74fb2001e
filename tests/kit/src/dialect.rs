//! The servers that add fields and rules to an API, after their documentation and their users' reports.

use serde_json::{Value, json};

use crate::json::{Checked, list, only_fields, string};
use crate::mock::THOUGHT;
use crate::{Asked, Mock};

const UNSIGNED: &str = "skip_thought_signature_validator";
/// LiteLLM writes a signature into a call's id, after this.
const IN_ID: &str = "__thought__";

/// Whose server the mock plays.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Dialect {
    /// No server in particular, on any API.
    #[default]
    Plain,
    /// Signs a reply's first call in `extra_content`, and refuses one without.
    Gemini,
    /// Writes `reasoning_details`, wants them back whole, and wraps its provider's errors.
    OpenRouter,
    /// Writes `thinking_blocks` and long call ids, and wants both back.
    LiteLlm,
    /// Refuses any reply that comes back without `reasoning_content`.
    DeepSeek,
    /// An older Mistral server. It takes only nine-character ids, no unknown field, and no user message after
    /// a tool's. It thinks in content that is a list.
    Mistral,
    /// On Responses, gives encrypted reasoning only if asked, and refuses reasoning without it.
    Azure,
    /// GPT-5.6 on Chat Completions, which refuses tools unless `reasoning_effort` is `none`.
    Gpt56,
}

impl Dialect {
    /// Those of Chat Completions.
    pub const CHAT: [Self; 7] = [
        Self::Plain,
        Self::Gemini,
        Self::OpenRouter,
        Self::LiteLlm,
        Self::DeepSeek,
        Self::Mistral,
        Self::Gpt56,
    ];

    pub(crate) fn check_body(self, body: &Value) -> Checked {
        require!(
            self != Self::Gpt56 || body["tools"].is_null() || body["reasoning_effort"] == "none",
            "Function tools with reasoning_effort are not supported for gpt-5.6 in /v1/chat/completions. \
             To use function tools, use /v1/responses or set reasoning_effort to 'none'."
        );
        Ok(())
    }

    /// Checks an assistant's message that has come back.
    pub(crate) fn check_reply(self, message: &Value, asked: &mut Asked) -> Checked {
        let calls = list(&message["tool_calls"])?;
        let own_id = format!("call_{}_", asked.mock.model);
        let is_own = calls.iter().any(|call| call["id"].as_str().is_some_and(|id| id.starts_with(&own_id)));
        match self {
            Self::Gemini => calls.first().map_or(Ok(()), |call| check_signed(call, is_own, asked)),
            Self::OpenRouter => check_blocks(&message["reasoning_details"], "text", is_own, asked),
            Self::LiteLlm => {
                let is_whole = |call: &Value| call["id"].as_str().is_some_and(|id| id.contains(IN_ID));
                let has_thought = !message["thinking_blocks"].is_null();
                require!(!has_thought || calls.iter().all(is_whole), "a call id without its signature");
                check_blocks(&message["thinking_blocks"], "thinking", is_own, asked)
            }
            Self::DeepSeek => {
                let reasoning = message["reasoning_content"].as_str().unwrap_or_default();
                require!(
                    !reasoning.is_empty() && (!is_own || reasoning == THOUGHT),
                    "The `reasoning_content` in the thinking mode must be passed back to the API."
                );
                Ok(())
            }
            Self::Mistral | Self::Gpt56 => {
                only_fields(message, "role content tool_calls")?;
                calls.iter().try_for_each(|call| self.check_plain_call(call))
            }
            Self::Plain | Self::Azure => Ok(()),
        }
    }

    fn check_plain_call(self, call: &Value) -> Checked {
        let id = string(call, "id")?;
        require!(id.len() <= 40, "a call id over 40 characters");
        require!(
            self != Self::Mistral || (id.len() == 9 && id.bytes().all(|byte| byte.is_ascii_alphanumeric())),
            "Tool call id was {id} but must be a-z, A-Z, 0-9, with a length of 9."
        );
        only_fields(call, "id type function")
    }

    /// Adds this server's fields to a message that it is about to send.
    pub(crate) fn embellish(self, mock: &Mock, message: &mut Value, thinks: bool) {
        let signature = mock.sign("thought");
        let calls = message.get_mut("tool_calls").and_then(Value::as_array_mut);
        for (index, call) in calls.into_iter().flatten().enumerate() {
            match self {
                Self::Gemini if index == 0 => {
                    call["extra_content"] = json!({"google": {"thought_signature": signature}});
                }
                Self::LiteLlm => {
                    call["id"] = format!("{}{IN_ID}{}", mock.id("call", index), "Cq4B/w+=".repeat(9)).into()
                }
                Self::Mistral => call["id"] = format!("Mi{:05}{index:02}", mock.replies).into(),
                _ => {}
            }
        }
        match self {
            Self::Plain if thinks => message["reasoning_content"] = THOUGHT.into(),
            Self::DeepSeek => message["reasoning_content"] = THOUGHT.into(),
            Self::OpenRouter => {
                message["reasoning"] = THOUGHT.into();
                message["reasoning_details"] = json!([
                    {"type": "reasoning.text", "text": THOUGHT, "signature": signature, "index": 0},
                    {"type": "reasoning.encrypted", "data": "opaque", "index": 0},
                ]);
            }
            Self::LiteLlm => {
                message["reasoning_content"] = THOUGHT.into();
                message["thinking_blocks"] = json!([
                    {"type": "thinking", "thinking": THOUGHT, "signature": signature},
                    {"type": "redacted_thinking", "data": "opaque"},
                ]);
            }
            Self::Mistral if thinks => {
                let thinking = json!({"type": "thinking", "thinking": [{"type": "text", "text": THOUGHT}]});
                let text = message["content"].as_str().filter(|text| !text.is_empty());
                let text = text.map(|text| json!({"type": "text", "text": text}));
                message["content"] = [thinking].into_iter().chain(text).collect();
            }
            _ => {}
        }
    }

    /// The body of an error, as this server wraps it.
    pub(crate) fn error(self, status: u16, message: &str) -> Value {
        let error = json!({"error": {"type": "BadRequestError", "code": status, "message": message}});
        match self {
            Self::Gemini => json!([error]),
            Self::OpenRouter => {
                let metadata = json!({"raw": error.to_string()});
                json!({"error": {"code": status, "message": "Provider returned error", "metadata": metadata}})
            }
            Self::Mistral => json!({"object": "error", "message": message}),
            _ => error,
        }
    }

    pub(crate) fn too_long(self, window: u64) -> String {
        match self {
            Self::Gemini => {
                format!("The input token count exceeds the maximum number of tokens allowed ({window}).")
            }
            Self::OpenRouter => {
                format!("This model's maximum prompt length is {window} but the request has more.")
            }
            Self::Mistral => format!("Prompt too large for model with {window} maximum context length"),
            _ => format!("This model's maximum context length is {window} tokens."),
        }
    }
}

fn check_signed(call: &Value, is_own: bool, asked: &mut Asked) -> Checked {
    match call["extra_content"]["google"]["thought_signature"].as_str() {
        Some(UNSIGNED) if !is_own => Ok(()),
        Some(signature) => asked.verify(signature).map(drop),
        None => Err("Function call is missing a thought_signature in functionCall parts.".into()),
    }
}

/// A gateway's blocks are a signed thought, with its words in `field`, and an opaque one.
fn check_blocks(blocks: &Value, field: &str, are_needed: bool, asked: &mut Asked) -> Checked {
    match list(blocks)? {
        [] if !are_needed => Ok(()),
        [thought, opaque] if thought[field] == THOUGHT && opaque["data"] == "opaque" => {
            asked.verify(string(thought, "signature")?).map(drop)
        }
        _ => Err(format!("blocks that were changed or left out: {blocks}")),
    }
}
