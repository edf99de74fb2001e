//! A newcomer reads the manual: its links lead somewhere, its commands work, and its tables match the code.

#[cfg(unix)]
mod guides;
mod links;
#[cfg(unix)]
mod page;
#[cfg(unix)]
mod reader;
mod reference;
#[cfg(unix)]
mod shell;
