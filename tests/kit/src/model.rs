//! The mock on loopback, for tests that run a whole program against it.

use std::sync::{Arc, Mutex};

use serde_json::{Value, json};

use crate::mock::ROUTES;
use crate::{Asked, Dialect, Mock, Refusal, Request, Response, Server, Speech};

/// The values of `--api`.
pub const APIS: [&str; 3] = ["chat", "responses", "anthropic"];

/// What a [`MockModel`] does with a request that is in order.
pub enum Answer {
    /// Says this. To a request for the provider's compaction, it is what the block holds.
    Say(String),
    /// Calls this tool with these arguments.
    Call(&'static str, Value),
    /// Says this much, and the stream ends.
    BreakOff(String),
    /// Refuses the key, and quotes it.
    RefuseKey,
    /// Never answers.
    Hang,
}

/// A server of the model `mock`, which keeps what it was asked.
pub struct MockModel {
    server: Server,
    window: usize,
    state: Arc<Mutex<State>>,
}

#[derive(Default)]
struct State {
    mock: Mock,
    truncates: bool,
    asked: Vec<Asked>,
    refusals: Vec<String>,
}

impl MockModel {
    /// Answers as `script` says, and refuses a request that is malformed or too long.
    pub fn start(window: usize, script: impl Fn(&Asked) -> Answer + Send + Sync + 'static) -> Self {
        let mut mock = Mock::new("mock", window as u64);
        // Four characters of English make about one token, as they do in the SDK's estimate.
        (mock.density, mock.reuses_ids) = (90, true);
        let state = Arc::new(Mutex::new(State { mock, ..State::default() }));
        let shared = state.clone();
        let server = Server::start(&ROUTES, move |request| shared.lock().unwrap().answer(&request, &script));
        Self { server, window, state }
    }

    /// As Ollama does, this server silently drops the oldest messages of a prompt that is too long.
    pub fn truncating(window: usize, script: impl Fn(&Asked) -> Answer + Send + Sync + 'static) -> Self {
        let model = Self::start(window, script);
        model.state.lock().unwrap().truncates = true;
        model
    }

    /// Has the mock [serve other people's clients](Mock::serves_any_client) from now on.
    #[must_use]
    pub fn for_any_client(self) -> Self {
        let mut state = self.state.lock().unwrap();
        (state.mock.serves_any_client, state.mock.reuses_ids) = (true, false);
        // The name goes into call ids, which are then as long as a vendor's.
        state.mock.model = "mock-for-any-client".to_owned();
        drop(state);
        self
    }

    /// Plays this server from now on.
    #[must_use]
    pub fn speaking(self, dialect: Dialect) -> Self {
        let mut state = self.state.lock().unwrap();
        (state.mock.dialect, state.mock.reuses_ids) = (dialect, false);
        drop(state);
        self
    }

    /// The base URL, which ends in `/v1`.
    pub fn url(&self) -> &str {
        self.server.url()
    }

    /// The options that point a command at this server's Chat Completions.
    pub fn options(&self) -> String {
        self.options_for("chat", self.window)
    }

    /// The options that point a command at one of [`APIS`], and state this window.
    pub fn options_for(&self, api: &str, window: usize) -> String {
        format!("--api {api} --base-url {} --model mock --context-window {window}", self.url())
    }

    /// Every request so far. Panics if any was refused.
    #[track_caller]
    pub fn asked(&self) -> Vec<Asked> {
        assert_eq!(self.refusals(), Vec::<String>::new());
        self.accepted()
    }

    /// Every request so far that was not refused.
    pub fn accepted(&self) -> Vec<Asked> {
        self.state.lock().unwrap().asked.clone()
    }

    /// Why each refused request was refused: `too long`, or the rule that it broke.
    pub fn refusals(&self) -> Vec<String> {
        self.state.lock().unwrap().refusals.clone()
    }
}

impl State {
    fn answer(&mut self, request: &Request, script: &dyn Fn(&Asked) -> Answer) -> Option<Response> {
        let mut asked = match self.mock.read(request) {
            Ok(asked) => asked,
            Err(rule) => {
                let error = json!({"error": {"type": "invalid_request_error", "message": rule}});
                self.refusals.push(rule);
                return Some(Response::whole(400, &error));
            }
        };
        if self.truncates {
            asked.truncate();
        }
        if let Some(refusal) = self.mock.refusal(&asked) {
            self.refusals.push(if refusal == Refusal::TooLong { "too long" } else { "a stale block" }.into());
            return Some(self.mock.refuse(&asked, refusal));
        }
        self.asked.push(asked.clone());

        let speech = match script(&asked) {
            Answer::Say(text) => Speech::saying(text),
            Answer::Call(name, input) => Speech { calls: vec![(name, input)], ..Speech::default() },
            Answer::BreakOff(text) => Speech { breaks_off: true, ..Speech::saying(text) },
            Answer::RefuseKey => {
                let message = format!("Incorrect key: {}", asked.key);
                return Some(Response::whole(401, &json!({"error": {"message": message}})));
            }
            Answer::Hang => return None,
        };
        // OpenAI's own Chat Completions shows no reasoning.
        let thinks = request.route != "/chat/completions" || self.mock.dialect != Dialect::Plain;
        Some(self.mock.reply(&asked, &Speech { thinks, ..speech }))
    }
}
