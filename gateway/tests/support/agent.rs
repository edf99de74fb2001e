//! An agent that keeps its own history, and rewrites it as real ones do. It checks every answer that it gets.

use axum::http::HeaderMap;
use serde_json::{Value, json};
use transom_sdk::{Api, Item, Reply, ToolCall};

use super::Rig;

#[derive(Clone)]
pub struct Agent {
    pub api: Api,
    pub streams: bool,
    pub instructions: String,
    pub has_tools: bool,
    pub headers: Vec<(&'static str, String)>,
    pub history: Vec<Value>,
}

/// What the agent got for one request.
#[derive(Debug)]
pub struct Got {
    pub status: u16,
    pub headers: HeaderMap,
    pub text: String,
    /// The reply as one body, unless there was none.
    pub whole: Option<Value>,
    pub reply: Option<Reply>,
}

impl Agent {
    /// It names its conversation `c1`.
    pub fn new(api: Api, streams: bool) -> Self {
        Self::nameless(api, streams).with("x-session-id", "c1")
    }

    pub fn nameless(api: Api, streams: bool) -> Self {
        let (headers, history) = Default::default();
        Self { api, streams, instructions: "You fix bugs.".into(), has_tools: true, headers, history }
    }

    pub fn with(mut self, header: &'static str, value: &str) -> Self {
        self.headers.retain(|(name, _)| *name != header);
        self.headers.push((header, value.to_owned()));
        self
    }

    /// Runs a turn to its end, and gives the last answer.
    pub async fn turn(&mut self, rig: &Rig, input: &str) -> Got {
        self.says(input);
        self.go_on(rig).await
    }

    pub async fn go_on(&mut self, rig: &Rig) -> Got {
        loop {
            let got = self.send(rig).await;
            if !self.take(&got) {
                return got;
            }
        }
    }

    pub fn says(&mut self, text: &str) {
        match (self.api, self.history.last_mut()) {
            (Api::Responses, _) => {
                self.history.push(json!({"type": "message", "role": "user", "content": text}))
            }
            (_, Some(last)) if last["role"] == "user" => {
                last["content"].as_array_mut().unwrap().push(json!({"type": "text", "text": text}));
            }
            _ => self.history.push(json!({"role": "user", "content": [{"type": "text", "text": text}]})),
        }
    }

    /// Adds a reply to the history, and runs its calls. False if it had none.
    pub fn take(&mut self, got: &Got) -> bool {
        let (Some(whole), Some(reply)) = (&got.whole, &got.reply) else { return false };
        match self.api {
            Api::Anthropic => self.history.push(json!({"role": "assistant", "content": whole["content"]})),
            Api::Responses => self.history.extend(whole["output"].as_array().unwrap().clone()),
            _ => {
                let mut message = whole["choices"][0]["message"].clone();
                message.as_object_mut().unwrap().remove("reasoning_content");
                self.history.push(message);
            }
        }
        let calls = Vec::from_iter(reply.items().iter().filter_map(Item::as_tool_call));
        let results = Vec::from_iter(calls.iter().rev().map(|call| self.result(call)));
        match self.api {
            _ if results.is_empty() => return false,
            Api::Anthropic => self.history.push(json!({"role": "user", "content": results})),
            _ => self.history.extend(results),
        }
        true
    }

    fn result(&self, call: &ToolCall) -> Value {
        assert_eq!(call.name(), "read", "a hidden call reached the agent");
        let arguments: Value = call.parse().unwrap();
        let filler = "abc ".repeat(arguments["tokens"].as_u64().unwrap() as usize);
        let page = format!("top of {} {filler}", arguments["name"].as_str().unwrap());
        match self.api {
            Api::Anthropic => json!({"type": "tool_result", "tool_use_id": call.id(), "content": page}),
            Api::Responses => json!({"type": "function_call_output", "call_id": call.id(), "output": page}),
            _ => json!({"role": "tool", "tool_call_id": call.id(), "content": page}),
        }
    }

    pub fn body(&self) -> Value {
        let (schema, system) = (json!({"type": "object"}), &self.instructions);
        let mut body = match self.api {
            Api::Anthropic => json!({
                "system": system, "messages": self.marked_history(), "max_tokens": 500,
                "tools": [{"name": "read", "input_schema": schema}], "cache_control": {"type": "ephemeral"},
            }),
            Api::Responses => json!({
                "instructions": system, "input": self.history, "max_output_tokens": 500, "store": false,
                "tools": [{"type": "function", "name": "read", "parameters": schema, "strict": false}],
            }),
            _ => json!({
                "messages": ([&[json!({"role": "system", "content": system})], &self.history[..]].concat()),
                "max_tokens": 500, "tools": [{"type": "function", "function": {"name": "read", "parameters": schema}}],
            }),
        };
        (body["model"], body["stream"]) = (json!("m"), json!(self.streams));
        body.as_object_mut().unwrap().retain(|field, _| self.has_tools || field != "tools");
        body
    }

    fn marked_history(&self) -> Vec<Value> {
        let mut history = self.history.clone();
        let last = history.last_mut().and_then(|message| message["content"].as_array_mut()?.last_mut());
        last.into_iter().for_each(|block| block["cache_control"] = json!({"type": "ephemeral", "ttl": "1h"}));
        history
    }

    pub fn request(&self, rig: &Rig) -> reqwest::RequestBuilder {
        self.request_to(rig, "")
    }

    /// `ending` follows the API's usual route.
    pub fn request_to(&self, rig: &Rig, ending: &str) -> reqwest::RequestBuilder {
        let route = match self.api {
            Api::Anthropic => "messages",
            Api::Responses => "responses",
            _ => "chat/completions",
        };
        let request = rig.request(&format!("/v1/{route}{ending}")).header("anthropic-version", "2026-10-21");
        let request =
            self.headers.iter().fold(request, |request, (name, value)| request.header(*name, value));
        request.bearer_auth("made-up-key").json(&self.body())
    }

    pub async fn send(&self, rig: &Rig) -> Got {
        self.read(self.request(rig).send().await.unwrap()).await
    }

    pub async fn read(&self, response: reqwest::Response) -> Got {
        let (status, headers) = (response.status().as_u16(), response.headers().clone());
        let text = response.text().await.unwrap_or_default();
        for hidden in ["history_", "notes_", "new_context"] {
            assert!(!text.contains(hidden), "a hidden call reached the agent: {text}");
        }
        let whole =
            if self.streams { self.assemble(&text) } else { Some(text.clone()) }.filter(|_| status == 200);
        let reply = whole.as_ref().and_then(|whole| self.api.decode(200, whole).ok());
        Got { status, headers, text, whole: whole.and_then(|whole| whole.parse().ok()), reply }
    }

    fn assemble(&self, text: &str) -> Option<String> {
        let (mut stream, events) =
            (self.api.stream(), Vec::from_iter(text.lines().filter_map(|line| line.strip_prefix("data: "))));
        for (data, number) in events.iter().zip(1..) {
            assert!(
                !stream.take(data).ok()? || number == events.len(),
                "the stream goes on after its ending: {text}"
            );
        }
        let count = |words: &str| events.iter().filter(|data| data.contains(words)).count();
        for once in
            [r#""message_start""#, r#""message_delta""#, r#""response.created""#, r#""finish_reason":""#]
        {
            assert!(count(once) <= 1, "{once} comes twice: {text}");
        }
        let starts = events.iter().filter(|data| data.contains("content_block_start"));
        let indexes = starts.map(|data| data.parse::<Value>().unwrap()["index"].as_u64().unwrap());
        assert!(
            indexes.zip(0..).all(|(index, expected)| index == expected),
            "blocks are misnumbered: {text}"
        );
        stream.finish().ok()
    }
}

impl Got {
    /// The reply's words.
    #[track_caller]
    pub fn said(&self) -> String {
        let items =
            self.reply.as_ref().unwrap_or_else(|| panic!("{} {}", self.status, self.text)).items().iter();
        let texts = Vec::from_iter(items.filter(|item| item.as_tool_call().is_none()).map(Item::text));
        Vec::from_iter(texts.join(" ").split_whitespace()).join(" ")
    }
}
