//! The webhook's place in the audit log.

use super::columns::number;
use super::engine::sql;
use super::{Store, StoreError};

impl Store {
    /// The last revision that the webhook has handled. The first call starts the cursor at the newest
    /// revision.
    pub(crate) async fn open_webhook_cursor(&self) -> Result<u64, StoreError> {
        let begin = sql::query(
            "INSERT INTO webhook_cursor (id, revision)
             VALUES (1, (SELECT MAX(revision) FROM revisions))
             ON CONFLICT (id) DO NOTHING",
        );
        let mut transaction = self.engine.write().await?;
        begin.execute(&mut *transaction).await?;
        let row = sql::query("SELECT revision FROM webhook_cursor").fetch_one(&mut *transaction).await?;
        transaction.commit().await?;
        Ok(number(&row, "revision")?)
    }

    pub(crate) async fn advance_webhook_cursor(&self, revision: u64) -> Result<(), StoreError> {
        let advance = sql::query("UPDATE webhook_cursor SET revision = $1 WHERE revision < $1");
        let mut transaction = self.engine.write().await?;
        advance.bind(revision.cast_signed()).execute(&mut *transaction).await?;
        Ok(transaction.commit().await?)
    }
}
