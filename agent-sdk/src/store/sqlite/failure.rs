//! Why a use case failed, and what a person can do about it.

use rusqlite::Error::{FromSqlConversionFailure, InvalidColumnType};
use rusqlite::ErrorCode;

use crate::error::{Error, ErrorKind};

#[derive(Debug, thiserror::Error)]
pub(super) enum Failure {
    #[error(transparent)]
    Sqlite(#[from] rusqlite::Error),
    #[error(transparent)]
    Io(#[from] std::io::Error),
    #[error(transparent)]
    Json(#[from] serde_json::Error),
    /// An error that is already worded for the caller.
    #[error(transparent)]
    Refused(#[from] Error),
    #[error("the file is gone")]
    Replaced,
    #[error("its format is too new")]
    TooNew,
}

impl Failure {
    pub(super) fn code(&self) -> Option<ErrorCode> {
        match self {
            Self::Sqlite(error) => error.sqlite_error_code(),
            _ => None,
        }
    }

    /// `file` is the store's path.
    pub(super) fn explain(self, file: &str) -> Error {
        let message = match (self.code(), self) {
            (_, Self::Refused(error)) => return error,
            (Some(ErrorCode::DatabaseCorrupt | ErrorCode::NotADatabase), cause)
            | (
                _,
                cause @ (Self::Json(_) | Self::Sqlite(FromSqlConversionFailure(..) | InvalidColumnType(..))),
            ) => {
                return damaged(file).because(cause);
            }
            (_, Self::Replaced) => format!(
                "{file} was deleted or replaced while in use, so nothing more is stored; restart this program"
            ),
            (_, Self::TooNew) => format!("a newer release of Transom wrote {file}; upgrade this program"),
            (code, cause) => {
                let cure = match code {
                    Some(ErrorCode::DiskFull) => "its disk is full",
                    Some(ErrorCode::DatabaseBusy) => "another program has it locked",
                    _ => "check that it and its folder are writable, and have room",
                };
                return Error::new(ErrorKind::Store, format!("cannot use {file}; {cure}")).because(cause);
            }
        };
        Error::new(ErrorKind::Store, message)
    }
}

pub(super) fn damaged(file: &str) -> Error {
    let message = format!(
        "{file} is damaged; stop the programs that use it, and move it aside with its `-wal` and `-shm` files. \
         Then restore a backup or begin anew; the `.recover` command of `sqlite3` saves what can still be read"
    );
    Error::new(ErrorKind::Store, message)
}
