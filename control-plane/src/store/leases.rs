//! The `leases` table.

use std::time::Duration;

use super::columns::milliseconds;
use super::engine::sql;
use super::{Store, StoreError};

impl Store {
    /// Takes or renews the lease on `job`, unless another holder has it.
    pub(crate) async fn take_lease(
        &self,
        job: &str,
        holder: &str,
        term: Duration,
    ) -> Result<bool, StoreError> {
        // A lease from far in the future was taken before the clock was set back.
        let take = sql::query(
            "INSERT INTO leases (job, holder, taken_at) VALUES ($1, $2, $3)
             ON CONFLICT (job) DO UPDATE SET holder = excluded.holder, taken_at = excluded.taken_at
             WHERE leases.holder = excluded.holder OR ABS(excluded.taken_at - leases.taken_at) >= $4",
        );
        let mut transaction = self.engine.write().await?;
        let now = self.engine.now(&mut *transaction).await?;
        let take = take.bind(job).bind(holder).bind(now.as_millisecond()).bind(milliseconds(term));
        let taken = take.execute(&mut *transaction).await?;
        transaction.commit().await?;
        Ok(taken.rows_affected() == 1)
    }

    pub(crate) async fn release_lease(&self, job: &str, holder: &str) -> Result<(), StoreError> {
        let release = sql::query("DELETE FROM leases WHERE job = $1 AND holder = $2");
        let mut transaction = self.engine.write().await?;
        release.bind(job).bind(holder).execute(&mut *transaction).await?;
        Ok(transaction.commit().await?)
    }
}
