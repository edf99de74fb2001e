//! Finding the control plane, and calling its admin API.

mod agent;
mod endpoint;
mod saved_token;

use std::time::Duration;

use anyhow::{Context, Result, anyhow};
use reqwest::{Client, Method, RequestBuilder, StatusCode};
use serde::Serialize;
use serde::de::DeserializeOwned;
use transom_control_plane::http;
use transom_control_plane::wire::ErrorReply;
use transom_flags::{FlagSet, IdList, Snapshot};
use transom_sdk::Config;

pub(crate) use self::agent::{agent_client, quiet_agent_client, warn_of_config};
pub(crate) use self::endpoint::Endpoint;
use self::endpoint::Token;
pub(crate) use self::saved_token::SavedToken;
use crate::args::Global;

const CONNECT_TIMEOUT: Duration = Duration::from_secs(5);
const READ_TIMEOUT: Duration = Duration::from_secs(60);

/// A client for the routes under `/v1`, which are given as their segments.
pub(crate) struct Remote {
    endpoint: Endpoint,
    http: Client,
    /// The option that names the control plane, for when it cannot be reached.
    url_option: &'static str,
}

impl Remote {
    pub(crate) fn connect(global: &Global) -> Result<Self> {
        let config = Config::load()?;
        config.warnings().iter().for_each(crate::output::warn);
        Self::new(Endpoint::resolve(global.url.as_deref(), &config)?)
    }

    pub(crate) fn new(endpoint: Endpoint) -> Result<Self> {
        let http =
            http::client_for(&endpoint.url).connect_timeout(CONNECT_TIMEOUT).read_timeout(READ_TIMEOUT);
        Ok(Self { endpoint, http: http.build().context("cannot set up HTTP")?, url_option: "--url" })
    }

    pub(crate) fn named_by(self, url_option: &'static str) -> Self {
        Self { url_option, ..self }
    }

    pub(crate) async fn get<T: DeserializeOwned>(&self, route: &[&str]) -> Result<T> {
        self.decode(&self.send(self.request(Method::GET, route)).await?)
    }

    pub(crate) async fn query<T: DeserializeOwned>(
        &self,
        route: &[&str],
        query: &impl Serialize,
    ) -> Result<T> {
        self.decode(&self.send(self.request(Method::GET, route).query(query)).await?)
    }

    pub(crate) async fn post<T: DeserializeOwned>(&self, route: &[&str], body: &impl Serialize) -> Result<T> {
        self.decode(&self.send(self.request(Method::POST, route).json(body)).await?)
    }

    pub(crate) async fn put<T: DeserializeOwned>(&self, route: &[&str], body: &impl Serialize) -> Result<T> {
        self.decode(&self.send(self.request(Method::PUT, route).json(body)).await?)
    }

    /// The flags just as an agent would have them now. An agent's token is enough.
    pub(crate) async fn flag_set(&self) -> Result<FlagSet> {
        let snapshot: Snapshot = self.get(&["snapshot"]).await?;
        let mut lists = Vec::new();
        for hash in snapshot.list_hashes() {
            let bytes = self.send(self.request(Method::GET, &["lists", hash])).await?;
            lists.push(IdList::decode(&bytes).context("cannot read a cohort's members")?);
        }
        Ok(FlagSet::compile(&snapshot, &lists))
    }

    fn request(&self, method: Method, route: &[&str]) -> RequestBuilder {
        let mut url = self.endpoint.url.clone();
        if let Ok(mut path) = url.path_segments_mut() {
            path.pop_if_empty().push("v1").extend(route);
        }
        let request = self.http.request(method, url);
        match &self.endpoint.token {
            Some(token) => request.bearer_auth(&token.secret),
            None => request,
        }
    }

    async fn send(&self, request: RequestBuilder) -> Result<Vec<u8>> {
        let response = request.send().await.map_err(|error| self.unanswered(error))?;
        let status = response.status();
        let body = response.bytes().await.map_err(|error| self.unanswered(error))?;
        if status.is_success() { Ok(body.into()) } else { Err(self.refused(status, &body)) }
    }

    fn decode<T: DeserializeOwned>(&self, body: &[u8]) -> Result<T> {
        let url = &self.endpoint.url;
        serde_json::from_slice(body).with_context(|| format!("{url} did not answer as a control plane does"))
    }

    fn unanswered(&self, error: reqwest::Error) -> anyhow::Error {
        let url = &self.endpoint.url;
        if let Some(token) = self.endpoint.token.as_ref().filter(|_| error.is_builder()) {
            return anyhow!("the token in {} holds characters that no token has", token.source);
        }
        let never_sent = error.is_connect();
        let cause = anyhow::Error::new(error).root_cause().to_string();
        if never_sent {
            let advice = format!("start it with `transom serve`, or name another with {}", self.url_option);
            anyhow!("cannot reach {url}: {cause}; {advice}")
        } else {
            anyhow!("no answer from {url}: {cause}; if this was a change, see whether it was made")
        }
    }

    fn refused(&self, status: StatusCode, body: &[u8]) -> anyhow::Error {
        let url = &self.endpoint.url;
        let Ok(ErrorReply { mut message, diagnostics, .. }) = serde_json::from_slice(body) else {
            return anyhow!("{url} answered {status}, and not as a control plane does; check the URL");
        };
        for diagnostic in diagnostics {
            message += &format!("\n  {}", diagnostic.message);
        }
        match (status, &self.endpoint.token) {
            (StatusCode::UNAUTHORIZED, None) => {
                anyhow!("{url} needs a token; set TRANSOM_TOKEN to one made by `transom token create`")
            }
            (StatusCode::UNAUTHORIZED | StatusCode::FORBIDDEN, Some(Token { source, .. })) => {
                anyhow!("{message} (the token came from {source})")
            }
            (StatusCode::NOT_FOUND, _) if url.path().trim_end_matches('/').ends_with("/v1") => {
                anyhow!("{message} (the URL is {url}; leave `/v1` off it, since commands add that)")
            }
            (StatusCode::NOT_FOUND, _) if url.path() != "/" => anyhow!("{message} (the URL is {url})"),
            _ => anyhow!(message),
        }
    }
}
