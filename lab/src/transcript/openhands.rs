//! OpenHands' events: each is an action, or an observation that names the action which caused it.

use serde_json::{Value, json};
use transom_sdk::{Item, Role};

use super::{FormatReader, Transcript, list, message, parts, text, tools};

/// The actions and observations by which OpenHands runs itself.
const BOOKKEEPING: [&str; 7] = [
    "agent_state_changed",
    "change_agent_state",
    "recall",
    "condensation",
    "condensation_request",
    "null",
    "initialize",
];
/// What OpenHands adds to a call's arguments.
const OWN_ARGUMENTS: [&str; 8] = [
    "thought",
    "blocking",
    "hidden",
    "confirmation_state",
    "security_risk",
    "is_static",
    "impl_source",
    "include_extra",
];

#[derive(Default)]
pub(super) struct OpenHands {
    transcript: Transcript,
    events: Vec<Item>,
}

impl FormatReader for OpenHands {
    fn take(&mut self, record: &Value) {
        let history = list(&record["history"]);
        if let Some(items) = items(record) {
            self.events.extend(message::stamp(items, record));
        } else if history.iter().any(|event| items(event).is_some()) {
            history.iter().for_each(|event| self.take(event));
            self.transcript.conversations.push(std::mem::take(&mut self.events));
        } else {
            self.transcript.skipped += 1;
        }
    }

    fn finish(mut self: Box<Self>) -> Transcript {
        self.transcript.conversations.push(self.events);
        self.transcript
    }
}

fn items(event: &Value) -> Option<Vec<Item>> {
    let (source, arguments) = (event["source"].as_str()?, &event["args"]);
    let kind = event["action"].as_str().or(event["observation"].as_str())?;
    let said = |role, words: &Value| parts::read_all(role, words).0;
    Some(match kind {
        _ if BOOKKEEPING.contains(&kind) => said(Role::System, &event["extras"]["repo_instructions"]),
        _ if event["observation"].is_string() => {
            vec![tools::result(&event["cause"], "", &[&event["content"]], kind == "error")]
        }
        "system" => said(Role::System, &arguments["content"]),
        "message" => {
            let images =
                list(&arguments["image_urls"]).iter().map(|url| json!({"type": "image", "url": url}));
            let content = [arguments["content"].clone()].into_iter().chain(images).collect();
            said(if source == "user" { Role::User } else { Role::Assistant }, &content)
        }
        "finish" => {
            let places = [&arguments["final_thought"], &arguments["thought"], &event["message"]];
            said(
                Role::Assistant,
                places.into_iter().find(|words| !text(words).is_empty()).unwrap_or(&Value::Null),
            )
        }
        _ => {
            let name = event["tool_call_metadata"]["function_name"].as_str().unwrap_or(kind);
            let mut given = arguments.as_object().cloned().unwrap_or_default();
            given.retain(|key, _| !OWN_ARGUMENTS.contains(&key.as_str()));
            [
                said(Role::Assistant, &arguments["thought"]),
                vec![tools::call(&event["id"], name, &given.into())],
            ]
            .concat()
        }
    })
}
