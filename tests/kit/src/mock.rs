//! The mock in process: it reads a request, and then answers as the test says.

use serde_json::Value;

use crate::json::Checked;
use crate::{Asked, Dialect, Request, Response, anthropic, chat, envelope, responses};

pub(crate) const ROUTES: [&str; 4] = ["/chat/completions", "/responses", "/responses/compact", "/messages"];
/// The size that every reply reports.
pub(crate) const OUTPUT_TOKENS: u64 = 10;
/// All that the model ever thinks.
pub(crate) const THOUGHT: &str = "Let me think.";

/// One model, behind all three APIs.
#[derive(Clone, Debug, Default)]
pub struct Mock {
    /// The name that requests must give.
    pub model: String,
    /// The true window, which need not be the one that the host was told.
    pub window: u64,
    /// How many tokens the tokenizer makes of a text, in percent of the usual.
    pub density: u64,
    /// The signing key. Blocks that were signed with another are refused as stale.
    pub key: u32,
    /// Whether each reply numbers its calls from 0 again, as some servers do.
    pub reuses_ids: bool,
    /// Whose fields it writes, and whose rules it adds.
    pub dialect: Dialect,
    /// Whether it serves other people's clients. They may name any model and send any field, and are held only
    /// to the vendors' rules, where the SDK is also held to its own habits.
    pub serves_any_client: bool,
    pub(crate) replies: u64,
}

/// What the model says, if the request is accepted.
#[derive(Clone, Debug, Default)]
pub struct Speech {
    /// Whether reasoning comes first.
    pub thinks: bool,
    /// The words, or what a compaction block holds. If it is empty, a compaction gives nothing.
    pub text: String,
    /// Each tool call's name and arguments. On Responses, a name may be `NAMESPACE.NAME`, and arguments that are
    /// a string make it the call of a custom tool.
    pub calls: Vec<(&'static str, Value)>,
    /// Whether the reply stops at the output cap.
    pub cut_off: bool,
    /// Whether a stream ends early, after the last word.
    pub breaks_off: bool,
}

impl Speech {
    /// Words alone.
    pub fn saying(text: impl Into<String>) -> Self {
        Self { text: text.into(), ..Self::default() }
    }
}

/// Why a well-formed request gets an error.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Refusal {
    /// The prompt does not fit the window.
    TooLong,
    /// A block was signed with an earlier key.
    StaleBlock,
    /// A rate limit.
    Busy,
    /// A fault of the server's.
    Down,
    /// The account may not make the call. On Responses, its quota is spent.
    Forbidden,
}

/// One API's rules and JSON.
pub(crate) struct Wire {
    pub(crate) read: fn(&Request, &mut Asked) -> Checked,
    pub(crate) reply: fn(&Mock, &Asked, &Speech) -> Value,
    /// Splits a whole reply into events. After a text's last word come exactly three.
    pub(crate) stream: fn(Value) -> Vec<Value>,
    pub(crate) refuse: fn(&Mock, Refusal) -> (u16, Value),
}

fn wire(route: &str) -> Wire {
    match route {
        "/chat/completions" => chat::WIRE,
        "/messages" => anthropic::WIRE,
        _ => responses::WIRE,
    }
}

impl Mock {
    /// A model with the usual tokenizer, whose call ids are unique.
    pub fn new(model: impl Into<String>, window: u64) -> Self {
        Self { model: model.into(), window, density: 100, ..Self::default() }
    }

    /// Reads a request, or names the rule that it breaks.
    pub fn read(&self, request: &Request) -> Result<Asked, String> {
        let Request { route, body, .. } = request;
        require!(ROUTES.contains(route), "the unknown route `{route}`");
        require!(
            self.serves_any_client || body["model"] == self.model,
            "the unknown model {}",
            body["model"]
        );
        let mut asked = Asked::new(self);
        (asked.route, asked.is_streamed) = (route, body["stream"] == true);
        asked.request = request.clone();
        asked.key = request.header("authorization").replace("Bearer ", "");
        (wire(route).read)(request, &mut asked)?;
        asked.check_answered()?;
        Ok(asked)
    }

    /// The refusal that a request earns whatever the model would say.
    pub fn refusal(&self, asked: &Asked) -> Option<Refusal> {
        let is_too_long = asked.tokens() + asked.reserved > self.window;
        asked.has_stale_block.then_some(Refusal::StaleBlock).or(is_too_long.then_some(Refusal::TooLong))
    }

    /// The API's error for `refusal`.
    pub fn refuse(&self, asked: &Asked, refusal: Refusal) -> Response {
        let (status, error) = (wire(asked.route).refuse)(self, refusal);
        Response::whole(status, &error)
    }

    /// The API's reply, streamed if the request said so.
    pub fn reply(&mut self, asked: &Asked, speech: &Speech) -> Response {
        self.replies += 1;
        let wire = wire(asked.route);
        let mut reply = (wire.reply)(self, asked, speech);
        if self.serves_any_client {
            envelope::complete(&mut reply, self, asked);
        }
        if !asked.is_streamed {
            return Response::whole(200, &reply);
        }
        let mut events = (wire.stream)(reply.clone());
        if self.serves_any_client {
            events = envelope::complete_stream(events, &reply, asked);
        }
        Response::events(&events[..events.len() - if speech.breaks_off { 3 } else { 0 }], true)
    }

    /// An id that no other model, reply or `index` has.
    pub(crate) fn id(&self, prefix: &str, index: usize) -> String {
        format!("{prefix}_{}_{}_{index}", self.model, self.replies)
    }

    pub(crate) fn call_id(&self, prefix: &str, index: usize) -> String {
        if self.reuses_ids { format!("{prefix}_{index}") } else { self.id(prefix, index) }
    }

    /// A signature of `text` that holds only for this model and key.
    pub(crate) fn sign(&self, text: &str) -> String {
        format!("{}.{}.{text}", self.model, self.key)
    }
}
