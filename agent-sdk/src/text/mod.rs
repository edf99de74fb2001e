//! Pure functions of text: its size, its frames, its secrets and the names in it.

pub(crate) mod frame;
pub(crate) mod identifiers;
pub(crate) mod redact;
pub(crate) mod surrogates;
pub(crate) mod tokens;
