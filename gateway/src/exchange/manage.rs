//! Sends a session's window in place of the history, for as many rounds as the model spends on built-in tools.

use axum::body::Bytes;
use axum::http::{HeaderMap, StatusCode};
use tokio::time::Instant;
use transom_sdk::proxy::{Branch, is_built_in};
use transom_sdk::{ErrorKind, Item, ProviderError, Purpose, Reply, Request};

use super::outlet::{Outlet, Tail};
use super::{Exchange, Outcome, unanswered};
use crate::json::Object;
use crate::relay::{self, Relay};
use crate::sse::Event;
use crate::upstream::{Answer, Events, Piece, Whole};
use crate::wire::edits::Echoes;
use crate::wire::error::Rejection;
use crate::wire::reply::{decode, join};
use crate::wire::splice::splice;
use crate::wire::stored;

/// A model that calls only built-in tools for this long is in a loop, which the client could not see.
const MOST_ROUNDS: usize = 64;

pub(super) struct Manager<'a> {
    exchange: &'a Exchange<'a>,
    outlet: &'a mut Outlet,
    relay: Box<dyn Relay>,
    echoes: Echoes<'a>,
    /// The provider's replies to this request so far.
    rounds: Vec<String>,
    /// This round's events, for a client that will parse the answer. A program cannot parse one that follows other
    /// words, so they wait until the round is known to be the last.
    held: Option<(HeaderMap, Vec<Event>)>,
    /// Whether a silence is the gateway's own doing. If so, it begins the stream itself to keep the client waiting.
    causes_silence: bool,
    sent_at: Instant,
    has_hidden_calls: bool,
}

/// How a managed request ended.
pub(super) enum Managed {
    Ended {
        outcome: Outcome,
        has_hidden_calls: bool,
    },
    /// The agent offers no tools, and the model takes none.
    ToolsRefused(ProviderError),
}

impl<'a> Manager<'a> {
    pub(super) fn new(exchange: &'a Exchange<'a>, outlet: &'a mut Outlet) -> Self {
        let relay = relay::for_request(exchange.body);
        Self {
            exchange,
            outlet,
            relay,
            echoes: exchange.echoes(),
            rounds: Vec::new(),
            held: None,
            causes_silence: false,
            sent_at: Instant::now(),
            has_hidden_calls: false,
        }
    }

    /// An error is the session's own, and no provider's.
    pub(super) async fn run(mut self, branch: &mut Branch) -> Result<Managed, transom_sdk::Error> {
        let mut refused = None;
        let outcome = match self.converse(branch, &mut refused).await {
            Err(error) if error.kind() == ErrorKind::Store => return Err(error),
            Err(error) => refused.ok_or(error)?,
            Ok(outcome) => outcome,
        };
        let outcome = match outcome.tail {
            _ if let Err(error) = &outcome.reply
                && self.is_refusal_of_tools(&outcome) =>
            {
                return Ok(Managed::ToolsRefused(error.clone()));
            }
            Tail::Whole(whole) if self.outlet.has_begun() => {
                let events = self.relay.fail(&String::from_utf8_lossy(&whole.body));
                Outcome { tail: Tail::Events(written(&events)), ..outcome }
            }
            _ => outcome,
        };
        Ok(Managed::Ended { outcome, has_hidden_calls: self.has_hidden_calls })
    }

    fn is_refusal_of_tools(&self, outcome: &Outcome) -> bool {
        let Tail::Whole(whole) = &outcome.tail else { return false };
        let is_first_try = self.rounds.is_empty() && !self.outlet.has_begun();
        let names_tools = || whole.refuses("tool") || whole.refuses("function");
        is_first_try && self.exchange.body.tools().is_empty() && names_tools()
    }

    /// Keeps the provider's last error in `refused`, for the client to get if the session cannot recover.
    async fn converse(
        &mut self,
        branch: &mut Branch,
        refused: &mut Option<Outcome>,
    ) -> Result<Outcome, transom_sdk::Error> {
        for calls in 0.. {
            let request = self.waiting(branch.next_request()).await?;
            let is_turn = request.purpose() == Purpose::Turn;
            self.causes_silence |= !is_turn;
            self.has_hidden_calls |= calls > 0;
            self.exchange.shared.metrics.hidden_calls.inc_by(u64::from(calls > 0));

            let outcome = self.call(&request).await;
            if self.is_refusal_of_tools(&outcome) {
                return Ok(outcome);
            }
            let reply = outcome.reply.clone().and_then(|json| self.decode(&json, is_turn));
            match (reply, outcome.reply) {
                (Err(error), _)
                    if is_turn && (error.is_transient() || self.relay.has_shown_part_of_round()) =>
                {
                    return Ok(Outcome { reply: Err(error), tail: outcome.tail });
                }
                (Err(error), _) => {
                    *refused = Some(Outcome { reply: Err(error.clone()), tail: outcome.tail });
                    branch.record_answer(&request, Err(self.exchange.without_keys(error))).await?;
                }
                (Ok(reply), Ok(json)) if is_turn => {
                    self.rounds.push(json);
                    self.has_hidden_calls |=
                        reply.items().iter().filter_map(Item::tool_name).any(is_built_in);
                    if self.waiting(branch.record_answer(&request, Ok(reply))).await? {
                        if let Some((headers, events)) = self.held.take() {
                            let shown =
                                Vec::from_iter(events.iter().flat_map(|event| self.relay.take(event)));
                            self.send(&headers, &shown).await;
                        }
                        return Ok(self.ending(outcome.tail));
                    }
                }
                (reply, _) => drop(branch.record_answer(&request, reply).await?),
            }
            self.held = None;
            self.relay.next_round();
            if self.rounds.len() >= MOST_ROUNDS {
                break;
            }
        }
        let message = format!("the model has called only built-in tools for {MOST_ROUNDS} rounds");
        let tail =
            Tail::rejection(&Rejection::new(StatusCode::BAD_REQUEST, &message), self.exchange.body.api);
        Ok(Outcome { reply: Err(ProviderError::fatal(message)), tail })
    }

    fn decode(&self, json: &str, is_turn: bool) -> Result<Reply, ProviderError> {
        let body = self.exchange.body;
        decode(body.api, json, (is_turn && body.is_stored()).then(|| stored::id_item(json)))
    }

    async fn call(&mut self, request: &Request) -> Outcome {
        let (exchange, api) = (self.exchange, self.exchange.body.api);
        let is_turn = request.purpose() == Purpose::Turn;
        let calling = async {
            let body = splice(exchange.body, &self.echoes, request);
            match self.waiting(exchange.call(body.into())).await {
                Ok(Answer::Whole(whole)) => Outcome { reply: whole.json(api), tail: Tail::Whole(whole) },
                Ok(Answer::Stream(events)) => self.follow(*events, is_turn).await,
                Err(error) => unanswered(error, api),
            }
        };
        if is_turn {
            // How long to wait for a turn's reply is for the client to say.
            return calling.await;
        }
        let timed_out = |_| unanswered(ProviderError::transient("the summary took too long"), api);
        tokio::time::timeout(request.timeout(), calling).await.unwrap_or_else(timed_out)
    }

    async fn follow(&mut self, mut events: Events, is_shown: bool) -> Outcome {
        let headers = events.headers.clone();
        if is_shown && self.exchange.body.wants_format() {
            self.held = Some((headers.clone(), Vec::new()));
            self.causes_silence = true;
        }
        loop {
            let (event, is_last) = match self.waiting(events.next()).await {
                Piece::More(_, event) => (event, false),
                Piece::Last(_, event, Ok(())) => (event, true),
                Piece::Closed => (Event::default(), true),
                Piece::Last(_, event, Err(error)) => {
                    return Outcome {
                        reply: Err(error),
                        tail: Tail::Events(written(&self.relay.error(&event))),
                    };
                }
                Piece::Broken => {
                    return Outcome {
                        reply: Err(ProviderError::transient("the stream broke")),
                        tail: Tail::Broken,
                    };
                }
            };
            if is_shown && !event.data.is_empty() {
                if let Some((_, held)) = &mut self.held {
                    held.push(event);
                } else {
                    let shown = self.relay.take(&event);
                    self.send(&headers, &shown).await;
                }
            }
            if is_last {
                return Outcome { reply: events.finish().await.0, tail: Tail::Events(Bytes::new()) };
            }
        }
    }

    fn ending(&mut self, last: Tail) -> Outcome {
        let body = self.exchange.body;
        let shown = if body.wants_format() { self.rounds.len().saturating_sub(1) } else { 0 };
        let mut whole = join(body.api, &self.rounds[shown..]);
        if let Some(id) = self.relay.announced_id() {
            whole = Object::parse(&whole).with(&[("id", id)]);
        }
        let tail = match last {
            Tail::Whole(last) => Tail::Whole(Whole { body: whole.clone().into(), ..last }),
            _ => Tail::Events(written(&self.relay.end(&whole))),
        };
        Outcome { reply: Ok(whole), tail }
    }

    async fn send(&mut self, headers: &HeaderMap, events: &[Event]) {
        if !events.is_empty() {
            self.outlet.begin(headers);
            self.outlet.send(written(events)).await;
            self.sent_at = Instant::now();
        }
    }

    /// Awaits `work`, and keeps the client's stream alive meanwhile.
    async fn waiting<T>(&mut self, work: impl Future<Output = T>) -> T {
        let mut work = std::pin::pin!(work);
        while self.exchange.body.is_streamed() && (self.outlet.has_begun() || self.causes_silence) {
            let due = self.sent_at + self.exchange.shared.settings.keep_alive;
            if Instant::now() < due
                && let Ok(done) = tokio::time::timeout_at(due, &mut work).await
            {
                return done;
            }
            let events = self.relay.keep_alive();
            self.send(&HeaderMap::new(), &events).await;
        }
        work.await
    }
}

fn written(events: &[Event]) -> Bytes {
    let mut stream = String::new();
    events.iter().for_each(|event| event.write(&mut stream));
    stream.into()
}
