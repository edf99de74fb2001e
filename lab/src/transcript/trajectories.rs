//! Records of steps rather than of messages: ATIF's trajectories and Langfuse's traces.

use serde_json::{Value, json};
use transom_sdk::{Item, Role};

use super::{FormatReader, Transcript, list, lists, message, parts, text, tools};

#[derive(Default)]
pub(super) struct Trajectories(Transcript);

impl FormatReader for Trajectories {
    fn take(&mut self, record: &Value) {
        let observations =
            [record, &record["trace"]].into_iter().find_map(|holder| holder["observations"].as_array());
        match observations {
            _ if text(&record["schema_version"]).starts_with("ATIF") => self.atif(record),
            Some(observations) => self.langfuse(observations),
            None => self.0.skipped += 1,
        }
    }

    fn finish(self: Box<Self>) -> Transcript {
        self.0
    }
}

impl Trajectories {
    fn atif(&mut self, trajectory: &Value) {
        let items = list(&trajectory["steps"]).iter().flat_map(|step| self.atif_step(step)).collect();
        self.0.conversations.push(items);
        list(&trajectory["subagent_trajectories"]).iter().for_each(|inner| self.atif(inner));
    }

    fn atif_step(&mut self, step: &Value) -> Vec<Item> {
        let role = match text(&step["source"]).to_lowercase().as_str() {
            "user" => Role::User,
            "agent" => Role::Assistant,
            "system" => Role::System,
            _ => {
                self.0.skipped += 1;
                return Vec::new();
            }
        };
        let (mut items, unread) = parts::read_all(role, &step["message"]);
        self.0.unread += unread;
        let calls = list(&step["tool_calls"]);
        items.extend(calls.iter().map(|call| {
            tools::call(&call["tool_call_id"], text(&call["function_name"]), &call["arguments"])
        }));
        // A result that names no call is for the call in its own place.
        for (place, result) in list(&step["observation"]["results"]).iter().enumerate() {
            let named = result.get("source_call_id").filter(|id| !id.is_null());
            let id = named.or(calls.get(place).map(|call| &call["tool_call_id"])).unwrap_or(&Value::Null);
            items.push(tools::result(
                id,
                "",
                &[&result["content"], &result["subagent_trajectory_ref"]],
                false,
            ));
        }
        message::stamp(items, step)
    }

    /// Each generation holds its whole prompt, so one that a longer one goes on from is left out.
    fn langfuse(&mut self, observations: &[Value]) {
        let generations = observations.iter().filter(|observation| observation["type"] == "GENERATION");
        let generations =
            Vec::from_iter(generations.map(|each| (decoded(&each["input"]), decoded(&each["output"]))));
        let prompts = Vec::from_iter(generations.iter().map(|(input, _)| messages("user", input)));
        for ((input, output), prompt) in generations.iter().zip(&prompts) {
            if prompts.iter().any(|other| other.len() > prompt.len() && other.starts_with(prompt)) {
                continue;
            }
            let mut items = Vec::from_iter(lists::system(input));
            for message in prompt.iter().chain(&messages("assistant", output)) {
                let read = message::items(message, &mut self.0.unread);
                self.0.skipped += usize::from(read.is_none());
                items.extend(read.unwrap_or_default());
            }
            self.0.conversations.push(items);
        }
    }
}

/// A generation's input or output is whatever its program logged. `role` is for what names none.
fn messages(role: &str, logged: &Value) -> Vec<Value> {
    let logged = logged.get("messages").or(logged["choices"][0].get("message")).unwrap_or(logged);
    match logged {
        Value::Null => Vec::new(),
        Value::Array(values) if values.iter().any(message::is_message) => values.clone(),
        Value::Object(fields) if fields.contains_key("content") || fields.contains_key("tool_calls") => {
            let mut message = fields.clone();
            message.entry("role").or_insert(role.into());
            vec![message.into()]
        }
        content => vec![json!({"role": role, "content": content})],
    }
}

/// Langfuse's exports hold JSON as a string.
fn decoded(value: &Value) -> Value {
    let inside = value.as_str().and_then(|text| serde_json::from_str::<Value>(text).ok());
    inside.filter(|inside| inside.is_array() || inside.is_object()).unwrap_or_else(|| value.clone())
}
