//! User ids as agents receive them: hashed, and in a list of their own when there are many.
//!
//! An id is hashed in two steps. SHA-256 makes it one-way, and is paid once for a context; the
//! deployment's salt is then mixed in cheaply at each lookup. Whoever holds a snapshot can still test
//! a guessed id, as they must to evaluate a flag.

use std::fmt;
use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use foldhash::HashSet;
use sha2::{Digest, Sha256};
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

/// Opens an encoded list. Sorted big-endian 64-bit hashes follow.
const MAGIC: &[u8] = b"TRNSMID1";

#[derive(Clone, Copy, Debug)]
pub(crate) struct UserDigest([u8; 16]);

impl UserDigest {
    pub(crate) fn of(user: &str) -> Self {
        let mut digest = [0; 16];
        digest.copy_from_slice(&Sha256::digest(user)[..16]);
        Self(digest)
    }
}

/// One user's digest, in halves that are zero until it is first needed. Threads that race store the same value,
/// so this needs no lock, which would cost about as much as the hash.
#[derive(Debug, Default)]
pub(crate) struct LazyDigest([AtomicU64; 2]);

impl LazyDigest {
    #[inline]
    pub(crate) fn of(&self, user: &str) -> UserDigest {
        let [high, low] = self.halves();
        if high != 0 && low != 0 {
            return UserDigest((u128::from(high) << 64 | u128::from(low)).to_le_bytes());
        }
        let digest = UserDigest::of(user);
        let whole = u128::from_le_bytes(digest.0);
        self.0[0].store((whole >> 64) as u64, Relaxed);
        self.0[1].store(whole as u64, Relaxed);
        digest
    }

    fn halves(&self) -> [u64; 2] {
        self.0.each_ref().map(|half| half.load(Relaxed))
    }
}

impl Clone for LazyDigest {
    fn clone(&self) -> Self {
        Self(self.halves().map(AtomicU64::new))
    }
}

/// The hashes of user ids that are particular to one deployment.
#[derive(Clone, Debug)]
pub(crate) struct Salt {
    text: String,
    seed: u64,
}

impl Salt {
    pub(crate) fn new(text: &str) -> Self {
        Self { text: text.to_owned(), seed: xxh3_64(text.as_bytes()) }
    }

    /// Names the deployment without giving away its salt.
    pub(crate) fn deployment(&self) -> String {
        format!("{:016x}", xxh3_64_with_seed(b"deployment", self.seed))
    }

    /// How a user appears in a cohort's list.
    pub(crate) fn listed(&self, digest: UserDigest) -> u64 {
        xxh3_64_with_seed(&digest.0, self.seed)
    }

    /// How a user appears in events. It cannot be matched against a list without the id.
    pub(crate) fn reported(&self, user: &str) -> String {
        let hasher = Sha256::new().chain_update(&self.text).chain_update([0]).chain_update(user);
        hex::encode(&hasher.finalize()[..16])
    }
}

/// The hashed members of a big cohort, fetched apart from the snapshot. Cheap to clone.
#[derive(Clone)]
pub struct IdList(Arc<Contents>);

struct Contents {
    hash: String,
    encoded: Vec<u8>,
    ids: HashSet<u64>,
}

/// The bytes are not an encoded [`IdList`].
#[derive(Debug, thiserror::Error)]
#[error("not a list of hashed ids, or one that was cut short")]
pub struct InvalidIdList;

impl IdList {
    pub(crate) fn new(mut ids: Vec<u64>) -> Self {
        ids.sort_unstable();
        let mut encoded = MAGIC.to_vec();
        for id in &ids {
            encoded.extend_from_slice(&id.to_be_bytes());
        }
        Self::from_parts(encoded, ids.into_iter().collect())
    }

    /// Reads what [`encode`](Self::encode) wrote. Compare [`hash`](Self::hash) with the hash that
    /// was asked for to know that it is whole.
    pub fn decode(bytes: &[u8]) -> Result<Self, InvalidIdList> {
        let body = bytes.strip_prefix(MAGIC).ok_or(InvalidIdList)?;
        let (ids, []) = body.as_chunks() else {
            return Err(InvalidIdList);
        };
        let ids = ids.iter().copied().map(u64::from_be_bytes).collect();
        Ok(Self::from_parts(bytes.to_vec(), ids))
    }

    fn from_parts(encoded: Vec<u8>, ids: HashSet<u64>) -> Self {
        let hash = hex::encode(Sha256::digest(&encoded));
        Self(Arc::new(Contents { hash, encoded, ids }))
    }

    /// The body of `/v1/lists/{hash}`.
    pub fn encode(&self) -> Vec<u8> {
        self.0.encoded.clone()
    }

    /// The SHA-256 of the encoded list in hexadecimal, by which a snapshot names it.
    pub fn hash(&self) -> &str {
        &self.0.hash
    }

    pub(crate) fn contains(&self, id: u64) -> bool {
        self.0.ids.contains(&id)
    }
}

impl PartialEq for IdList {
    fn eq(&self, other: &Self) -> bool {
        self.hash() == other.hash()
    }
}

impl fmt::Debug for IdList {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "IdList({}, {} ids)", self.hash(), self.0.ids.len())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_lazy_digest_is_the_same_when_kept_copied_or_half_stored() {
        let (lazy, expected) = (LazyDigest::default(), UserDigest::of("u-1").0);
        assert_eq!([lazy.of("u-1").0, lazy.of("u-1").0, lazy.clone().of("u-1").0], [expected; 3]);

        lazy.0[1].store(0, Relaxed);

        assert_eq!(lazy.of("u-1").0, expected);
    }
}
