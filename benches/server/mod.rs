//! The control plane under load. The load comes from one thread of this process, over loopback.

mod batches;
mod database;
pub(crate) mod ingest;
mod load;
pub(crate) mod look;
pub(crate) mod ofrep;
pub(crate) mod parser;
mod process;
pub(crate) mod start;
pub(crate) mod streams;

pub(crate) use self::database::Database;
pub(crate) use self::process::Server;
