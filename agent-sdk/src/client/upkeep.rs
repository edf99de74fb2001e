//! Tidies the store: when a client starts, and then in the background. A failure here never stops an agent.

use std::time::Duration;

use crate::clock::now_ms;
use crate::error::{Result, with_causes};
use crate::journal::end_abandoned_turns;
use crate::store::Store;

const EVERY: Duration = Duration::from_mins(1);
const DAY_MS: i64 = 24 * 3_600_000;

pub(super) struct Upkeep {
    pub store: Store,
    /// Whether this client reports events. If not, it leaves abandoned turns for one that does, so that they
    /// are counted.
    pub is_reporting: bool,
}

impl Upkeep {
    /// `retain_days` is 0 to keep idle sessions for ever.
    pub(super) async fn at_start(&self, retain_days: u32) {
        let expiry = async {
            if retain_days > 0 {
                self.store.delete_idle_since(now_ms() - i64::from(retain_days) * DAY_MS).await?;
            }
            Ok(())
        };
        warn_of(self.end_turns().await.and(expiry.await).and(self.store.erase().await.map(drop)));
    }

    pub(super) async fn run(self) {
        loop {
            tokio::time::sleep(EVERY).await;
            warn_of(self.end_turns().await.and(self.store.erase().await.map(drop)));
        }
    }

    async fn end_turns(&self) -> Result<()> {
        if self.is_reporting { end_abandoned_turns(&self.store).await } else { Ok(()) }
    }
}

fn warn_of(outcome: Result<()>) {
    if let Err(error) = outcome {
        tracing::warn!("cannot tidy the session store: {}", with_causes(&error));
    }
}
