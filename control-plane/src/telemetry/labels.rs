//! Keeps agents from making Prometheus series without end.

use std::collections::HashSet;
use std::sync::{Mutex, PoisonError};

pub(super) const MAX_VALUES: usize = 50;
const OTHER: &str = "other";

/// A label that takes its first 50 values, and reads `other` for the rest.
pub(super) struct BoundedLabel {
    admitted: Mutex<HashSet<String>>,
}

impl BoundedLabel {
    /// The `reserved` values are admitted from the start, so that junk cannot crowd them out.
    pub(super) fn new(reserved: &[&str]) -> Self {
        Self { admitted: Mutex::new(reserved.iter().map(|&value| value.to_owned()).collect()) }
    }

    pub(super) fn admit<'a>(&self, value: &'a str) -> &'a str {
        let mut admitted = self.admitted.lock().unwrap_or_else(PoisonError::into_inner);
        if admitted.contains(value) {
            return value;
        }
        if admitted.len() >= MAX_VALUES {
            return OTHER;
        }
        admitted.insert(value.to_owned());
        value
    }
}
