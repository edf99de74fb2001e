//! A row's key: its arm, and then a hash of its ids. So one arm is a range of keys, and any part of that
//! range is a fixed, fair sample of the arm. The hash is a stored format.

use std::ops::Range;

use transom_events::{Arm, Exclusion};
use xxhash_rust::xxh3::xxh3_64;

const HASH_BITS: u32 = 61;

/// No id holds a NUL, and none is empty, so different ids are different text.
pub(super) fn key(arm: Arm, reason: Option<Exclusion>, user: Option<&str>, session: Option<&str>) -> i64 {
    let parts = [reason.map(Exclusion::as_str), user, session].map(Option::unwrap_or_default);
    first_of(arm) + hash(&parts.join("\0"))
}

/// A hash that is never negative.
pub(super) fn hash(id: &str) -> i64 {
    (xxh3_64(id.as_bytes()) >> (u64::BITS - HASH_BITS)).cast_signed()
}

pub(super) fn is_treated(key: i64) -> bool {
    key < first_of(Arm::Control)
}

pub(super) fn arm_of(key: i64) -> Arm {
    match key {
        _ if is_treated(key) => Arm::Treatment,
        _ if key < first_of(Arm::Excluded) => Arm::Control,
        _ => Arm::Excluded,
    }
}

/// The keys of about `wanted` of an arm's `rows`, or all of its keys if it has no more than that.
pub(super) fn sample(arm: Arm, rows: u64, wanted: u64) -> Range<i64> {
    let width = (1_u128 << HASH_BITS) * u128::from(wanted.min(rows).max(1)) / u128::from(rows.max(1));
    first_of(arm)..first_of(arm) + width as i64
}

/// Cuts a range into so many parts, at least one.
pub(super) fn parts(keys: &Range<i64>, count: u64) -> impl Iterator<Item = Range<i64>> + use<> {
    let Range { start, end } = *keys;
    let width = (end - start) / count.max(1).cast_signed() + 1;
    (0..count.max(1).cast_signed()).map(move |part| start + part * width..end.min(start + (part + 1) * width))
}

pub(super) fn first_of(arm: Arm) -> i64 {
    let place: i64 = match arm {
        Arm::Treatment => 0,
        Arm::Control => 1,
        _ => 2,
    };
    place << HASH_BITS
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn keys_never_change() {
        assert_eq!(key(Arm::Control, None, Some("u-1"), Some("s-1")), 2_409_443_427_053_729_899);
    }

    #[test]
    fn a_sample_holds_its_share_of_one_arm_and_its_parts_cover_it() {
        let keys = |arm| (0..20_000).map(move |number| key(arm, None, Some("u"), Some(&number.to_string())));
        let tenth = sample(Arm::Control, 20_000, 2_000);
        let sampled = keys(Arm::Control).filter(|key| tenth.contains(key)).count();
        assert!((1_850..2_150).contains(&sampled), "{sampled}");

        let whole = sample(Arm::Control, 20_000, 1_000_000);
        assert!(
            keys(Arm::Control).all(|key| parts(&whole, 7).filter(|part| part.contains(&key)).count() == 1)
        );
        assert!(!keys(Arm::Treatment).chain(keys(Arm::Excluded)).any(|key| whole.contains(&key)));
    }
}
