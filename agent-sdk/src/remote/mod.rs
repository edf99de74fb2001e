//! All communication with the control plane. It runs in the background, and no session ever waits for it.

pub(crate) mod outbox;
mod refusals;
pub(crate) mod snapshots;

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use backon::{BackoffBuilder, ExponentialBuilder};
use reqwest::{Method, RequestBuilder, Response, StatusCode};

use self::refusals::{Refusals, Traffic, needs_a_person};
use crate::error::{Error, ErrorKind, Result, with_causes};
use crate::http::{BaseUrl, client};
use crate::secret::Secret;

/// For every request but the stream.
const REQUEST_TIMEOUT: Duration = Duration::from_secs(30);

#[derive(Clone, Debug)]
pub(crate) struct ControlPlane {
    http: reqwest::Client,
    pub url: BaseUrl,
    token: Option<Secret>,
    refusals: Arc<Mutex<Refusals>>,
}

impl ControlPlane {
    pub(crate) fn new(url: &str, token: Option<Secret>) -> Result<Self> {
        let url = BaseUrl::parse(url, "the control plane's URL", "http://127.0.0.1:7070")?;
        Ok(Self { http: client(&url)?, url, token, refusals: Arc::default() })
    }

    /// A warning for each refusal that a person must cure, once for as long as it lasts.
    pub(crate) fn take_warnings(&self) -> Vec<String> {
        self.refusals().take_untold()
    }

    /// Notes whether the control plane accepts this traffic. A passing failure says neither.
    fn note(&self, traffic: Traffic, response: &Response) {
        let status = response.status();
        if status.is_success() || status == StatusCode::NOT_MODIFIED {
            self.refusals().set(traffic, None);
        } else if needs_a_person(status) {
            let warning = format!("the control plane refuses this agent: {}", self.refused(response));
            self.refusals().set(traffic, Some(warning));
        }
    }

    fn refusals(&self) -> MutexGuard<'_, Refusals> {
        self.refusals.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn request(&self, method: Method, path: &str) -> RequestBuilder {
        let request = self.http.request(method, self.url.join(path));
        match &self.token {
            Some(token) => request.bearer_auth(token.expose()),
            None => request,
        }
    }

    fn unreachable(&self, error: reqwest::Error) -> Error {
        Error::new(ErrorKind::ControlPlane, format!("cannot reach {}", self.url)).because(error.without_url())
    }

    fn refused(&self, response: &Response) -> Error {
        let status = response.status();
        let cure = match status {
            StatusCode::UNAUTHORIZED | StatusCode::FORBIDDEN => {
                "; set `token` in config.toml, or TRANSOM_TOKEN, to a token with the agent role"
            }
            StatusCode::NOT_FOUND => "; the control plane's URL ends before /v1",
            _ => "",
        };
        Error::new(ErrorKind::ControlPlane, format!("{} answered {status}{cure}", self.url))
    }
}

/// Paces retries, 1 to 60 seconds with jitter, and logs an outage once instead of at every attempt.
struct Outage {
    consequence: &'static str,
    delays: Option<backon::ExponentialBackoff>,
}

impl Outage {
    const fn new(consequence: &'static str) -> Self {
        Self { consequence, delays: None }
    }

    fn end(&mut self) {
        self.delays = None;
    }

    /// Notes a failure, and says how long to wait.
    fn continues(&mut self, error: &Error) -> Duration {
        if self.delays.is_none() {
            tracing::warn!("{}: {}", self.consequence, with_causes(error));
        }
        // Jitter can double the pause, so this gives at most 60 seconds.
        let longest = Duration::from_secs(30);
        let backoff = ExponentialBuilder::new().with_jitter().with_max_delay(longest).without_max_times();
        self.delays.get_or_insert_with(|| backoff.build()).next().unwrap_or(longest)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn retries_back_off_from_a_second_to_a_minute_with_jitter_and_start_again_after_an_outage() {
        let (mut outage, error) = (Outage::new("no flags"), Error::new(ErrorKind::ControlPlane, "down"));

        let pauses: Vec<f64> = (0..20).map(|_| outage.continues(&error).as_secs_f64()).collect();
        outage.end();

        assert!((1.0..=2.0).contains(&pauses[0]) && outage.continues(&error).as_secs_f64() <= 2.0);
        assert!(pauses[5..].iter().all(|pause| (30.0..=60.0).contains(pause)), "{pauses:?}");
        assert!(pauses[5..].iter().any(|pause| *pause != pauses[5]));
    }
}
