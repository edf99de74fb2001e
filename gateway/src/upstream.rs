//! Calls the provider with the client's own key and headers.

use std::collections::VecDeque;
use std::time::Duration;

use axum::body::Bytes;
use axum::http::{HeaderMap, HeaderName, Method, StatusCode, Uri};
use transom_sdk::{Api, ProviderError, ReplyStream};
use url::Url;

use crate::guard::is_loopback;
use crate::settings::SetupError;
use crate::sse::{Event, Frame, Framer};

/// These describe one connection, and do not outlive it.
const HOP_BY_HOP: [&str; 9] = [
    "connection",
    "expect",
    "host",
    "keep-alive",
    "proxy-authorization",
    "te",
    "trailer",
    "transfer-encoding",
    "upgrade",
];
/// How long a provider may take to close a stream after its last event.
const LONGEST_CLOSE: Duration = Duration::from_secs(1);

pub(crate) struct Upstream {
    http: reqwest::Client,
    base: Url,
}

/// A response that was not streamed.
#[derive(Clone)]
pub(crate) struct Whole {
    pub status: StatusCode,
    pub headers: HeaderMap,
    pub body: Bytes,
}

pub(crate) enum Answer {
    Whole(Whole),
    Stream(Box<Events>),
}

/// A streamed reply, which is put together as it passes.
pub(crate) struct Events {
    pub headers: HeaderMap,
    response: reqwest::Response,
    framer: Framer,
    frames: VecDeque<Frame>,
    reply: ReplyStream,
}

/// What a stream brought next.
pub(crate) enum Piece {
    /// An event within the reply.
    More(Frame, Event),
    /// Its last event, or an error.
    Last(Frame, Event, Result<(), ProviderError>),
    Closed,
    Broken,
}

/// The headers that go on to the other side.
pub(crate) fn forwarded(headers: &HeaderMap) -> HeaderMap {
    let goes_on =
        |name: &HeaderName| !HOP_BY_HOP.contains(&name.as_str()) && !name.as_str().starts_with("x-transom-");
    headers
        .iter()
        .filter(|(name, _)| goes_on(name))
        .map(|(name, value)| (name.clone(), value.clone()))
        .collect()
}

impl Upstream {
    pub(crate) fn new(base: Url) -> Result<Self, SetupError> {
        // A redirect could carry the client's key to another host, so it is the client's to follow.
        let mut builder = reqwest::Client::builder()
            .redirect(reqwest::redirect::Policy::none())
            .connect_timeout(Duration::from_secs(30));
        if base.host_str().is_some_and(is_loopback) {
            builder = builder.no_proxy();
        }
        if base.scheme() == "http" {
            // Loading the system's certificates is slow, and fails in a container that has none.
            builder = builder.tls_certs_only([]);
        }
        Ok(Self {
            http: builder.build().map_err(|error| SetupError(format!("cannot set up TLS: {error}")))?,
            base,
        })
    }

    /// A path outside `/v1` goes beside the base's own last part.
    pub(crate) fn request(&self, method: Method, uri: &Uri, headers: &HeaderMap) -> reqwest::RequestBuilder {
        let (mut url, base) = (self.base.clone(), self.base.path().trim_end_matches('/'));
        match uri.path().strip_prefix("/v1").filter(|route| route.is_empty() || route.starts_with('/')) {
            Some(route) => url.set_path(&format!("{base}{route}")),
            None if uri.path() == "/messages" => url.set_path(&format!("{base}/messages")),
            None => url.set_path(&format!("{}{}", base.trim_end_matches("/v1"), uri.path())),
        }
        let query = Vec::from_iter(self.base.query().into_iter().chain(uri.query())).join("&");
        url.set_query(Some(query.as_str()).filter(|query| !query.is_empty()));
        self.http.request(method, url).headers(forwarded(headers))
    }

    /// The answer is asked for without compression, so that it can be read as it passes.
    pub(crate) async fn call(
        &self,
        api: Api,
        uri: &Uri,
        headers: &HeaderMap,
        body: Bytes,
    ) -> Result<Answer, ProviderError> {
        let mut headers = headers.clone();
        headers.remove("content-length");
        headers.remove("accept-encoding");
        let response = self.request(Method::POST, uri, &headers).body(body).send().await;
        let response = response.map_err(|error| self.unreachable(error))?;

        let (status, mut headers) = (response.status(), forwarded(response.headers()));
        headers.remove("content-length");
        if status.is_success() && crate::caller::header(&headers, "content-type").contains("event-stream") {
            let (framer, frames, reply) = (Framer::default(), VecDeque::new(), api.stream());
            return Ok(Answer::Stream(Box::new(Events { headers, response, framer, frames, reply })));
        }
        let body = response.bytes().await.map_err(|error| self.unreachable(error))?;
        Ok(Answer::Whole(Whole { status, headers, body }))
    }

    pub(crate) fn unreachable(&self, error: reqwest::Error) -> ProviderError {
        let (is_down, error) = (error.is_connect(), error.without_url());
        let causes = std::iter::successors(Some(&error as &dyn std::error::Error), |error| error.source());
        let cause = causes.last().map(ToString::to_string).unwrap_or_default();
        let error = ProviderError::transient(format!(
            "no answer from {}: {cause}",
            self.base.origin().ascii_serialization()
        ));
        if is_down { error.for_every_request() } else { error }
    }
}

impl Whole {
    /// Whether it refuses the request as malformed, in words that name `what`.
    pub(crate) fn refuses(&self, what: &str) -> bool {
        let is_refusal = matches!(self.status, StatusCode::BAD_REQUEST | StatusCode::UNPROCESSABLE_ENTITY);
        is_refusal && String::from_utf8_lossy(&self.body).to_lowercase().contains(what)
    }

    /// The reply's JSON, or else the provider's error.
    pub(crate) fn json(&self, api: Api) -> Result<String, ProviderError> {
        let json = String::from_utf8_lossy(&self.body).into_owned();
        if self.status.is_success() {
            return Ok(json);
        }
        let headers =
            self.headers.iter().filter_map(|(name, value)| Some((name.as_str(), value.to_str().ok()?)));
        api.decode(self.status.as_u16(), &json).map(|_| json).map_err(|error| error.with_headers(headers))
    }
}

impl Events {
    /// It is safe in `select!`.
    pub(crate) async fn next(&mut self) -> Piece {
        let frame = loop {
            if let Some(frame) = self.frames.pop_front() {
                break frame;
            }
            match self.response.chunk().await {
                Ok(Some(chunk)) => self.frames.extend(self.framer.push(&chunk)),
                Ok(None) => match self.framer.rest() {
                    Some(frame) => break frame,
                    None => return Piece::Closed,
                },
                Err(_) => return Piece::Broken,
            }
        };
        let event = frame.event();
        match self.reply.take(&event.data) {
            Ok(false) => Piece::More(frame, event),
            outcome => Piece::Last(frame, event, outcome.map(drop)),
        }
    }

    /// The reply as one body, and any bytes that follow its last event.
    pub(crate) async fn finish(mut self) -> (Result<String, ProviderError>, Vec<u8>) {
        let mut rest =
            Vec::from_iter(self.frames.drain(..).chain(self.framer.rest()).flat_map(|frame| frame.0));
        let closing = async {
            while let Ok(Some(chunk)) = self.response.chunk().await {
                rest.extend_from_slice(&chunk);
            }
        };
        let _ = tokio::time::timeout(LONGEST_CLOSE, closing).await;
        (self.reply.finish(), rest)
    }
}
