/// What the driver said, once. Its own errors repeat their sources, and name lines of PostgreSQL's code.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub(crate) struct Cause(String);

impl From<sqlx::Error> for Cause {
    fn from(error: sqlx::Error) -> Self {
        Self(match &error {
            sqlx::Error::Database(refusal) => refusal.message().to_owned(),
            sqlx::Error::PoolTimedOut => "no connection to the database could be made in time".to_owned(),
            other => other.to_string(),
        })
    }
}
