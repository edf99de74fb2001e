//! What an answer's headers say about trying again.

use std::time::Duration;

use jiff::Timestamp;
use jiff::fmt::rfc2822::DateTimeParser;
use reqwest::header::HeaderMap;

use crate::model::{Failure, ProviderError};

impl ProviderError {
    /// Heeds what the answer's headers say about trying again, as `HttpProvider` does.
    #[must_use]
    pub fn with_headers<'a>(self, headers: impl IntoIterator<Item = (&'a str, &'a str)>) -> Self {
        let parse = |(name, value): (&str, &str)| Some((name.parse().ok()?, value.parse().ok()?));
        let headers: HeaderMap = headers.into_iter().filter_map(parse).collect();
        Advice::read(&headers, Timestamp::now()).applied_to(self)
    }
}

#[derive(Debug)]
pub(super) struct Advice {
    should_retry: Option<bool>,
    wait: Option<Duration>,
}

impl Advice {
    pub(super) fn read(headers: &HeaderMap, now: Timestamp) -> Self {
        let header = |name: &str| Some(headers.get(name)?.to_str().ok()?.trim());
        let number = |name: &str| header(name)?.parse::<f64>().ok();
        let date = |name: &str| DateTimeParser::new().parse_timestamp(header(name)?).ok();
        // A date is measured against the server's own clock, if the reply gives that.
        let until_date =
            || Some(date("retry-after")?.duration_since(date("date").unwrap_or(now)).as_secs_f64());

        let seconds = number("retry-after-ms").map(|ms| ms / 1_000.0).or_else(|| number("retry-after"));
        let seconds = seconds.or_else(until_date).filter(|seconds| *seconds >= 0.0);
        Self {
            should_retry: header("x-should-retry").and_then(|answer| answer.parse().ok()),
            wait: seconds.map(|seconds| Duration::try_from_secs_f64(seconds).unwrap_or(Duration::MAX)),
        }
    }

    /// Applies the advice. An overflow or a stale block keeps its kind, since only a different request can
    /// fix it.
    pub(super) fn applied_to(&self, mut error: ProviderError) -> ProviderError {
        error.kind = match (error.kind, self.should_retry) {
            (Failure::Fatal | Failure::Refused, Some(true)) => Failure::Transient,
            (Failure::Transient, Some(false)) => Failure::Fatal,
            (kind, _) => kind,
        };
        match self.wait {
            Some(wait) => error.with_retry_after(wait),
            None => error,
        }
    }
}
