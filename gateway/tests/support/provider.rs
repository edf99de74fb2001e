//! The kit's mock behind a server that keeps each request's bytes, and can stall or cut a stream.

use std::collections::VecDeque;
use std::convert::Infallible;
use std::sync::{Arc, Mutex, MutexGuard};

use axum::body::{Body, Bytes};
use axum::extract::{DefaultBodyLimit, State};
use axum::http::{HeaderMap, StatusCode, Uri};
use axum::response::{IntoResponse, Response};
use futures_util::{StreamExt, stream};
use serde_json::{Value, json};
use tokio::sync::oneshot;
use transom_test_kit::{Asked, Mock, Request};
pub use transom_test_kit::{Refusal, Speech};

use super::WINDOW;

pub enum Act {
    Say(Speech),
    Refuse(Refusal),
    /// This status and body.
    Answer(u16, Value),
    /// The stream waits before its last three events until the sender is used. That sees a hang-up as `closed`.
    Stall(Speech, oneshot::Receiver<()>),
}

/// One request, and the body that it got.
#[derive(Clone)]
pub struct Seen {
    pub path: String,
    pub headers: HeaderMap,
    pub body: String,
    pub asked: Option<Asked>,
    pub answer: String,
    pub is_answered: bool,
}

type Decider = Box<dyn FnMut(&Asked) -> Act + Send>;

#[derive(Default)]
pub struct World {
    pub mock: Mock,
    /// What happens to the next requests that are not for a summary.
    pub script: VecDeque<Act>,
    /// Decides when the script is empty.
    pub otherwise: Option<Decider>,
    pub summaries: VecDeque<Act>,
    /// Requests are not checked, for stories of fields that the kit does not know.
    pub is_lenient: bool,
    pub seen: Vec<Seen>,
    pub faults: Vec<String>,
}

pub struct Provider {
    pub url: String,
    world: Arc<Mutex<World>>,
}

pub fn say(text: &str) -> Act {
    Act::Say(Speech { thinks: true, ..Speech::saying(text) })
}

pub fn calling(text: &str, calls: &[(&'static str, Value)]) -> Act {
    Act::Say(Speech { thinks: true, calls: calls.to_vec(), ..Speech::saying(text) })
}

/// The agent's tool answers with a page that begins with `name`.
pub fn read(name: &str, tokens: usize) -> Act {
    calling("", &[("read", json!({"name": name, "tokens": tokens}))])
}

pub fn reads(count: usize) -> impl Iterator<Item = Act> {
    (1..=count).map(|number| read(&format!("page_{number}.txt"), 900))
}

pub fn search(query: &str) -> Act {
    calling("Let me look.", &[("history_search_contents", json!({"query": query}))])
}

pub fn note(text: &str) -> Act {
    calling("", &[("notes_write_file", json!({"path": "plan.md", "text": text}))])
}

impl Provider {
    pub async fn start() -> Self {
        let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
        let url = format!("http://{}/v1", listener.local_addr().unwrap());
        let world = Arc::new(Mutex::new(World { mock: Mock::new("m", WINDOW), ..World::default() }));
        let routes =
            axum::Router::new().fallback(answer).layer(DefaultBodyLimit::disable()).with_state(world.clone());
        tokio::spawn(axum::serve(listener, routes).into_future());
        Self { url, world }
    }

    pub fn world(&self) -> MutexGuard<'_, World> {
        self.world.lock().unwrap()
    }

    pub fn will(&self, acts: impl IntoIterator<Item = Act>) {
        self.world().script.extend(acts);
    }

    /// Panics if any request was malformed or too long.
    #[track_caller]
    pub fn seen(&self) -> Vec<Seen> {
        let (faults, seen) = {
            let world = self.world();
            (world.faults.clone(), world.seen.clone())
        };
        assert_eq!(faults, Vec::<String>::new());
        seen
    }

    /// The prompts that were answered, as the model read them.
    #[track_caller]
    pub fn prompts(&self) -> Vec<Asked> {
        self.seen().into_iter().filter(|seen| seen.is_answered).filter_map(|seen| seen.asked).collect()
    }

    #[track_caller]
    pub fn last_prompt(&self) -> String {
        self.prompts().pop().unwrap().rendered
    }

    #[track_caller]
    pub fn last_body(&self) -> Value {
        self.seen().pop().unwrap().body.parse().unwrap()
    }
}

async fn answer(
    State(world): State<Arc<Mutex<World>>>,
    uri: Uri,
    headers: HeaderMap,
    body: Bytes,
) -> Response {
    let body = String::from_utf8(body.into()).unwrap();
    let mut seen =
        Seen { path: uri.to_string(), headers, body, asked: None, answer: String::new(), is_answered: false };
    let mut world = world.lock().unwrap();
    let (status, stall) = world.answer(&mut seen);
    world.seen.push(seen.clone());
    if !seen.answer.starts_with(['d', 'e']) {
        return (StatusCode::from_u16(status).unwrap(), [("x-request-id", "r-1")], seen.answer)
            .into_response();
    }
    let mut events = Vec::from_iter(seen.answer.split_inclusive("\n\n").map(str::to_owned));
    let last = events.split_off(events.len().saturating_sub(3)).concat();
    let last = stream::once(async move {
        if let Some(stall) = stall {
            stall.await.unwrap_or_default();
        }
        last
    });
    let events = stream::iter(events).chain(last).map(Ok::<_, Infallible>);
    ([("content-type", "text/event-stream")], Body::from_stream(events)).into_response()
}

impl World {
    fn answer(&mut self, seen: &mut Seen) -> (u16, Option<oneshot::Receiver<()>>) {
        let route = ["/chat/completions", "/responses", "/messages"]
            .into_iter()
            .find(|route| seen.path == format!("/v1{route}"));
        let Some(route) = route.filter(|_| !self.is_lenient) else {
            let Some(Act::Answer(status, body)) = self.script.pop_front() else {
                panic!("no answer for {}", seen.path)
            };
            seen.answer = body.to_string();
            return (status, None);
        };
        let headers =
            seen.headers.iter().map(|(name, value)| (name.to_string(), value.to_str().unwrap().to_owned()));
        let asked = match self.mock.read(&Request {
            route,
            headers: headers.collect(),
            body: seen.body.parse().unwrap(),
        }) {
            Ok(asked) => asked,
            Err(fault) => {
                self.faults.push(format!("{fault}: {}", seen.body.replace("abc ", "")));
                return (404, None);
            }
        };
        let (response, stall) = match self.act(&asked) {
            Act::Say(speech) => (self.mock.reply(&asked, &speech), None),
            Act::Stall(speech, stall) => (self.mock.reply(&asked, &speech), Some(stall)),
            Act::Refuse(refusal) => (self.mock.refuse(&asked, refusal), None),
            Act::Answer(status, body) => (transom_test_kit::Response::whole(status, &body), None),
        };
        (seen.answer, seen.is_answered, seen.asked) = (response.body, response.status == 200, Some(asked));
        (response.status, stall)
    }

    fn act(&mut self, asked: &Asked) -> Act {
        if let Some(refusal) = self.mock.refusal(asked) {
            self.faults.push(format!("{refusal:?} at {} tokens", asked.tokens()));
            return Act::Refuse(refusal);
        }
        if asked.is_for_summary() {
            return self
                .summaries
                .pop_front()
                .unwrap_or_else(|| say(&"The pages were read, and all was well. ".repeat(16)));
        }
        let act = self.script.pop_front().or_else(|| Some(self.otherwise.as_mut()?(asked)));
        act.unwrap_or_else(|| say("Done."))
    }
}
