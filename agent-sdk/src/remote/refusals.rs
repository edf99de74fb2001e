//! The control plane's refusals that a person must cure, kept until the host has been told.

use std::collections::{BTreeMap, BTreeSet};

use reqwest::StatusCode;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Traffic {
    Flags,
    Events,
}

/// A revoked token refuses flags and events in the same words, and so is told once.
#[derive(Debug, Default)]
pub(super) struct Refusals {
    standing: BTreeMap<Traffic, String>,
    told: BTreeSet<String>,
}

impl Refusals {
    /// `refusal` is `None` once the traffic is accepted again.
    pub(super) fn set(&mut self, traffic: Traffic, refusal: Option<String>) {
        match refusal {
            Some(refusal) => self.standing.insert(traffic, refusal),
            None => self.standing.remove(&traffic),
        };
        self.told.retain(|told| self.standing.values().any(|refusal| refusal == told));
    }

    pub(super) fn take_untold(&mut self) -> Vec<String> {
        self.standing.values().filter(|&refusal| self.told.insert(refusal.clone())).cloned().collect()
    }
}

/// Whether waiting cannot cure it. Redirects are never followed.
pub(super) fn needs_a_person(status: StatusCode) -> bool {
    let passes = matches!(status, StatusCode::REQUEST_TIMEOUT | StatusCode::TOO_MANY_REQUESTS);
    (status.is_client_error() || status.is_redirection()) && !passes
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_outage_is_told_once_and_the_next_is_told_again() {
        let mut refusals = Refusals::default();
        let mut after = |traffic, refusal: Option<&str>| {
            refusals.set(traffic, refusal.map(str::to_owned));
            refusals.take_untold()
        };

        assert_eq!(after(Traffic::Flags, Some("401")), ["401"]);
        assert!(after(Traffic::Flags, Some("401")).is_empty());
        assert!(after(Traffic::Events, Some("401")).is_empty());
        assert!(after(Traffic::Flags, None).is_empty());
        assert_eq!(after(Traffic::Events, Some("403")), ["403"]);
        assert_eq!(after(Traffic::Flags, Some("401")), ["401"]);
    }

    #[test]
    fn a_busy_or_broken_server_needs_nobody() {
        let needs = |status| needs_a_person(StatusCode::from_u16(status).unwrap());
        assert_eq!([301, 401, 403, 404, 413].map(needs), [true; 5]);
        assert_eq!([408, 429, 500, 503].map(needs), [false; 4]);
    }
}
