//! A revision, with everything that requests need from it computed once.

use std::collections::HashMap;

use axum::body::Bytes;
use sha2::{Digest, Sha256};
use transom_flags::{FlagSet, IdList, Snapshot};

use crate::refusal::Refusal;
use crate::state::State;

const ETAG_HASH_BYTES: usize = 16;

pub(crate) struct Served {
    pub(crate) state: State,
    /// Compiled from the snapshot, as an agent compiles it.
    pub(crate) flags: FlagSet,
    /// The deployment's id, as it appears in events.
    pub(crate) deployment: String,
    pub(crate) json: Bytes,
    /// `"REVISION-HASH"`. The number alone would not do: a restored database uses numbers again.
    pub(crate) etag: String,
    pub(crate) snapshot_frame: Bytes,
    pub(crate) heartbeat_frame: Bytes,
    snapshot: Snapshot,
    lists: Vec<IdList>,
    /// By hash.
    encoded_lists: HashMap<String, Bytes>,
}

impl Served {
    pub(crate) fn new(state: State) -> Result<Self, Refusal> {
        let (snapshot, lists) = state.snapshot().build();
        Self::assemble(state, snapshot, lists, &HashMap::new())
    }

    /// As [`new`](Self::new), but takes over each list whose cohort is unchanged, so that a kill is as quick
    /// beside a large cohort as without one.
    pub(crate) fn next(&self, state: State) -> Result<Self, Refusal> {
        let (snapshot, lists) =
            state.snapshot().build_after(&self.state.definitions, &self.snapshot, &self.lists);
        Self::assemble(state, snapshot, lists, &self.encoded_lists)
    }

    fn assemble(
        state: State,
        snapshot: Snapshot,
        lists: Vec<IdList>,
        encoded: &HashMap<String, Bytes>,
    ) -> Result<Self, Refusal> {
        let encode =
            |list: &IdList| encoded.get(list.hash()).cloned().unwrap_or_else(|| list.encode().into());
        // Compact JSON has no line break, so it fits one `data:` line.
        let json = serde_json::to_string(&snapshot).map_err(Refusal::internal)?;
        let hash = hex::encode(&Sha256::digest(&json)[..ETAG_HASH_BYTES]);
        let etag = format!("\"{}-{hash}\"", state.revision);
        let flags = FlagSet::compile(&snapshot, &lists);
        Ok(Self {
            deployment: flags.deployment(),
            flags,
            snapshot_frame: format!("event: snapshot\nid: {etag}\ndata: {json}\n\n").into(),
            heartbeat_frame: format!("event: heartbeat\ndata: {etag}\n\n").into(),
            encoded_lists: lists.iter().map(|list| (list.hash().to_owned(), encode(list))).collect(),
            json: json.into(),
            etag,
            state,
            snapshot,
            lists,
        })
    }

    pub(crate) fn list(&self, hash: &str) -> Option<Bytes> {
        self.encoded_lists.get(hash).cloned()
    }
}
