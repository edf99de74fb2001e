//! Calls a model API over HTTP, with streaming.

use std::collections::HashMap;
use std::pin::pin;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use eventsource_stream::{EventStreamError, Eventsource};
use futures_util::{StreamExt, stream};
use jiff::Timestamp;
use reqwest::header::{AUTHORIZATION, CONTENT_TYPE, HeaderMap, HeaderName, HeaderValue};
use reqwest::{RequestBuilder, Response};

use super::additions::Additions;
use super::advice::Advice;
use super::wire::{Dialect, Progress};
use super::{Api, Deltas, Provider, ProviderError};
use crate::error::{Result, with_causes};
use crate::http::{BaseUrl, client};
use crate::request::{Purpose, Reply, Request};
use crate::secret::Secret;

/// The default is long, because a model can think, or a local server read its prompt, without sending
/// anything.
const IDLE_TIMEOUT: Duration = Duration::from_mins(5);
/// A server names one broken rule at a time.
const MOST_CORRECTIONS: usize = 3;

/// A [`Provider`] for any server that speaks one of the [`Api`]s.
#[derive(Clone, Debug)]
pub struct HttpProvider {
    http: reqwest::Client,
    api: Api,
    url: BaseUrl,
    key: Option<Secret>,
    idle_timeout: Duration,
    additions: Additions,
    /// What the server's refusals have taught, by model.
    learned: Arc<Mutex<HashMap<String, Dialect>>>,
}

impl HttpProvider {
    /// `base_url` ends in `/v1`. The key comes from `ANTHROPIC_API_KEY` for [`Api::Anthropic`] and from
    /// `OPENAI_API_KEY` for the others, if that is set.
    pub fn new(api: Api, base_url: &str) -> Result<Self> {
        let url = BaseUrl::parse(base_url, "the model's base URL", "http://127.0.0.1:8080/v1")?;
        let variable = match api {
            Api::Chat | Api::Responses => "OPENAI_API_KEY",
            Api::Anthropic => "ANTHROPIC_API_KEY",
        };
        let key = std::env::var(variable).ok().filter(|key| !key.trim().is_empty()).map(Secret::new);
        Ok(Self {
            http: client(&url)?,
            api,
            url,
            key,
            idle_timeout: IDLE_TIMEOUT,
            additions: Additions::default(),
            learned: Arc::default(),
        })
    }

    /// Sets the API key. It reaches no log, error or store.
    #[must_use]
    pub fn key(mut self, key: impl Into<String>) -> Self {
        self.key = Some(Secret::new(key));
        self
    }

    /// Adds a field to the body of each request, such as `reasoning_effort`. It replaces the SDK's own field
    /// of that name, but a list is added to the SDK's list, and null removes the field.
    #[must_use]
    pub fn body_field(mut self, name: impl Into<String>, value: impl Into<serde_json::Value>) -> Self {
        self.additions.set_field(name.into(), value.into());
        self
    }

    /// Adds a header to each request. It replaces any other of that name, but `anthropic-beta` is added to.
    /// Like the key, its value reaches no log, error or store.
    pub fn header(mut self, name: &str, value: &str) -> Result<Self> {
        self.additions.set_header(name, value)?;
        Ok(self)
    }

    /// How long a stream may send nothing before the call fails as transient. The default is 5 minutes.
    #[must_use]
    pub fn idle_timeout(mut self, timeout: Duration) -> Self {
        self.idle_timeout = timeout;
        self
    }

    async fn call(&self, request: &Request, deltas: &Deltas<'_>) -> Result<Reply, ProviderError> {
        if self.api == Api::Chat && request.purpose() == Purpose::ProviderCompaction {
            return Err(ProviderError::fatal("Chat Completions has no provider compaction"));
        }
        let learned = || self.learned.lock().unwrap_or_else(PoisonError::into_inner);
        let guessed = Dialect { stream: true, ..Dialect::of(self.url.domain(), request.model()) };
        let mut dialect = learned().get(request.model()).copied().unwrap_or(guessed);
        let mut outcome = self.send(request, dialect, deltas).await;
        for _ in 0..MOST_CORRECTIONS {
            let refusal = outcome.as_ref().err();
            let Some(corrected) = refusal.and_then(|error| dialect.corrected(&error.message)) else { break };
            dialect = corrected;
            outcome = self.send(request, dialect, deltas).await;
            if outcome.is_ok() {
                learned().insert(request.model().to_owned(), dialect);
            }
        }
        outcome
    }

    async fn send(
        &self,
        request: &Request,
        dialect: Dialect,
        deltas: &Deltas<'_>,
    ) -> Result<Reply, ProviderError> {
        let response = self.post(request, dialect)?.send().await.map_err(|error| self.broken(error))?;

        let content_type = response.headers().get(CONTENT_TYPE).and_then(|value| value.to_str().ok());
        if response.status().is_success() && content_type.is_some_and(|kind| kind.contains("event-stream")) {
            return self.read_stream(response, deltas).await;
        }
        let advice = Advice::read(response.headers(), Timestamp::now());
        let status = response.status().as_u16();
        let body = response.text().await.map_err(|error| self.broken(error))?;
        self.api.decode(status, &body).map_err(|error| advice.applied_to(error))
    }

    fn post(&self, request: &Request, dialect: Dialect) -> Result<RequestBuilder, ProviderError> {
        let url = self.url.join(self.api.route(request));
        let compacts = self.api == Api::Responses && request.purpose() == Purpose::ProviderCompaction;
        let body = self.additions.add_fields(self.api.encode_as(request, dialect), compacts);
        let body =
            body.map_err(|error| ProviderError::fatal(format!("cannot add the body's fields: {error}")))?;

        let mut headers = HeaderMap::new();
        headers.insert(CONTENT_TYPE, HeaderValue::from_static("application/json"));
        for (name, value) in self.api.headers(request) {
            headers.extend(value.parse().ok().map(|value| (HeaderName::from_static(name), value)));
        }
        headers.extend(self.key.as_ref().map(|key| key_header(self.api, key)).transpose()?);
        self.additions.add_headers(&mut headers);
        Ok(self.http.post(url).headers(headers).body(body))
    }

    async fn read_stream(&self, response: Response, deltas: &Deltas<'_>) -> Result<Reply, ProviderError> {
        // The timeout is between bytes, not events, so that a keep-alive comment resets it.
        let chunks = stream::try_unfold(response, |mut response| async move {
            let chunk = tokio::time::timeout(self.idle_timeout, response.chunk()).await;
            let chunk = chunk.map_err(|_| self.stalled())?.map_err(|error| self.broken(error))?;
            Ok(chunk.map(|chunk| (chunk, response)))
        });
        let mut events = pin!(chunks.eventsource());
        let mut reader = self.api.stream();
        while let Some(event) = events.next().await {
            let event = event.map_err(|error| match error {
                EventStreamError::Transport(error) => error,
                _ => ProviderError::transient("the stream is not one of server-sent events"),
            })?;
            match reader.0.take(&event.data)? {
                Progress::Text(text) => deltas.text(&text),
                Progress::Quiet => {}
                Progress::Done => break,
            }
        }
        self.api.decode(200, &reader.finish()?)
    }

    fn stalled(&self) -> ProviderError {
        ProviderError::transient(format!("{} sent nothing for {:?}", self.url, self.idle_timeout))
    }

    fn broken(&self, error: reqwest::Error) -> ProviderError {
        let is_unreachable = error.is_connect();
        let failure = ProviderError::transient(format!(
            "no answer from {}: {}",
            self.url,
            with_causes(&error.without_url())
        ));
        if is_unreachable { failure.for_every_request() } else { failure }
    }
}

fn key_header(api: Api, key: &Secret) -> Result<(HeaderName, HeaderValue), ProviderError> {
    let (name, value) = match api {
        Api::Chat | Api::Responses => (AUTHORIZATION, format!("Bearer {}", key.expose())),
        Api::Anthropic => (HeaderName::from_static("x-api-key"), key.expose().to_owned()),
    };
    let mut value = HeaderValue::try_from(value)
        .map_err(|_| ProviderError::fatal("the API key holds a character that no HTTP header can"))?;
    value.set_sensitive(true);
    Ok((name, value))
}

impl Provider for HttpProvider {
    async fn complete(&self, request: &Request, deltas: &Deltas<'_>) -> Result<Reply, ProviderError> {
        self.call(request, deltas).await.map_err(|error| {
            let secrets = self.key.iter().map(Secret::expose).chain(self.additions.secrets());
            secrets.fold(error, ProviderError::hiding)
        })
    }

    fn endpoint(&self) -> String {
        format!("{} {}", self.api.issuer(), self.url)
    }

    /// The API's owner, since whoever serves it cannot be known from here.
    fn name(&self) -> Option<&str> {
        Some(match self.api {
            Api::Chat | Api::Responses => "openai",
            Api::Anthropic => "anthropic",
        })
    }
}
