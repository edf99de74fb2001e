//! Corrects our estimates, and the configured window, by what the provider says.

use serde::{Deserialize, Serialize};

use super::budget::{LEAST_ROOM, largest_prompt};
use super::overflow::Refused;
use super::setup::Setup;

/// The largest ratio of real to estimated tokens. Hex and base64 take up to three times their estimate.
const LARGEST_SCALE_PERCENT: u64 = 300;
/// A ratio from less conversation than this mostly measures the error in the fixed part.
const ENOUGH_TO_CALIBRATE: u64 = 512;

/// What the provider has taught us about this model. It lasts from window to window.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct TokenCalibration {
    /// By how many percent real tokens exceed estimated ones.
    excess_percent: u64,
    /// The largest prompt that was accepted.
    accepted: u64,
    /// The window that the model seems to have, once it has refused a prompt.
    ceiling: Option<u64>,
    /// The window that the server said it has.
    stated: Option<u64>,
    /// The size of a prompt that was refused for no clear reason, where a smaller one was then accepted.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    suspect: Option<u64>,
    /// The provider has refused a compaction block of its own, so it is not asked for another.
    pub block_refused: bool,
}

impl TokenCalibration {
    pub(crate) fn real(&self, estimated: u64) -> u64 {
        estimated.saturating_mul(100 + self.excess_percent).div_ceil(100)
    }

    pub(crate) fn estimated(&self, real: u64) -> u64 {
        real.saturating_mul(100) / (100 + self.excess_percent)
    }

    /// The provider counted `reported` tokens for `setup` and a conversation that we put at `estimated`.
    pub(crate) fn calibrate(&mut self, setup: &Setup, estimated: u64, reported: u64) {
        if estimated >= ENOUGH_TO_CALIBRATE {
            let percent = reported.saturating_sub(setup.tokens).saturating_mul(100) / estimated;
            self.excess_percent = percent.clamp(100, LARGEST_SCALE_PERCENT) - 100;
        }
    }

    pub(crate) fn accept(&mut self, size: u64) {
        self.accepted = self.accepted.max(size);
        self.suspect = self.suspect.filter(|&suspect| suspect > size);
        self.ceiling = self.ceiling.map(|ceiling| ceiling.max(size));
    }

    /// A server that names its window is believed. Otherwise the true one lies between the largest
    /// prompt accepted and this request. `again` says that the request before was refused too, and `asked` is
    /// our estimate of the user's words in it.
    pub(crate) fn refuse(&mut self, setup: &Setup, refused: Refused, again: bool, asked: u64) {
        if self.accepted >= refused.tokens.saturating_sub(setup.model.max_output_tokens) {
            self.accepted = 0;
        }
        let planned = self.ceiling.unwrap_or(setup.model.context_window);
        let ceiling = match refused.window {
            Some(stated) if stated < planned => stated,
            // The window is as we thought, so it was our count that fell short.
            Some(_) if !again => {
                self.raise_excess(setup, asked);
                return;
            }
            _ => self.accepted.max(refused.tokens / 4 * 3),
        };
        self.stated = refused.window.or(self.stated);
        self.ceiling = Some(ceiling.max(setup.tokens + LEAST_ROOM).min(planned));
    }

    /// Counts higher from now on. The rise is only a guess, so it must leave the user's words room to be sent alone.
    fn raise_excess(&mut self, setup: &Setup, asked: u64) {
        let (largest_window, _) = self.windows(setup.model.context_window);
        let room = largest_prompt(setup, largest_window).saturating_sub(setup.tokens);
        let most = (room.saturating_mul(100) / asked.max(1)).clamp(100, LARGEST_SCALE_PERCENT) - 100;
        self.excess_percent = (self.excess_percent + 50).min(most).max(self.excess_percent);
    }

    /// Plans for a window that is well below a prompt of `size`.
    pub(crate) fn assume_too_long(&mut self, setup: &Setup, size: u64) {
        let ceiling = (size / 4 * 3).max(setup.tokens + LEAST_ROOM);
        self.ceiling = Some(ceiling.min(self.ceiling.unwrap_or(u64::MAX)));
    }

    /// A smaller window has cured the refusal of a prompt of `size`. The cause may as well have been something
    /// that it left out, so the window shrinks only at the second such prompt, if none as large was accepted.
    pub(crate) fn suspect(&mut self, setup: &Setup, size: u64) {
        match self.suspect.take() {
            _ if !self.may_be_too_long(size) => {}
            Some(first) => {
                self.ceiling =
                    Some(self.accepted.max(first.min(size) / 4 * 3).max(setup.tokens + LEAST_ROOM));
            }
            None => self.suspect = Some(size),
        }
    }

    pub(crate) fn may_be_too_long(&self, size: u64) -> bool {
        size > self.accepted
    }

    pub(crate) fn doubts_window(&self) -> bool {
        self.ceiling.is_some()
    }

    /// Forgets the learned window. Prompts stay under it, so nothing else could reveal that a server now has
    /// more room.
    pub(crate) fn forget_window(&mut self) {
        (self.ceiling, self.stated) = (None, None);
    }

    /// The largest window that the model can have, and the one to plan for.
    pub(crate) fn windows(&self, configured: u64) -> (u64, u64) {
        let largest = self.stated.map_or(configured, |stated| stated.clamp(1, configured));
        (largest, self.ceiling.map_or(largest, |ceiling| ceiling.min(largest)))
    }
}
