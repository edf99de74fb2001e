//! A request as its model reads it, in one form for every API, and the rules that every API has.

use std::collections::HashSet;
use std::hash::{DefaultHasher, Hasher};

use crate::Request;
use crate::json::Checked;
use crate::mock::Mock;

/// In hundredths of a token, like all weights here.
const ATTACHMENT_WEIGHT: u64 = 120_000;

/// What the mock was asked.
#[derive(Clone, Debug, Default)]
pub struct Asked {
    /// The API key that came with the request.
    pub key: String,
    /// The request's headers and body, as they came.
    pub request: Request,
    /// Whether the request is for the provider's own compaction.
    pub is_for_block: bool,
    /// The whole prompt with its tools and role markers, as a chat template would render it.
    pub rendered: String,
    /// Each call's arguments, with its result.
    pub rounds: Vec<(String, String)>,
    pub(crate) mock: Mock,
    pub(crate) route: &'static str,
    pub(crate) is_streamed: bool,
    /// Whether the request sets a threshold for compaction.
    pub(crate) has_threshold: bool,
    /// The tokens that count against the window besides the prompt.
    pub(crate) reserved: u64,
    pub(crate) gets_encrypted_reasoning: bool,
    pub(crate) has_stale_block: bool,
    pub(crate) speaker: String,
    /// Each message's role and text. A call has the role `call`, and a provider's compaction `block`.
    pub(crate) messages: Vec<(String, String)>,
    system: String,
    tools: Vec<String>,
    weight: u64,
    digest: DefaultHasher,
    call_ids: HashSet<String>,
    /// The ids and arguments of the calls that have no result yet.
    open_calls: Vec<(String, String)>,
}

impl Asked {
    /// The instructions and each message, a line apart.
    pub fn text(&self) -> String {
        let messages = self.messages.iter().map(|(_, text)| text.as_str());
        [self.system.as_str()].into_iter().chain(messages).collect::<Vec<_>>().join("\n")
    }

    /// The last message's text, if it has this role: `user`, `assistant` or `tool`.
    pub fn last(&self, role: &str) -> Option<&str> {
        self.messages.last().filter(|(last, _)| last == role).map(|(_, text)| text.as_str())
    }

    /// Whether the last message asks the model for a summary.
    pub fn is_for_summary(&self) -> bool {
        self.last("user").is_some_and(|text| text.contains("write a summary"))
    }

    /// Whether the prompt holds a block from the provider's own compaction.
    pub fn has_block(&self) -> bool {
        self.messages.iter().any(|(role, _)| role == "block")
    }

    /// Whether the model may call this tool.
    pub fn offers(&self, tool: &str) -> bool {
        self.tools.iter().any(|name| name == tool)
    }

    /// The prompt's size by the mock's tokenizer.
    pub fn tokens(&self) -> u64 {
        self.weight * self.mock.density / 10_000
    }

    pub(crate) fn new(mock: &Mock) -> Self {
        Self { mock: mock.clone(), ..Self::default() }
    }

    /// Whether the request is held to the SDK's own habits, besides the vendor's rules.
    pub(crate) fn is_the_sdks(&self) -> bool {
        !self.mock.serves_any_client
    }

    /// Drops the oldest messages until the rest fit the window, and leaves no room for the reply.
    pub(crate) fn truncate(&mut self) {
        self.reserved = 0;
        while self.tokens() > self.mock.window && self.messages.len() > 1 {
            self.weight -= weigh(&self.messages.remove(0).1);
        }
    }

    pub(crate) fn turn_to(&mut self, speaker: &str) {
        if self.speaker != speaker {
            self.write(&format!("\n<|{speaker}|>\n"));
            speaker.clone_into(&mut self.speaker);
        }
    }

    pub(crate) fn write(&mut self, text: &str) {
        self.rendered.push_str(text);
        self.digest.write(text.as_bytes());
        self.weight += weigh(text);
    }

    /// Counts an image or a file, and gives the text that stands for it.
    pub(crate) fn attachment(&mut self, source: &str) -> Checked<&'static str> {
        require!(!source.is_empty(), "an attachment without a source");
        self.weight += ATTACHMENT_WEIGHT;
        Ok("<|attachment|>")
    }

    pub(crate) fn tool(&mut self, name: &str, spec: &str) {
        self.tools.push(name.to_owned());
        self.write(spec);
    }

    pub(crate) fn instructions(&mut self, text: &str) {
        self.system.push_str(text);
        self.write(text);
    }

    pub(crate) fn message(&mut self, role: &str, text: &str) -> Checked {
        self.check_answered()?;
        self.write(text);
        self.messages.push((role.to_owned(), text.to_owned()));
        Ok(())
    }

    pub(crate) fn call(&mut self, id: &str, name: &str, arguments: &str) -> Checked {
        require!(!id.is_empty(), "a call without an id");
        require!(self.call_ids.insert(id.to_owned()), "the call id `{id}` comes twice");
        self.open_calls.push((id.to_owned(), arguments.to_owned()));
        self.write(&format!("<|call|>{name}{arguments}"));
        self.messages.push(("call".to_owned(), arguments.to_owned()));
        Ok(())
    }

    pub(crate) fn result(&mut self, id: &str, text: String) -> Checked {
        let call = self.open_calls.iter().position(|(open, _)| open == id);
        let (_, arguments) = self.open_calls.remove(call.ok_or("a result without its call")?);
        self.write(&format!("<|result|>{text}"));
        self.rounds.push((arguments, text.clone()));
        self.messages.push(("tool".to_owned(), text));
        Ok(())
    }

    pub(crate) fn check_answered(&self) -> Checked {
        require!(self.open_calls.is_empty(), "calls without results: {:?}", self.open_calls);
        Ok(())
    }

    /// A hash of all that has been read so far.
    pub(crate) fn digest(&self) -> String {
        format!("{:016x}", self.digest.finish())
    }

    /// Checks a signature from [`Mock::sign`], and gives what was signed.
    pub(crate) fn verify<'a>(&mut self, signature: &'a str) -> Checked<&'a str> {
        let fields: Vec<&str> = signature.splitn(3, '.').collect();
        let [model, key, signed] = fields[..] else {
            return Err(format!("the forged signature `{signature}`"));
        };
        require!(model == self.mock.model, "a block that another model issued");
        self.has_stale_block |= key != self.mock.key.to_string();
        Ok(signed)
    }
}

/// The tokenizer is dearer than the SDK's estimate for English and emoji, and cheaper for Chinese.
fn weigh(text: &str) -> u64 {
    if text.is_ascii() {
        return text.len() as u64 * 28;
    }
    text.chars().map(|character| [28, 60, 120, 230][character.len_utf8() - 1]).sum()
}
