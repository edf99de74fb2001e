//! Passes notifications between the replicas that share a database.

use std::time::Duration;

use sqlx::postgres::{PgConnectOptions, PgListener, PgPoolOptions};
use tokio::sync::Notify;
use tokio::time::{sleep, timeout};

use super::{ACQUIRE_TIMEOUT, timed_out};
use crate::store::engine::sql::{self, Connection};

const CHANNEL: &str = "transom";
/// Each check is announced, so a listener that hears nothing for this long has probably been cut off.
const LONGEST_SILENCE: Duration = Duration::from_mins(5);
const RETRY_AFTER: Duration = Duration::from_secs(1);

/// Notifies the other replicas, once the transaction commits.
pub(in crate::store::engine) async fn notify(db: &mut Connection) -> sqlx::Result<()> {
    sql::query("SELECT 1 FROM pg_notify($1, '')").bind(CHANNEL).execute(db).await.map(drop)
}

pub(super) async fn listen(options: &PgConnectOptions, news: &Notify) {
    loop {
        if let Err(error) = listen_until_cut_off(options, news).await {
            tracing::debug!(%error, "not listening for other replicas; polling alone");
        }
        sleep(RETRY_AFTER).await;
    }
}

async fn listen_until_cut_off(options: &PgConnectOptions, news: &Notify) -> sqlx::Result<()> {
    let pool = PgPoolOptions::new().max_connections(1).max_lifetime(None).idle_timeout(None);
    let mut listener = PgListener::connect_with(&pool.connect_lazy_with(options.clone())).await?;
    listener.eager_reconnect(false);
    timeout(ACQUIRE_TIMEOUT, listener.listen(CHANNEL)).await.map_err(|_| timed_out())??;
    loop {
        // Notify on connecting too, to cover whatever was committed while this replica was not listening.
        news.notify_one();
        if timeout(LONGEST_SILENCE, listener.try_recv()).await.map_err(|_| timed_out())??.is_none() {
            return Ok(());
        }
    }
}
