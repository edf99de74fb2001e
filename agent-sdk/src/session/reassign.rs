//! Between two turns, catches a window up with flags that cannot wait for its end.

use transom_flags::{Context, FlagSet};

use super::Session;
use super::state::State;
use crate::error::Result;

impl Session {
    /// Assigns the session afresh if that is due. It opens a window only if the prompt must change.
    pub(super) async fn reassign_if_due(&mut self) -> Result<()> {
        let (attribution, settings) = if is_due(&self.state, &self.flags, &self.context) {
            if !self.state.setup.has_prompt_of(&self.settings, self.state.lasting.keeps_history) {
                return self.reopen_plain(false).await;
            }
            (self.attribution(), self.settings.clone())
        } else if self.state.attribution.deployment.is_none() {
            let mut stored = self.state.attribution.clone();
            stored.deployment = Some(self.flags.deployment());
            (stored, self.state.setup.settings.clone())
        } else {
            return Ok(());
        };
        self.write(|writer| writer.reassign(attribution, settings)).await
    }
}

fn is_due(state: &State, flags: &FlagSet, context: &Context) -> bool {
    // The hash is salted, so it tells another deployment even where none was recorded.
    state.attribution.user != flags.opaque_user(context.user())
}
