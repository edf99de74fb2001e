//! Decides what a session does next, and works out what each step stores and reports. The own loop, the
//! managed loop and the mirror all go through it, so each reported number is computed once.

pub(crate) mod arrival;
pub(crate) mod brought;
pub(crate) mod fork;
pub(crate) mod next;
pub(crate) mod proxied;
pub(crate) mod reassign;
pub(crate) mod recall;
pub(crate) mod remedy;
pub(crate) mod reporting;
pub(crate) mod writer;
