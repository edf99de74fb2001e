//! One context window, as plain data: its log, the state that the log folds into, and its limits.

pub(crate) mod budget;
mod calibration;
mod changes;
mod fold;
pub(crate) mod log;
pub(crate) mod overflow;
pub(crate) mod prompt;
pub(crate) mod reply;
pub(crate) mod report;
pub(crate) mod settings;
pub(crate) mod setup;
pub(crate) mod slot;
pub(crate) mod state;

pub(crate) use calibration::TokenCalibration;
pub(crate) use changes::{Changes, Logged, Note, NoteEdit, TurnStatus};
