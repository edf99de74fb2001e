//! Tidies the store: when a client starts, and then in the background. A failure here never stops an agent.

use std::time::Duration;

use crate::clock::now_ms;
use crate::error::{Result, with_causes};
use crate::journal::end_abandoned_turns;
use crate::store::Store;

const EVERY: Duration = Duration::from_mins(1);
const ROUNDS_BETWEEN_EXPIRIES: u64 = 60;
const DAY_MS: i64 = 24 * 3_600_000;

pub(super) struct Upkeep {
    pub store: Store,
    /// Whether this client reports events. If not, it leaves abandoned turns for one that does, so that they
    /// are counted.
    pub is_reporting: bool,
    /// 0 keeps idle sessions for ever.
    pub retain_days: u32,
}

impl Upkeep {
    pub(super) async fn tidy(&self, expires: bool) {
        let expiry = async {
            if expires && self.retain_days > 0 {
                self.store.delete_idle_since(now_ms() - i64::from(self.retain_days) * DAY_MS).await?;
            }
            Ok(())
        };
        warn_of(self.end_turns().await.and(expiry.await).and(self.store.erase().await.map(drop)));
    }

    pub(super) async fn run(self) {
        for round in 1_u64.. {
            tokio::time::sleep(EVERY).await;
            self.tidy(round % ROUNDS_BETWEEN_EXPIRIES == 0).await;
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
