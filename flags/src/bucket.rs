//! Which share of traffic a unit falls in. These hashes are a promise: changing one reshuffles
//! every running rollout.

use std::fmt;

use serde::{Deserialize, Serialize, Serializer};
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

const BUCKETS: u32 = 100_000;
const BUCKETS_PER_PERCENT: u32 = BUCKETS / 100;

/// Spreads ids over the buckets, differently for each salt.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Bucketing {
    seed: u64,
}

impl Bucketing {
    pub(crate) fn new(salt: &str) -> Self {
        Self { seed: xxh3_64(salt.as_bytes()) }
    }

    pub(crate) fn bucket(self, id: &str) -> u32 {
        (xxh3_64_with_seed(id.as_bytes(), self.seed) % u64::from(BUCKETS)) as u32
    }
}

/// A share of traffic, held as a whole number of buckets.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(try_from = "f64")]
pub(crate) struct Percent(u32);

impl Percent {
    pub(crate) const NONE: Self = Self(0);
    pub(crate) const ALL: Self = Self(BUCKETS);

    pub(crate) fn includes(self, bucket: u32) -> bool {
        bucket < self.0
    }

    pub(crate) fn less(self, other: Self) -> Self {
        Self(self.0.saturating_sub(other.0))
    }

    pub(crate) fn as_f64(self) -> f64 {
        f64::from(self.0) / f64::from(BUCKETS_PER_PERCENT)
    }
}

impl TryFrom<f64> for Percent {
    type Error = String;

    fn try_from(percent: f64) -> Result<Self, String> {
        if !(0.0..=100.0).contains(&percent) {
            return Err(format!("a percent is from 0 to 100, and {percent} is not"));
        }
        let nearest = Self((percent * f64::from(BUCKETS_PER_PERCENT)).round() as u32);
        if (nearest.as_f64() - percent).abs() > 1e-12 {
            return Err(format!("{percent} is finer than 0.001, the smallest step of a percent"));
        }
        Ok(nearest)
    }
}

impl Serialize for Percent {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        if self.0.is_multiple_of(BUCKETS_PER_PERCENT) {
            serializer.serialize_u32(self.0 / BUCKETS_PER_PERCENT)
        } else {
            serializer.serialize_f64(self.as_f64())
        }
    }
}

impl fmt::Display for Percent {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}%", self.as_f64())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn buckets_match_the_published_vectors() {
        assert_eq!(Bucketing::new("token_budget").bucket("u-1"), 64640);
        assert_eq!(Bucketing::new("token_budget").bucket("사용자"), 44482);
        assert_eq!(Bucketing::new("fresh-windows/1").bucket("u-1"), 55782);
        assert_eq!(Bucketing::new("fresh-windows/1").bucket("u-1\0s-1"), 80388);
    }

    #[test]
    fn every_thousandth_of_a_percent_is_read_exactly() {
        for buckets in 0..=BUCKETS {
            let written: f64 = format!("{}.{:03}", buckets / 1000, buckets % 1000).parse().unwrap();
            assert_eq!(Percent::try_from(written), Ok(Percent(buckets)));
        }
    }
}
