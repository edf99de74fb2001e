//! Decides when a window must be reassigned before it ends: after a move to another deployment, a rollback,
//! an exclusion or a kill. Both arms are reassigned at the same moment, so that neither is counted for longer
//! than the other.

use transom_flags::{Context, FlagSet};

use crate::window::settings::{HISTORY_FLAG, Settings};
use crate::window::setup::Setup;
use crate::window::state::State;

pub(crate) fn is_due(state: &State, flags: &FlagSet, context: &Context, settings: &Settings) -> bool {
    let State { attribution, setup, .. } = state;
    // A user's hash is salted for each deployment, so it reveals a move even where no deployment was
    // recorded.
    let has_moved = attribution.user != flags.opaque_user(context.user());
    let is_void = attribution.assignments.iter().any(|held| flags.is_void(held, context));
    let has_only_kept_tools = setup.offer.notes && !setup.settings.history;
    let loses_kept_tools = has_only_kept_tools && !state.keeps_history(settings);
    has_moved || is_void || loses_kept_tools || has_what_is_killed(setup, flags, settings)
}

/// Whether a kill has taken away tools or wording that the window still has.
fn has_what_is_killed(setup: &Setup, flags: &FlagSet, now: &Settings) -> bool {
    let Setup { settings: opened, offer, .. } = setup;
    let losses = [
        ("token_budget", opened.token_budget),
        (HISTORY_FLAG, opened.history || (offer.history && now.history_killed)),
        ("summary_mode", offer.history && opened.summary_mode != now.summary_mode),
        ("guidance_message", offer.context && opened.guidance_message != now.guidance_message),
        ("reminder_message_template", offer.context && opened.reminder_template != now.reminder_template),
    ];
    losses.into_iter().any(|(key, would_lose)| would_lose && flags.is_off_by_a_kill(key))
}
