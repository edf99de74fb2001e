//! Joins the SDK's codecs to the test kit's mock, without HTTP. A malformed request makes it panic.

use std::time::Duration;

use serde_json::Value;
use transom_sdk::{Api, Request};
use transom_test_kit as kit;
pub use transom_test_kit::{Asked, Dialect, Refusal, Speech};

use crate::support::Step;

pub const APIS: [Api; 3] = [Api::Chat, Api::Responses, Api::Anthropic];

/// The kit's mock, called through one API.
#[derive(Debug)]
pub struct Mock {
    pub api: Api,
    pub server: kit::Mock,
}

/// One request as the server read it, and what the SDK made of the answer.
pub struct Exchange {
    pub prompt: Asked,
    pub refusal: Option<Refusal>,
    pub reply: Step,
}

impl Mock {
    pub fn new(api: Api, model: impl Into<String>, window: u64) -> Self {
        Self { api, server: kit::Mock::new(model, window) }
    }

    /// Answers as `intent` says, unless the request itself calls for a refusal.
    pub fn exchange(&mut self, request: &Request, intent: Result<Speech, Refusal>) -> Exchange {
        let Self { api, server } = self;
        let mut body: Value =
            api.encode_for(request, host(*api, server.dialect)).parse().expect("the body is not JSON");
        if server.dialect == Dialect::Gpt56 {
            body["reasoning_effort"] = "none".into();
        }
        assert!(body.get("stream").is_none(), "`encode` asks for a stream");
        let headers = api.headers(request).into_iter().map(|(name, value)| (name.into(), value)).collect();
        let prompt = server.read(&kit::Request { route: api.route(request), headers, body }).unwrap();

        let intent = server.refusal(&prompt).map_or(intent, Err);
        let response = match &intent {
            Ok(speech) => server.reply(&prompt, speech),
            Err(refusal) => server.refuse(&prompt, *refusal),
        };
        let reply = api.decode(response.status, &response.body);
        let reply = reply.map_err(|error| error.with_retry_after(Duration::ZERO));
        Exchange { prompt, refusal: intent.err(), reply }
    }
}

/// Only the servers that must be known by name have their own.
fn host(api: Api, dialect: Dialect) -> &'static str {
    match dialect {
        Dialect::Gemini => "generativelanguage.googleapis.com",
        Dialect::DeepSeek => "api.deepseek.com",
        Dialect::Plain if api != Api::Chat => "api.openai.com",
        Dialect::Gpt56 => "api.openai.com",
        _ => "gateway.example",
    }
}
