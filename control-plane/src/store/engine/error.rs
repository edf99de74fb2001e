use std::io;
use std::path::PathBuf;

use crate::store::Cause;

/// Why the database could not be opened. No message repeats a URL, which may hold a password:
/// `database` is a file's path, or a database's name and host.
#[derive(Debug, thiserror::Error)]
pub(crate) enum OpenError {
    #[error("that kind of database is not supported: give a file's path, a sqlite: URL or a postgres:// URL")]
    Unsupported,
    #[error("the database must be a file: give its path, or a URL such as sqlite:///var/lib/transom/db")]
    NotAFile,
    #[error(
        "the database's URL cannot be read: write postgres://USER:PASSWORD@HOST:PORT/NAME?sslmode=verify-full, \
         and percent-encode any punctuation in the password"
    )]
    BadUrl,
    #[error("{which} in the database's URL would have no effect: it takes only {known}")]
    UnknownParameter { which: String, known: String },
    #[error("`{name}` in the database's URL must be {expected}")]
    BadValue { name: &'static str, expected: &'static str },
    #[error(
        "cannot connect to {database}: check the address and the credentials. Transom has no channel binding, \
         so `channel_binding=require` makes it verify the server's certificate: name a private root with \
         `sslrootcert`"
    )]
    UnreachableWhenVerified { database: String, source: Cause },
    #[error("cannot create the database {}: choose a path that you can write to", path.display())]
    Create { path: PathBuf, source: io::Error },
    #[error("cannot connect to {database}: check the address, the credentials and the TLS settings")]
    Unreachable { database: String, source: Cause },
    #[error("cannot open {database}: check that it is a Transom database that you can write to")]
    Unusable { database: String, source: Cause },
    #[error("{database} has the encoding {encoding}, which cannot hold every id: create one with UTF8")]
    Encoding { database: String, encoding: String },
    #[error("{database} holds another program's tables and was left untouched: give Transom an empty one")]
    Foreign { database: String },
    #[error(
        "{database} was written by a newer release of Transom (schema {version}) and was left untouched: \
         run that release, or restore an older backup"
    )]
    Newer { database: String, version: i64 },
    #[error(
        "migration {version} in {database} is not the one that this release ships: \
         run the release that made it, or use a new database"
    )]
    Diverged { database: String, version: i64 },
}

impl OpenError {
    pub(super) fn unusable(database: &str, error: sqlx::Error) -> Self {
        Self::Unusable { database: database.to_owned(), source: error.into() }
    }
}
