//! Sends a session's window in place of the history, for as many rounds as the model spends on built-in tools.

use axum::body::Bytes;
use axum::http::{HeaderMap, StatusCode};
use tokio::time::Instant;
use transom_sdk::proxy::Branch;
use transom_sdk::{ErrorKind, ProviderError, Purpose, Request};

use super::outlet::{Outlet, Tail};
use super::{Exchange, Outcome, unanswered};
use crate::relay::{self, Relay};
use crate::sse::Event;
use crate::upstream::{Answer, Events, Piece, Whole};
use crate::wire::error::Rejection;
use crate::wire::reply::{decode, join};
use crate::wire::splice::splice;

/// A model that calls only built-in tools for this long is in a loop, which the client could not see.
const MOST_ROUNDS: usize = 64;

pub(super) struct Manager<'a> {
    exchange: &'a Exchange<'a>,
    outlet: &'a mut Outlet,
    relay: Box<dyn Relay>,
    /// The provider's replies to this request so far.
    rounds: Vec<String>,
    /// Whether a silence is the gateway's own doing. If so, it begins the stream itself to keep the client waiting.
    has_compacted: bool,
    sent_at: Instant,
}

impl<'a> Manager<'a> {
    pub(super) fn new(exchange: &'a Exchange<'a>, outlet: &'a mut Outlet) -> Self {
        let relay = relay::for_request(exchange.body);
        Self { exchange, outlet, relay, rounds: Vec::new(), has_compacted: false, sent_at: Instant::now() }
    }

    /// An error is the session's own, and no provider's.
    pub(super) async fn run(mut self, branch: &mut Branch) -> Result<Outcome, transom_sdk::Error> {
        let mut refused = None;
        let outcome = match self.converse(branch, &mut refused).await {
            Err(error) if error.kind() == ErrorKind::Store => return Err(error),
            Err(error) => refused.ok_or(error)?,
            Ok(outcome) => outcome,
        };
        Ok(match outcome.tail {
            Tail::Whole(whole) if self.outlet.has_begun() => {
                let events = self.relay.fail(&String::from_utf8_lossy(&whole.body));
                Outcome { tail: Tail::Events(written(&events)), ..outcome }
            }
            _ => outcome,
        })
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
            self.has_compacted |= !is_turn;
            self.exchange.shared.metrics.hidden_calls.inc_by(u64::from(calls > 0));

            let outcome = self.call(&request).await;
            let reply = outcome.reply.clone().and_then(|json| decode(self.exchange.body.api, &json));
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
                    if self.waiting(branch.record_answer(&request, Ok(reply))).await? {
                        return Ok(self.ending(outcome.tail));
                    }
                }
                (reply, _) => drop(branch.record_answer(&request, reply).await?),
            }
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

    async fn call(&mut self, request: &Request) -> Outcome {
        let (exchange, api) = (self.exchange, self.exchange.body.api);
        let is_turn = request.purpose() == Purpose::Turn;
        let calling = async {
            match self.waiting(exchange.call(splice(exchange.body, request).into())).await {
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
                let shown = self.relay.take(&event);
                self.send(&headers, &shown).await;
            }
            if is_last {
                return Outcome { reply: events.finish().await.0, tail: Tail::Events(Bytes::new()) };
            }
        }
    }

    fn ending(&mut self, last: Tail) -> Outcome {
        let whole = join(self.exchange.body.api, &self.rounds);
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
        while self.exchange.body.is_streamed() && (self.outlet.has_begun() || self.has_compacted) {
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
