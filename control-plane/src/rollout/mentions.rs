//! Where a check's evidence names a user or a session.

use std::collections::HashSet;

use super::Evidence;
use crate::wire::{ScaledDown, SessionsToRead};

impl Evidence {
    /// Drops each mention of the user, and of their sessions. Returns whether there was any.
    pub(crate) fn remove_mentions(&mut self, user: &str, sessions: HashSet<&str>) -> bool {
        let is_theirs = |scaled: &ScaledDown| scaled.user.as_deref() == Some(user);
        // Once a stage's rows have expired, only these still say whose a session was.
        let scaled_down = self.metrics.values().flat_map(|seen| &seen.scaled_down);
        let mut sessions: HashSet<String> = sessions.into_iter().map(str::to_owned).collect();
        sessions.extend(
            scaled_down.filter(|scaled| is_theirs(scaled)).filter_map(|scaled| scaled.session.clone()),
        );

        let mut removed = 0;
        for listed in self.worst.values_mut() {
            let theirs = Vec::from_iter(listed.extract_if(.., |worst| worst.user.as_deref() == Some(user)));
            removed += theirs.len();
            sessions.extend(theirs.into_iter().map(|worst| worst.session));
        }
        let SessionsToRead { failed, blind, repeating } = &mut self.sessions;
        for listed in [failed, blind, repeating] {
            removed += listed.extract_if(.., |session| sessions.contains(session)).count();
        }
        for seen in self.metrics.values_mut() {
            removed += seen.scaled_down.extract_if(.., |scaled| is_theirs(scaled)).count();
            for outlier in [&mut seen.outliers.treatment, &mut seen.outliers.control] {
                let taken =
                    outlier.take_if(|outlier| outlier.unit == user || sessions.contains(&outlier.unit));
                removed += usize::from(taken.is_some());
            }
        }
        removed > 0
    }
}
