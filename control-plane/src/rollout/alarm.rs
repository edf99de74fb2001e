//! Once everyone is treated, nothing tells harm from an outage. The tripwire then calls a person, and
//! rolls nothing back.

use std::time::Duration;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{Rollout, Watched};
use crate::judge::tripwire::Trip;

/// An alarm sounds for this long, and no other begins meanwhile.
const SOUNDS_FOR: Duration = Duration::from_hours(1);

/// Its serde form is stored, so later releases must read it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Alarm {
    pub(crate) at: Timestamp,
    pub(crate) watched: Watched,
    pub(crate) why: String,
}

impl Alarm {
    pub(crate) fn new(trip: &Trip, at: Timestamp, watched: Watched) -> Self {
        let why = format!(
            "Alarm: {} This may be harm or an outage, so nothing was rolled back. If the provider is well, roll \
             it back by hand.",
            trip.in_words()
        );
        Self { at, watched, why }
    }
}

impl Rollout<'_> {
    pub(crate) fn sounding_alarm(&self, now: Watched) -> Option<&Alarm> {
        let alarm = self.progress.alarm.as_ref().filter(|_| self.progress.state.serves())?;
        (now.0.saturating_sub(alarm.watched.0) < SOUNDS_FOR).then_some(alarm)
    }
}
