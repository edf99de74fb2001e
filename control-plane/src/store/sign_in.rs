//! The `sign_in_codes` table.

use jiff::Timestamp;

use super::engine::sql;
use super::{Store, StoreError};
use crate::token::TokenHash;

impl Store {
    /// Also deletes the codes that have expired.
    pub(crate) async fn save_code(
        &self,
        code: &TokenHash,
        masked_token: &str,
        now: Timestamp,
        expires_at: Timestamp,
    ) -> Result<(), StoreError> {
        let expire =
            sql::query("DELETE FROM sign_in_codes WHERE expires_at <= $1").bind(now.as_millisecond());
        let save =
            sql::query("INSERT INTO sign_in_codes (hash, masked_token, expires_at) VALUES ($1, $2, $3)");
        let mut transaction = self.engine.write().await?;
        expire.execute(&mut *transaction).await?;
        save.bind(&code.0)
            .bind(masked_token)
            .bind(expires_at.as_millisecond())
            .execute(&mut *transaction)
            .await?;
        Ok(transaction.commit().await?)
    }

    /// Returns the code's masked token to one caller alone.
    pub(crate) async fn take_code(
        &self,
        code: &TokenHash,
        now: Timestamp,
    ) -> Result<Option<String>, StoreError> {
        // Anyone can send a wrong code, and that must not take the write lock.
        let find = sql::query("SELECT hash FROM sign_in_codes WHERE hash = $1").bind(&code.0);
        if find.fetch_optional(&mut *self.engine.read().await?).await?.is_none() {
            return Ok(None);
        }
        let take = sql::query_scalar(
            "DELETE FROM sign_in_codes WHERE hash = $1 AND expires_at > $2 RETURNING masked_token",
        );
        let mut transaction = self.engine.write().await?;
        let mut taken = take.bind(&code.0).bind(now.as_millisecond()).fetch_all(&mut *transaction).await?;
        transaction.commit().await?;
        Ok(taken.pop())
    }
}
