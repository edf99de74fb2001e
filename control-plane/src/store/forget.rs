//! Removes one user, who is named here as events name them.

use jiff::Timestamp;
use serde_json::json;

use super::units::{self, UserRows};
use super::{Store, StoreError, checks, revisions, rollouts, splits};
use crate::change::{Author, Entry};
use crate::wire::Removed;

impl Store {
    /// The search is long, and so comes before the transaction that holds up other writers.
    pub(crate) async fn rows_of_user(&self, user: &str) -> Result<UserRows, StoreError> {
        Ok(UserRows::find(&mut *self.engine.read().await?, user).await?)
    }

    /// Removes the rows, and takes them out of every count that is kept of them. Returns the revision that
    /// records it, whose entry does not say who it was. Feedback always names a user by a hash, even one whose
    /// events do not.
    pub(crate) async fn forget_user(
        &self,
        rows: &UserRows,
        as_given_feedback: &str,
        author: &Author,
        now: Timestamp,
    ) -> Result<(u64, Removed), StoreError> {
        let mut transaction = self.engine.write().await?;
        let db = &mut *transaction;
        self.engine.hold_back_counting(db).await?;
        let stages = rollouts::load_stages(db).await?;
        let taken = units::remove(db, rows, &stages).await?;
        splits::subtract(db, &taken.reports).await?;
        let mentions = checks::remove_mentions(db, &rows.user, &taken.reports).await?;

        let mut feedback_rows = units::feedback::remove(db, &rows.user).await?;
        feedback_rows += units::feedback::remove(db, as_given_feedback).await?;

        let removed = Removed { mentions, feedback_rows, ..taken.removed };
        let entry = Entry::new("user.forget", "users", json!(removed));
        let revision = revisions::append(db, author, &entry, now).await?;
        self.engine.commit_and_notify(transaction).await?;
        Ok((revision, removed))
    }
}
