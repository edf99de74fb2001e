//! Records of steps rather than of messages: ATIF's trajectories, OpenHands' events and Langfuse's traces.

use serde_json::Value;
use transom_sdk::{Item, Role};

use super::{FormatReader, Transcript, list, message, parts, text};

/// The actions and observations by which OpenHands runs itself.
const OPENHANDS_BOOKKEEPING: [&str; 7] = [
    "agent_state_changed",
    "change_agent_state",
    "recall",
    "condensation",
    "condensation_request",
    "null",
    "initialize",
];

#[derive(Default)]
pub(super) struct Trajectories {
    transcript: Transcript,
    /// An OpenHands conversation, whose events are each a record.
    events: Vec<Item>,
}

impl FormatReader for Trajectories {
    fn take(&mut self, record: &Value) {
        if text(&record["schema_version"]).starts_with("ATIF") {
            let items = list(&record["steps"]).iter().flat_map(|step| self.atif_step(step)).collect();
            self.transcript.conversations.push(items);
        } else if let Some(observations) =
            [record, &record["trace"]].iter().find_map(|at| at["observations"].as_array())
        {
            self.langfuse_trace(observations);
        } else if let Some(items) = openhands_event(record) {
            self.events.extend(message::stamp(items, record));
        } else if list(&record["history"]).iter().any(|event| openhands_event(event).is_some()) {
            list(&record["history"]).iter().for_each(|event| self.take(event));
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

impl Trajectories {
    fn atif_step(&mut self, step: &Value) -> Vec<Item> {
        let role = match text(&step["source"]) {
            "user" => Role::User,
            "agent" => Role::Assistant,
            _ => Role::System,
        };
        let (mut items, unread) = parts::read_all(role, &step["message"]);
        self.transcript.unread += unread;
        let call = |call: &Value| {
            parts::call(&call["tool_call_id"], text(&call["function_name"]), &call["arguments"])
        };
        items.extend(list(&step["tool_calls"]).iter().map(call));
        let result = |result: &Value| parts::result(&result["source_call_id"], "", &result["content"], false);
        items.extend(list(&step["observation"]["results"]).iter().map(result));
        message::stamp(items, step)
    }

    /// Each generation holds its whole prompt, so one that a longer one goes on from is left out.
    fn langfuse_trace(&mut self, observations: &[Value]) {
        let generations = observations.iter().filter(|observation| observation["type"] == "GENERATION");
        let mut generations =
            Vec::from_iter(generations.map(|each| (decoded(&each["input"]), decoded(&each["output"]))));
        for (input, _) in &mut generations {
            *input = input.get("messages").unwrap_or(input).clone();
        }
        for (input, output) in &generations {
            let goes_on = |(other, _): &(Value, Value)| {
                list(other).len() > list(input).len() && list(other).starts_with(list(input))
            };
            if generations.iter().any(goes_on) {
                continue;
            }
            let mut items = Vec::new();
            let said = |role: &str, text: &Value| serde_json::json!({"role": role, "content": text});
            let asked = if input.is_array() { list(input).to_vec() } else { vec![said("user", input)] };
            let answer = output["choices"][0].get("message").unwrap_or(output);
            let answer = if message::is_message(answer) { answer.clone() } else { said("assistant", answer) };
            for message in asked.iter().chain([&answer]) {
                let read = message::items(message, &mut self.transcript.unread);
                self.transcript.skipped += usize::from(read.is_none());
                items.extend(read.unwrap_or_default());
            }
            self.transcript.conversations.push(items);
        }
    }
}

/// Langfuse's exports hold JSON as a string.
fn decoded(value: &Value) -> Value {
    let inside = value.as_str().and_then(|text| serde_json::from_str::<Value>(text).ok());
    inside.filter(|inside| inside.is_array() || inside.is_object()).unwrap_or_else(|| value.clone())
}

fn openhands_event(event: &Value) -> Option<Vec<Item>> {
    let (source, arguments) = (event["source"].as_str()?, &event["args"]);
    let kind = event["action"].as_str().or(event["observation"].as_str())?;
    let said = |role, words: &Value| parts::read_all(role, words).0;
    Some(match kind {
        _ if OPENHANDS_BOOKKEEPING.contains(&kind) => Vec::new(),
        _ if event["observation"].is_string() => {
            vec![parts::result(&event["cause"], "", &event["content"], kind == "error")]
        }
        "system" => said(Role::System, &arguments["content"]),
        "message" => said(if source == "user" { Role::User } else { Role::Assistant }, &arguments["content"]),
        "finish" => said(Role::Assistant, arguments.get("final_thought").unwrap_or(&event["message"])),
        _ => {
            let name = event["tool_call_metadata"]["function_name"].as_str().unwrap_or(kind);
            vec![parts::call(&event["id"], name, arguments)]
        }
    })
}
