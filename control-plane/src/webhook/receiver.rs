//! Posts to the webhook's URL. The URL is a secret, so no error or log line here holds it.

use std::error::Error;
use std::time::Duration;

use backon::{BackoffBuilder, ExponentialBackoff, ExponentialBuilder};
use reqwest::header::RETRY_AFTER;
use reqwest::{Client, Response, StatusCode, Url};

use super::notice::Notice;
use crate::http::client_for;

const TIMEOUT: Duration = Duration::from_secs(10);
const LONGEST_PAUSE: Duration = Duration::from_mins(5);
/// With pauses that double from a second, these last about an hour.
const TRIES_IN_AN_OUTAGE: usize = 20;
/// About four minutes, since a proxy can answer 404 or the like during a deploy.
const TRIES_WHEN_REFUSED: usize = 9;
/// Few tries, because the receiver rejects this one notice and others are waiting behind it.
const TRIES_WHEN_MALFORMED: usize = 3;

#[derive(Debug, thiserror::Error)]
pub(crate) enum ReceiverError {
    #[error("the webhook must be a whole http or https URL, such as https://hooks.example.com/T1/B2")]
    NotAUrl,
    #[error("cannot set up TLS for the webhook: install the system's root certificates")]
    Tls(#[source] reqwest::Error),
}

#[derive(Debug, thiserror::Error)]
pub(super) enum Undelivered {
    #[error("no answer: {0}")]
    Unanswered(String),
    #[error("the receiver answered {status}")]
    Unavailable { status: StatusCode, retry_after: Option<Duration> },
    #[error("the receiver answered {0}")]
    Refused(StatusCode),
}

pub(crate) struct Receiver {
    url: Url,
    http: Client,
}

impl Receiver {
    pub(crate) fn new(url: &str) -> Result<Self, ReceiverError> {
        let url = Url::parse(url).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
        let url = url.ok_or(ReceiverError::NotAUrl)?;
        let http = client_for(&url).timeout(TIMEOUT);
        Ok(Self { url, http: http.build().map_err(ReceiverError::Tls)? })
    }

    /// Tries until the notice is taken or its tries run out.
    pub(super) async fn deliver(&self, notice: &Notice<'_>, revision: u64) -> Result<(), Undelivered> {
        let mut retries = Retries::new();
        while let Err(failure) = self.post(notice).await {
            let Some(pause) = retries.pause_after(&failure) else {
                return Err(failure);
            };
            tracing::warn!(revision, %failure, ?pause, "the webhook will try again");
            tokio::time::sleep(pause).await;
        }
        Ok(())
    }

    async fn post(&self, notice: &Notice<'_>) -> Result<(), Undelivered> {
        let sent = self.http.post(self.url.clone()).json(notice).send().await;
        let response = sent.map_err(|error| Undelivered::Unanswered(root_cause(&error.without_url())))?;
        let status = response.status();
        let is_busy = matches!(status, StatusCode::REQUEST_TIMEOUT | StatusCode::TOO_MANY_REQUESTS);
        if status.is_success() {
            Ok(())
        } else if is_busy || status.is_server_error() {
            Err(Undelivered::Unavailable { status, retry_after: retry_after(&response) })
        } else {
            Err(Undelivered::Refused(status))
        }
    }
}

/// What is left of one notice's tries.
struct Retries {
    pauses: ExponentialBackoff,
    refusals: usize,
}

impl Retries {
    fn new() -> Self {
        let backoff = ExponentialBuilder::new().with_max_delay(LONGEST_PAUSE);
        Self { pauses: backoff.with_max_times(TRIES_IN_AN_OUTAGE - 1).build(), refusals: 0 }
    }

    /// `None` when it is time to give up.
    fn pause_after(&mut self, failure: &Undelivered) -> Option<Duration> {
        if let Undelivered::Refused(status) = failure {
            self.refusals += 1;
            if self.refusals >= tries_when_answered(*status) {
                return None;
            }
        }
        Some(self.pauses.next()?.max(failure.pause_asked_for()).min(LONGEST_PAUSE))
    }
}

fn tries_when_answered(refusal: StatusCode) -> usize {
    match refusal {
        StatusCode::BAD_REQUEST | StatusCode::PAYLOAD_TOO_LARGE | StatusCode::UNPROCESSABLE_ENTITY => {
            TRIES_WHEN_MALFORMED
        }
        _ => TRIES_WHEN_REFUSED,
    }
}

impl Undelivered {
    fn pause_asked_for(&self) -> Duration {
        match self {
            Self::Unavailable { retry_after: Some(pause), .. } => *pause,
            _ => Duration::ZERO,
        }
    }
}

fn retry_after(response: &Response) -> Option<Duration> {
    let seconds = response.headers().get(RETRY_AFTER)?.to_str().ok()?;
    seconds.parse().ok().map(Duration::from_secs)
}

fn root_cause(error: &dyn Error) -> String {
    error.source().map_or_else(|| error.to_string(), root_cause)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_missing_receiver_is_tried_for_minutes_and_a_bad_notice_for_seconds() {
        let seconds_of = |status| {
            let mut retries = Retries::new();
            let pauses = std::iter::from_fn(|| retries.pause_after(&Undelivered::Refused(status)));
            pauses.sum::<Duration>().as_secs()
        };
        assert_eq!([StatusCode::NOT_FOUND, StatusCode::BAD_REQUEST].map(seconds_of), [255, 3]);
    }
}
