//! How full a window may get, and how its room is shared out.
//!
//! There are two units. *Estimated* tokens come from `text::tokens`. *Real* tokens are the provider's.
//! Limits are real; allowances for content are estimated, so that they compare with an item's size.

use super::calibration::TokenCalibration;
use super::settings::Settings;
use super::setup::Setup;

/// The room that a window gets however low a trigger or an overflow would put it.
pub(crate) const LEAST_ROOM: u64 = 1_024;
pub(crate) const TOOL_RESULT_TOKENS: u64 = 10_000;

/// The limits of one window.
#[derive(Clone, Debug)]
pub(crate) struct Budget {
    calibration: TokenCalibration,
    /// The tokens of the instructions and tools.
    fixed: u64,
    /// The window as configured, or as the server states it. Only this makes a prompt impossible.
    largest_window: u64,
    /// The window that we plan for: that one, or less once the provider has refused a prompt.
    pub window: u64,
    /// The room kept for a reply.
    pub output: u64,
    /// The prompt size at which a compaction is due.
    pub trigger: u64,
    /// No prompt past this is sent.
    pub limit: u64,
    /// The largest prompt that a compaction may send.
    pub largest_summary_prompt: u64,
    /// How far below the trigger the model is reminded.
    pub reminder: u64,
    /// The trigger that the flags asked for, if the instructions and tools leave no room below it.
    pub crowded_trigger: Option<u64>,
}

impl Budget {
    /// `settings` are the flags as they are now, which may not be those that `setup` opened with.
    /// `prompt_cap` is that of the strategy which will end the window.
    pub(crate) fn new(
        setup: &Setup,
        settings: &Settings,
        calibration: &TokenCalibration,
        prompt_cap: Option<u64>,
    ) -> Self {
        let (largest_window, window) = calibration.windows(setup.model.context_window);
        let output = output_in(setup, window);
        let mut trigger = (window * settings.compact_at_percent / 100).min(window - output);
        if settings.compact_at_tokens > 0 {
            trigger = trigger.min(settings.compact_at_tokens);
        } else if let Some(cap) = prompt_cap {
            trigger = trigger.min(cap);
        }
        let limit = largest_prompt(setup, largest_window);
        // No compaction could get below a trigger without room, so the window then fills as far as it can.
        let has_room = |trigger: &u64| setup.tokens <= trigger / 8 * 7;
        let crowded_trigger = Some(trigger).filter(|trigger| !has_room(trigger));
        let trigger =
            [trigger, window - output].into_iter().find(has_room).unwrap_or(limit.min(window - output / 2));
        let largest = if prompt_cap.is_some() { trigger.max(setup.tokens + LEAST_ROOM) } else { window };
        Self {
            calibration: calibration.clone(),
            fixed: setup.tokens,
            largest_window,
            window,
            output,
            trigger,
            limit,
            largest_summary_prompt: largest.min(window - output / 2),
            reminder: settings.reminder_threshold.min(window / 8),
            crowded_trigger,
        }
    }

    /// Raises the trigger above what a compaction left behind, so that a second one cannot follow at once.
    pub(crate) fn opened_with(mut self, estimated: u64) -> Self {
        self.trigger = self.trigger.max(self.size_of(estimated) + self.trigger / 8).min(self.limit);
        self
    }

    /// The real size of a prompt with so much conversation.
    pub(crate) fn size_of(&self, estimated: u64) -> u64 {
        self.fixed + self.calibration.real(estimated)
    }

    /// As `size_of`, for text that stands alone, to which the calibrated ratio may not apply.
    pub(crate) fn fixed_and(&self, estimated: u64) -> u64 {
        self.fixed + estimated
    }

    /// Converts `real` tokens to estimated ones.
    pub(crate) fn allowance(&self, real: u64) -> u64 {
        self.calibration.estimated(real)
    }

    /// The most conversation that can be sent at all.
    pub(crate) fn capacity(&self) -> u64 {
        self.allowance(self.limit.saturating_sub(self.fixed))
    }

    /// The conversation that a window holds before its trigger.
    pub(crate) fn room(&self) -> u64 {
        self.allowance(self.trigger.saturating_sub(self.fixed).max(LEAST_ROOM)).min(self.capacity())
    }

    /// The allowance for all the results of one round of calls.
    pub(crate) fn round(&self) -> u64 {
        self.allowance(self.window / 4)
    }

    /// The allowance for one result of a built-in tool.
    pub(crate) fn tool_result(&self) -> u64 {
        self.allowance(TOOL_RESULT_TOKENS.min(self.window / 8))
    }

    /// The output cap for a prompt of `size`. Some servers count both against the window, so a
    /// quarter of what is left stays free for the error in our estimate.
    pub(crate) fn output_after(&self, size: u64) -> u64 {
        self.output.min(self.largest_window.saturating_sub(size) / 4 * 3).max(1)
    }
}

/// The largest prompt that leaves half the usual room for a reply.
pub(super) fn largest_prompt(setup: &Setup, window: u64) -> u64 {
    window - output_in(setup, window).div_ceil(2)
}

fn output_in(setup: &Setup, window: u64) -> u64 {
    (setup.model.max_output_tokens * window / setup.model.context_window).max(1)
}
