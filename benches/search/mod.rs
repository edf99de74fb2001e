//! What history search finds, and how fast.

pub(crate) mod identifiers;
pub(crate) mod locomo;
pub(crate) mod scale;
mod transcripts;
