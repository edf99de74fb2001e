//! The routes, and the gateway's life as a service.

use std::collections::HashSet;
use std::io;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use axum::Router;
use axum::body::{Body, Bytes};
use axum::extract::rejection::BytesRejection;
use axum::extract::{DefaultBodyLimit, Request, State};
use axum::http::{HeaderMap, StatusCode, Uri};
use axum::middleware::{Next, from_fn_with_state};
use axum::response::{IntoResponse, Response};
use axum::routing::{get, post};
use axum::serve::ListenerExt;
use tokio::net::TcpListener;
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;
use tower_http::decompression::RequestDecompressionLayer;
use transom_sdk::proxy::Proxy;
use transom_sdk::{Api, Client};

use crate::caller::header;
use crate::exchange::{self, Incoming, Route};
use crate::guard::{admit, is_loopback};
use crate::metrics::Metrics;
use crate::settings::{Settings, SetupError};
use crate::upstream::{Upstream, forwarded};
use crate::wire::error::Rejection;

const LARGEST_BODY: usize = 256 << 20;
/// How long replies that are under way get to finish, once the gateway is told to stop.
const LONGEST_DRAIN: Duration = Duration::from_secs(25);
/// Warnings name models, whose number has no other bound.
const MOST_WARNINGS: usize = 1_000;

const ROUTES: [(&str, Api, Route); 7] = [
    ("/v1/chat/completions", Api::Chat, Route::Reply),
    ("/v1/responses", Api::Responses, Route::Reply),
    ("/v1/responses/compact", Api::Responses, Route::Compact),
    ("/v1/responses/input_tokens", Api::Responses, Route::Count),
    ("/v1/messages", Api::Anthropic, Route::Reply),
    ("/v1/messages/count_tokens", Api::Anthropic, Route::Count),
    // opencode, and others on Vercel's AI SDK, take `ANTHROPIC_BASE_URL` to end in `/v1` already.
    ("/messages", Api::Anthropic, Route::Reply),
];

/// A gateway that is ready to serve.
pub struct Gateway(Arc<Shared>);

pub(crate) struct Shared {
    pub client: Client,
    pub proxy: Proxy,
    pub settings: Settings,
    pub metrics: Metrics,
    pub exchanges: TaskTracker,
    /// Cancelled once replies have had their time to finish.
    pub stopped: CancellationToken,
    openai: Upstream,
    anthropic: Upstream,
    warned: Mutex<HashSet<String>>,
    /// The models that answered once the built-in tools were left out.
    without_tools: Mutex<HashSet<String>>,
}

impl Gateway {
    /// `listener` is only looked at, to refuse one that strangers could reach without a token.
    pub fn new(client: Client, settings: Settings, listener: &TcpListener) -> Result<Self, SetupError> {
        let address = listener.local_addr().map_err(|error| SetupError(error.to_string()))?;
        if settings.token.is_none() && !address.ip().is_loopback() {
            return Err(SetupError(format!(
                "other machines can reach {address}, so set TRANSOM_GATEWAY_TOKEN"
            )));
        }
        let is_itself =
            |url: &url::Url| url.port() == Some(address.port()) && url.host_str().is_some_and(is_loopback);
        if is_itself(&settings.openai) || is_itself(&settings.anthropic) {
            let cure = "name the provider with --openai and --anthropic";
            return Err(SetupError(format!("the provider's address is the gateway's own; {cure}")));
        }
        Ok(Self(Arc::new(Shared {
            proxy: client.proxy(),
            client,
            metrics: Metrics::new().map_err(|error| SetupError(error.to_string()))?,
            exchanges: TaskTracker::new(),
            stopped: CancellationToken::new(),
            openai: Upstream::new(settings.openai.clone())?,
            anthropic: Upstream::new(settings.anthropic.clone())?,
            settings,
            warned: Mutex::default(),
            without_tools: Mutex::default(),
        })))
    }

    /// Serves until `stop`, and then lets the replies that are under way finish. Turns that wait for a tool stay
    /// open, for the next gateway on the same store.
    pub async fn serve(&self, listener: TcpListener, stop: impl Future<Output = ()>) -> io::Result<()> {
        // Without this, a small event can wait for the acknowledgement of the one before.
        let listener = listener.tap_io(|stream| drop(stream.set_nodelay(true)));
        let stopping = CancellationToken::new();
        let serving =
            axum::serve(listener, self.router()).with_graceful_shutdown(stopping.clone().cancelled_owned());
        let drained = async {
            stop.await;
            stopping.cancel();
            tokio::time::sleep(LONGEST_DRAIN).await;
        };
        let served = tokio::select! {
            served = serving => served,
            () = drained => Ok(()),
        };
        self.0.stopped.cancel();
        self.0.exchanges.close();
        self.0.exchanges.wait().await;
        served
    }

    /// Ends and reports the turns that this gateway left open, once their agent is known to have gone.
    pub async fn end_turns(&self) {
        if let Err(error) = self.0.proxy.end_turns().await {
            tracing::warn!("cannot end the open turns: {error}");
        }
    }

    fn router(&self) -> Router {
        let mut models = Router::new();
        for (path, api, route) in ROUTES {
            let handler = move |State(shared),
                                uri: Uri,
                                headers: HeaderMap,
                                body: Result<Bytes, BytesRejection>| async move {
                match body {
                    Ok(body) => exchange::answer(shared, Incoming { api, route, uri, headers, body }).await,
                    Err(error) => unreadable(&error).into_response(api),
                }
            };
            models = models.route(path, post(handler).fallback(pass_on));
        }
        let decompression = RequestDecompressionLayer::new().pass_through_unaccepted(true);
        let page = |State(shared): State<Arc<Shared>>| async move { shared.metrics.page() };
        models
            .layer((decompression, DefaultBodyLimit::max(LARGEST_BODY)))
            .fallback(pass_on)
            .layer(from_fn_with_state(self.0.clone(), guard))
            .route("/healthz", get("ok\n"))
            .route("/metrics", get(page))
            .with_state(self.0.clone())
    }
}

impl Shared {
    pub(crate) fn note_refusal_of_tools(&self, model: String) {
        self.without_tools.lock().unwrap_or_else(PoisonError::into_inner).insert(model);
    }

    pub(crate) fn refuses_tools(&self, model: &str) -> bool {
        self.without_tools.lock().unwrap_or_else(PoisonError::into_inner).contains(model)
    }

    pub(crate) fn upstream(&self, api: Api) -> &Upstream {
        if api == Api::Anthropic { &self.anthropic } else { &self.openai }
    }

    pub(crate) fn warn_once(&self, warning: String) {
        let mut warned = self.warned.lock().unwrap_or_else(PoisonError::into_inner);
        if warned.len() < MOST_WARNINGS && warned.insert(warning.clone()) {
            tracing::warn!("{warning}");
        }
    }
}

fn unreadable(error: &BytesRejection) -> Rejection {
    match error.status() {
        StatusCode::PAYLOAD_TOO_LARGE => {
            Rejection::new(error.status(), "a body may be 256 MiB after decompression")
        }
        status => Rejection::new(status, "the body cannot be read; check its `Content-Encoding`"),
    }
}

/// Whose API a request is for, where its route does not say.
fn api_of(request: &Request) -> Api {
    let (path, headers) = (request.uri().path(), request.headers());
    let is_anthropics =
        ["anthropic-version", "anthropic-beta", "x-api-key"].iter().any(|name| headers.contains_key(*name))
            || header(headers, "user-agent").to_lowercase().contains("claude");
    match ROUTES.iter().find(|(route, ..)| path.starts_with(route)) {
        Some((_, api, _)) => *api,
        None if is_anthropics || path.starts_with("/api/") => Api::Anthropic,
        None => Api::Chat,
    }
}

async fn guard(State(shared): State<Arc<Shared>>, request: Request, next: Next) -> Response {
    let mut admitted = admit(request.headers(), shared.settings.token.as_deref());
    if admitted.is_ok() && header(request.headers(), "upgrade").eq_ignore_ascii_case("websocket") {
        // On this status Codex turns to HTTP at once, and on any other it tries seven times first.
        admitted = Err(Rejection::new(StatusCode::UPGRADE_REQUIRED, "WebSockets are not served; use HTTP"));
    }
    match admitted {
        Ok(()) => next.run(request).await,
        Err(rejection) => rejection.into_response(api_of(&request)),
    }
}

/// Streams any other route to its provider, and the answer back.
async fn pass_on(State(shared): State<Arc<Shared>>, request: Request) -> Response {
    let api = api_of(&request);
    let (upstream, (head, body)) = (shared.upstream(api), request.into_parts());
    let mut passed = upstream.request(head.method, &head.uri, &head.headers);
    if ["content-length", "transfer-encoding"].iter().any(|name| head.headers.contains_key(*name)) {
        passed = passed.body(reqwest::Body::wrap_stream(body.into_data_stream()));
    }
    match passed.send().await {
        Ok(answer) => {
            (answer.status(), forwarded(answer.headers()), Body::from_stream(answer.bytes_stream()))
                .into_response()
        }
        Err(error) => Rejection::new(StatusCode::BAD_GATEWAY, upstream.unreachable(error).to_string())
            .into_response(api),
    }
}
