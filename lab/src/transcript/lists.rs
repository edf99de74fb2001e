//! Lists of messages: bare, a message a line, or anywhere inside other JSON.

use serde_json::{Value, json};
use transom_sdk::{Api, Item, Source};

use super::message::{self, is_message};
use super::{FormatReader, Transcript, inline};

/// Under these keys, data sets also keep a list as a string of JSON.
const USUAL_KEYS: [&str; 3] = ["messages", "history", "traj"];

/// Takes the values of one list, which are either messages or places to look for lists of them.
#[derive(Default)]
pub(super) struct Lists {
    /// The values that are themselves messages.
    own: Vec<Item>,
    has_message: bool,
    inside: Transcript,
    /// Values that held conversations.
    with_conversations: usize,
    /// Values that were no message, and held none.
    unrecognized: usize,
    /// Parts of its own messages that were not understood.
    unread: usize,
}

impl FormatReader for Lists {
    fn take(&mut self, value: &Value) {
        if let Some(items) = message::items(value, &mut self.unread) {
            self.has_message |= is_message(value);
            self.own.extend(items);
        } else if search(value, &mut self.inside) {
            self.with_conversations += 1;
        } else if let Some(system) = system(value).filter(|_| self.own.is_empty()) {
            self.own.push(system);
        } else {
            self.unrecognized += 1;
        }
    }

    fn finish(self: Box<Self>) -> Transcript {
        let Self { mut own, has_message, inside, with_conversations, unrecognized, unread } = *self;
        if has_message {
            inline::recover_results(&mut own);
            inline::recover_labelled_results(&mut own);
            return Transcript {
                conversations: vec![own],
                skipped: with_conversations + unrecognized,
                unread,
                ..Default::default()
            };
        }
        // A list of mostly unrecognized values is some other log, in which a record happens to quote
        // messages.
        if unrecognized <= with_conversations {
            return Transcript { skipped: inside.skipped + unrecognized, ..inside };
        }
        Transcript::default()
    }
}

/// Adds the conversations inside `value` to `transcript`, and returns whether there were any.
fn search(value: &Value, transcript: &mut Transcript) -> bool {
    let found_before = transcript.conversations.len();
    match value {
        Value::Array(values) => add(values, None, transcript),
        Value::Object(fields) => {
            let decoded: Vec<Value> =
                USUAL_KEYS.iter().filter_map(|key| serde_json::from_str(value[key].as_str()?).ok()).collect();
            let lists = fields.values().chain(&decoded).filter_map(Value::as_array);
            // Beside a run's messages there may be a shorter list, such as its prompt.
            match lists.filter(|list| list.iter().any(is_message)).max_by_key(|list| list.len()) {
                Some(messages) => add(messages, system(value), transcript),
                None => {
                    for field in fields.values() {
                        search(field, transcript);
                    }
                }
            }
        }
        _ => {}
    }
    transcript.conversations.len() > found_before
}

fn add(values: &[Value], system: Option<Item>, transcript: &mut Transcript) {
    let mut list = Box::new(Lists { own: Vec::from_iter(system), ..Lists::default() });
    for value in values {
        list.take(value);
    }
    let found = list.finish();
    transcript.conversations.extend(found.conversations);
    transcript.skipped += found.skipped;
    transcript.unread += found.unread;
}

/// Anthropic, Bedrock and Gemini keep the instructions beside the messages.
pub(super) fn system(holder: &Value) -> Option<Item> {
    let instructions = holder.get("system").or(holder.get("systemInstruction"))?;
    let message = json!({"role": "system", "content": instructions.get("parts").unwrap_or(instructions)});
    Api::Anthropic.items(&message)?.into_iter().find(|item| item.source() == Source::Instructions)
}
