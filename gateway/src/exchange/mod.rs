//! One request to a model, from its arrival to the end of its answer.

mod manage;
mod outlet;
mod place;
mod watch;

use std::sync::Arc;
use std::time::Instant;

use axum::body::Bytes;
use axum::http::{HeaderMap, StatusCode, Uri};
use axum::response::Response;
use tokio_util::sync::CancellationToken;
use transom_sdk::proxy::{Arrival, Branch, Start, Work};
use transom_sdk::{Api, ProviderError};

use crate::caller::{Caller, Purpose, SESSION_HEADER};
use crate::json::Object;
use crate::matching::Matcher;
use crate::server::Shared;
use crate::upstream::Answer;
use crate::wire::edits::Echoes;
use crate::wire::error::Rejection;
use crate::wire::reply::decode;
use crate::wire::request::Body;
use crate::wire::splice::splice;
use crate::wire::stored;
use manage::{Managed, Manager};
use outlet::{Outlet, Tail};
use watch::watch;

/// A header with one of these in its name holds a credential.
const SECRET_HEADERS: [&str; 5] = ["auth", "cookie", "key", "secret", "token"];

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Route {
    Reply,
    Compact,
    /// It asks for a prompt's size.
    Count,
}

pub(crate) struct Incoming {
    pub api: Api,
    pub route: Route,
    pub uri: Uri,
    pub headers: HeaderMap,
    pub body: Bytes,
}

struct Exchange<'a> {
    shared: &'a Shared,
    incoming: &'a Incoming,
    json: &'a str,
    body: &'a Body<'a>,
    caller: &'a Caller,
    matcher: &'a Matcher<'a>,
    /// Cancelled when the client hangs up, or the gateway stops.
    gone: &'a CancellationToken,
}

/// How a request ended.
struct Outcome {
    /// The reply as the client sees it, as one body.
    reply: Result<String, ProviderError>,
    tail: Tail,
}

fn unanswered(error: ProviderError, api: Api) -> Outcome {
    let tail = Tail::rejection(&Rejection::new(StatusCode::BAD_GATEWAY, error.to_string()), api);
    Outcome { reply: Err(error), tail }
}

/// The exchange is a task of its own, so that it can still put its session in order after a hang-up.
pub(crate) async fn answer(shared: Arc<Shared>, incoming: Incoming) -> Response {
    let (api, gone) = (incoming.api, shared.stopped.child_token());
    let (inlet, mut outlet) = outlet::connect(gone.clone());
    shared.exchanges.clone().spawn(async move {
        shared.metrics.open.inc();
        let tail = run(&shared, &incoming, &gone, &mut outlet).await;
        let tail = tail.unwrap_or_else(|rejection| Tail::rejection(&rejection, api));
        gone.run_until_cancelled(outlet.finish(tail)).await;
        shared.metrics.open.dec();
    });
    inlet.response(api).await
}

async fn run(
    shared: &Shared,
    incoming: &Incoming,
    gone: &CancellationToken,
    outlet: &mut Outlet,
) -> Result<Tail, Rejection> {
    let arrived = Instant::now();
    let bad = |message: &str| Rejection::new(StatusCode::BAD_REQUEST, message);
    let not_json = || bad("the body is not a JSON object in UTF-8; it may be compressed with gzip or zstd");
    let json = str::from_utf8(&incoming.body).map_err(|_| not_json())?;
    let body = &Body::parse(incoming.api, json).map_err(|_| not_json())?;
    let caller = &Caller::read(&incoming.headers, body, incoming.route == Route::Compact)?;
    let exchange =
        Exchange { shared, incoming, json, body, caller, matcher: &Matcher::new(body, caller), gone };
    if incoming.route == Route::Count {
        return Ok(gone.run_until_cancelled(exchange.count()).await.unwrap_or(Tail::Broken));
    }

    // A request with no model or no messages is for the provider to refuse, in its own words.
    let is_followed =
        !body.model().is_empty() && (!body.history.is_empty() || body.fields.has("previous_response_id"));
    let branch = if is_followed && !caller.is_of_no_conversation {
        exchange.open().await.inspect_err(|error| exchange.warn_of(error)).ok()
    } else {
        None
    };
    shared.metrics.preparing.observe(arrived.elapsed().as_secs_f64());
    let conversation = branch.as_ref().map(Branch::conversation).or(caller.conversation.as_deref());
    outlet.add_header(SESSION_HEADER, conversation.unwrap_or("none"));

    let (mode, outcome) = match branch {
        Some(branch) if branch.is_managed() => ("managed", exchange.manage(branch, outlet).await),
        Some(branch) => ("watched", exchange.watch(branch, outlet).await),
        None => ("passed", gone.run_until_cancelled(watch(&exchange, outlet)).await),
    };
    let ended =
        outcome.as_ref().map_or("cancelled", |outcome| if outcome.reply.is_ok() { "ok" } else { "error" });
    let api = format!("{:?}", incoming.api).to_lowercase();
    shared.metrics.requests.with_label_values(&[api.as_str(), mode, ended]).inc();
    tracing::info!(api, mode, outcome = ended, ms = arrived.elapsed().as_millis(), "request");
    Ok(outcome.map_or(Tail::Broken, |outcome| outcome.tail))
}

impl Exchange<'_> {
    async fn call(&self, body: Bytes) -> Result<Answer, ProviderError> {
        let Incoming { api, uri, headers, .. } = self.incoming;
        let call = |body| self.shared.upstream(*api).call(*api, uri, headers, body);
        match call(body.clone()).await? {
            // The agent did not ask for its usage, and some servers refuse to be asked.
            Answer::Whole(whole) if self.body.omits_usage() && whole.refuses("stream_options") => {
                let options = ("stream_options", self.body.fields.raw("stream_options"));
                call(Object::parse(&String::from_utf8_lossy(&body)).with(&[options]).into()).await
            }
            answer => Ok(answer),
        }
    }

    /// Claude Code rewrites every call's arguments, to the same effect.
    fn echoes(&self) -> Echoes<'_> {
        if self.caller.rewrites_calls() { Echoes::default() } else { Echoes::of(self.body) }
    }

    /// The body of a request that names a response in which something was hidden.
    async fn after_joined_response(&self) -> Option<String> {
        let proxy = &self.shared.proxy;
        let marks = proxy.marks(&self.user(), vec![self.matcher.joined_response_key()?]).await.ok()?;
        let window = proxy.preview(marks.first()?, Arrival::new(Vec::new(), Work::SameTurn)).await.ok()??;
        stored::following(self.body, window.items())
    }

    /// `None` if the client has hung up, here and below.
    async fn watch(&self, mut branch: Branch, outlet: &mut Outlet) -> Option<Outcome> {
        let mut outcome = self.gone.run_until_cancelled(watch(self, outlet)).await;
        if let Some(Outcome { reply: whole @ Ok(_), .. }) = &mut outcome {
            match whole.as_ref().map_err(Clone::clone).and_then(|json| decode(self.body.api, json, None)) {
                Ok(reply) => branch.record_seen(reply).await.unwrap_or_else(|error| self.warn_of(&error)),
                Err(error) => *whole = Err(error),
            }
        }
        self.close(branch, outcome.as_ref(), false).await;
        outcome
    }

    async fn manage(&self, mut branch: Branch, outlet: &mut Outlet) -> Option<Outcome> {
        if self.body.api == Api::Responses {
            // Codex would otherwise add its own guess at earlier reasoning to the window's size, and compact.
            outlet.add_header("x-reasoning-included", "true");
        }
        let managed = self.gone.run_until_cancelled(Manager::new(self, outlet).run(&mut branch)).await;
        let (error, are_tools_refused) = match managed {
            None => {
                self.close(branch, None, false).await;
                return None;
            }
            Some(Ok(Managed::Ended { outcome, has_hidden_calls })) => {
                self.close(branch, Some(&outcome), has_hidden_calls).await;
                return Some(outcome);
            }
            Some(Ok(Managed::ToolsRefused(error))) => (error.to_string(), true),
            Some(Err(error)) => {
                self.warn_of(&error);
                (error.to_string(), false)
            }
        };
        let broken = Outcome { reply: Err(ProviderError::transient(error)), tail: Tail::Broken };
        self.close(branch, Some(&broken), false).await;
        // A client asks again when its stream breaks, and that request can be passed on whole.
        if outlet.has_begun() {
            return Some(broken);
        }
        let passed = self.gone.run_until_cancelled(watch(self, outlet)).await?;
        if are_tools_refused && passed.reply.is_ok() {
            self.shared.note_refusal_of_tools(self.body.model());
        }
        Some(passed)
    }

    async fn close(&self, branch: Branch, outcome: Option<&Outcome>, has_hidden_calls: bool) {
        let closed = match outcome.map(|outcome| &outcome.reply) {
            Some(Ok(whole)) if self.caller.purpose == Purpose::Compaction => {
                branch.finish_compaction(self.matcher.compaction_marks(whole)).await
            }
            Some(Ok(whole)) => branch.finish(self.matcher.reply_marks(whole, has_hidden_calls)).await,
            Some(Err(error)) if self.caller.retries_refusals() && !error.is_overflow() => {
                let error = self.without_keys(ProviderError::transient(error.to_string()));
                branch.fail(&error, self.matcher.request_marks()).await
            }
            Some(Err(error)) => {
                branch.fail(&self.without_keys(error.clone()), self.matcher.request_marks()).await
            }
            None => branch.hang_up(self.matcher.request_marks()).await,
        };
        closed.unwrap_or_else(|error| self.warn_of(&error));
    }

    /// Has the provider count the window that would be sent.
    async fn count(&self) -> Tail {
        let mut body = self.incoming.body.clone();
        if let Ok(found) = self.find().await
            && let Start::At(mark) | Start::Fork(mark) = &found.start
            && let Ok(Some(request)) = self.shared.proxy.preview(mark, self.matcher.arrival(&found)).await
        {
            body = splice(self.body, &self.echoes(), &request).into();
        }
        match self.call(body).await {
            Ok(Answer::Whole(whole)) => Tail::Whole(whole),
            Ok(Answer::Stream(_)) => Tail::Broken,
            Err(error) => unanswered(error, self.body.api).tail,
        }
    }

    /// An error is stored with its turn, and may quote the client's credentials.
    fn without_keys(&self, error: ProviderError) -> ProviderError {
        let is_secret = |name: &str| SECRET_HEADERS.iter().any(|word| name.contains(word));
        let values = self.incoming.headers.iter().filter(|(name, _)| is_secret(name.as_str()));
        let words = values.filter_map(|(_, value)| value.to_str().ok()).flat_map(str::split_whitespace);
        words.fold(error, ProviderError::hiding)
    }

    fn warn_of(&self, error: &transom_sdk::Error) {
        self.shared.warn_once(format!("passing requests on as they come: {error}"));
    }
}
