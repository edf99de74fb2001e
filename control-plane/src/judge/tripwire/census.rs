//! How many sessions are hit, in each slice of a stage. The store keeps these counts as reports arrive, so
//! reading them takes no longer in a large stage than in a small one.

use std::collections::BTreeMap;
use std::ops::{AddAssign, Index, IndexMut};

use serde::{Deserialize, Serialize};

use super::{Sign, Tries};
use crate::judge::PerArm;

/// A slice stands out when it is hit this many times as often as the rest.
const CULPRIT_MULTIPLE: f64 = 4.0;

/// Some of a stage's sessions.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Slice {
    All,
    Model(String),
    Version(String),
    /// Those that have compacted, other than by hand.
    Compacted,
    /// The treated sessions that reported last, with the control sessions of the same period.
    Newest,
}

impl Slice {
    pub(crate) fn signs(&self) -> &'static [Sign] {
        match self {
            Self::Compacted => &[Sign::FailedAfterCompaction, Sign::Silent],
            _ => &[Sign::FailedTurns, Sign::CancelledTurns, Sign::FailedCompactions],
        }
    }
}

/// The sessions that could show a sign, and those of them that do.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Hits {
    pub(crate) sessions: u64,
    pub(crate) hit: u64,
}

impl Hits {
    pub(crate) fn of(tries: &Tries, sign: Sign) -> Self {
        tries.is_hit(sign).map_or(Self::default(), |is_hit| Self { sessions: 1, hit: is_hit.into() })
    }

    /// Zero without sessions.
    pub(crate) fn share(self) -> f64 {
        self.hit as f64 / self.sessions.max(1) as f64
    }

    pub(crate) fn less(self, part: Self) -> Self {
        Self { sessions: self.sessions.saturating_sub(part.sessions), hit: self.hit.saturating_sub(part.hit) }
    }
}

impl AddAssign for Hits {
    fn add_assign(&mut self, other: Self) {
        self.sessions = self.sessions.saturating_add(other.sessions);
        self.hit = self.hit.saturating_add(other.hit);
    }
}

/// One arm of one slice, by sign.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct SignCounts([Hits; Sign::ALL.len()]);

impl SignCounts {
    /// The sessions that have ended a turn.
    pub(crate) fn sessions(&self) -> u64 {
        self[Sign::FailedTurns].sessions
    }
}

impl Index<Sign> for SignCounts {
    type Output = Hits;

    fn index(&self, sign: Sign) -> &Hits {
        &self.0[sign as usize]
    }
}

impl IndexMut<Sign> for SignCounts {
    fn index_mut(&mut self, sign: Sign) -> &mut Hits {
        &mut self.0[sign as usize]
    }
}

/// The counts of all sessions, of each model and of each agent version.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Census(BTreeMap<Slice, PerArm<SignCounts>>);

impl Census {
    /// Adds sessions that share a model and a version. Those with neither are in no slice but the first.
    pub(crate) fn add(&mut self, labels: Option<(&str, &str)>, is_treated: bool, sign: Sign, hits: Hits) {
        let own = labels.map(|(model, version)| [Slice::Model(model.into()), Slice::Version(version.into())]);
        for slice in own.into_iter().flatten().chain([Slice::All]) {
            self.0.entry(slice).or_default().arm_mut(is_treated)[sign] += hits;
        }
    }

    #[cfg(test)]
    pub(crate) fn counts_mut(&mut self, slice: &Slice) -> &mut PerArm<SignCounts> {
        if !self.0.contains_key(slice) {
            self.0.insert(slice.clone(), PerArm::default());
        }
        self.0.get_mut(slice).unwrap()
    }

    pub(crate) fn all(&self) -> PerArm<SignCounts> {
        self.0.get(&Slice::All).copied().unwrap_or_default()
    }

    /// Every slice but the newest, the broadest first.
    pub(crate) fn slices(&self) -> impl Iterator<Item = (&Slice, &PerArm<SignCounts>)> {
        let compacted = self.0.get(&Slice::All).map(|counts| (&Slice::Compacted, counts));
        self.0.iter().chain(compacted)
    }

    /// With the compacted sessions and the newest.
    pub(super) fn slice_count(&self) -> u64 {
        self.0.len() as u64 + 2
    }

    /// A model or a version that has most of the treated sessions which are hit, far above its share.
    pub(super) fn culprit(&self, sign: Sign) -> Option<&Slice> {
        let all = self.all().treatment[sign];
        let found = self.0.iter().find(|(_, counts)| {
            let own = counts.treatment[sign];
            let rest = all.less(own);
            rest.sessions > 0 && own.hit > rest.hit && own.share() > CULPRIT_MULTIPLE * rest.share()
        });
        found.map(|(slice, _)| slice)
    }
}
