//! Why a use case failed, and what a person can do about it.

use crate::error::{Error, ErrorKind};

#[derive(Debug, thiserror::Error)]
pub(super) enum Failure {
    /// The database cannot be used as things are. The words say what to do about it.
    #[error("{1}")]
    Unusable(&'static str, Cause),
    #[error("{0}")]
    Damaged(Cause),
    #[error("a column has the wrong type")]
    WrongType,
    /// An error that is already worded for the caller.
    #[error(transparent)]
    Refused(#[from] Error),
    #[error("the file is gone")]
    Replaced,
    #[error("its format is too new")]
    TooNew,
}

pub(super) type Cause = Box<dyn std::error::Error + Send + Sync>;

pub(super) const UNWRITABLE: &str = "check that it and its folder are writable, and have room";

/// A store's name, without any password.
#[derive(Debug)]
pub(super) enum Place {
    File(String),
    #[cfg(feature = "postgres")]
    Server(String),
}

impl From<std::io::Error> for Failure {
    fn from(error: std::io::Error) -> Self {
        Self::Unusable(UNWRITABLE, error.into())
    }
}

impl From<serde_json::Error> for Failure {
    fn from(error: serde_json::Error) -> Self {
        Self::Damaged(error.into())
    }
}

impl Place {
    pub(super) fn name(&self) -> &str {
        match self {
            Self::File(name) => name,
            #[cfg(feature = "postgres")]
            Self::Server(name) => name,
        }
    }

    pub(super) fn explain(&self, failure: Failure) -> Error {
        let (name, error) = (self.name(), |message: String| Error::new(ErrorKind::Store, message));
        match failure {
            Failure::Refused(error) => error,
            Failure::Unusable(cure, cause) => error(format!("cannot use {name}; {cure}")).because(cause),
            Failure::Damaged(cause) => self.damaged().because(cause),
            Failure::WrongType => self.damaged().because(failure),
            Failure::Replaced => error(format!(
                "{name} was deleted or replaced while in use, so nothing more is stored; restart this program"
            )),
            Failure::TooNew => {
                error(format!("a newer release of Transom wrote {name}; upgrade this program"))
            }
        }
    }

    pub(super) fn damaged(&self) -> Error {
        let message = match self {
            Self::File(file) => format!(
                "{file} is damaged; stop the programs that use it, and move it aside with its `-wal` and `-shm` files. \
                 Then restore a backup or begin anew; the `.recover` command of `sqlite3` saves what can still be read"
            ),
            #[cfg(feature = "postgres")]
            Self::Server(name) => format!("a session in {name} is damaged; delete it, or restore a backup"),
        };
        Error::new(ErrorKind::Store, message)
    }
}
