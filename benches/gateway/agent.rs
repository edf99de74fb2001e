//! A coding agent on Anthropic's Messages, whose history grows by one round of tools with each request.

use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use reqwest::Response;
use serde_json::{Value, json};

use super::provider::{FIRST_TOKEN, call_id};

/// It is made up, and is long because LiteLLM refuses to start with a weak one.
pub(super) const KEY: &str = "sk-made-up-for-a-benchmark-7c41e9b05d2a83f6-on-loopback";

const LINES_IN_A_RESULT: usize = 40;

pub(super) struct Agent {
    http: reqwest::Client,
    url: String,
    conversation: String,
    messages: Vec<Value>,
}

pub(super) struct Took {
    pub first_token: Duration,
    pub whole: Duration,
}

impl Agent {
    pub(super) fn new(url: &str, history_bytes: usize) -> Result<Self> {
        let mut agent = Self {
            http: reqwest::Client::builder().no_proxy().tls_certs_only([]).build()?,
            url: format!("{url}/v1/messages"),
            conversation: uuid::Uuid::now_v7().to_string(),
            messages: vec![json!({"role": "user", "content": "Find out why the build fails."})],
        };
        agent.add_round(&call_id());
        for _ in 1..history_bytes / json!(agent.messages).to_string().len() {
            agent.add_round(&call_id());
        }
        Ok(agent)
    }

    fn add_round(&mut self, id: &str) {
        let line = |number| {
            let name = fastrand::u32(..5_000);
            format!("{number}\t    let value_{name} = settings.get(\"option_{name}\").unwrap_or(0);\n")
        };
        let page = String::from_iter((0..LINES_IN_A_RESULT).map(line));
        let call = json!({"type": "tool_use", "id": id, "name": "read", "input": {}});
        self.messages.extend([
            json!({"role": "assistant", "content": [{"type": "text", "text": FIRST_TOKEN}, call]}),
            json!({"role": "user", "content": [{"type": "tool_result", "tool_use_id": id, "content": page}]}),
        ]);
    }

    fn request(&self) -> reqwest::RequestBuilder {
        let mut messages = self.messages.clone();
        if let Some(last) = messages.last_mut() {
            last["content"][0]["cache_control"] = json!({"type": "ephemeral"});
        }
        let body = json!({
            "model": "claude-sonnet-4-5", "max_tokens": 4096, "stream": true, "system": "You fix bugs.",
            "tools": [{"name": "read", "input_schema": {"type": "object"}}], "messages": messages,
        });
        let request = self.http.post(&self.url).header("x-session-id", &self.conversation);
        request.header("anthropic-version", "2023-06-01").header("x-api-key", KEY).json(&body)
    }

    /// Gives the stream once its first token has come.
    pub(super) async fn open_stream(&self) -> Result<Response> {
        first_token(self.request()).await.map(|(response, _)| response)
    }

    pub(super) async fn step(&mut self) -> Result<Took> {
        let request = self.request();
        let began = Instant::now();
        let (response, opening) = first_token(request).await?;
        let first_token = began.elapsed();
        let stream = opening + &response.text().await?;
        let whole = began.elapsed();

        let id =
            stream.split('"').find(|word| word.starts_with("toolu_")).context("the reply has no call")?;
        self.add_round(id);
        Ok(Took { first_token, whole })
    }
}

async fn first_token(request: reqwest::RequestBuilder) -> Result<(Response, String)> {
    let (mut response, mut stream) = (request.send().await?.error_for_status()?, String::new());
    while !stream.contains(FIRST_TOKEN) {
        stream += str::from_utf8(&response.chunk().await?.context("the reply has no text")?)?;
    }
    Ok((response, stream))
}
