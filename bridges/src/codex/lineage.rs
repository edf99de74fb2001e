//! A thread's text as it now stands: what edits kept of its earlier files, and then its own file.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use transom_lab::codex::Edits;

pub(super) type Text = Box<dyn Read + Send + Sync>;

/// Positions count from the start of the oldest file, so they mean the same before and after an edit.
pub(super) struct Lineage {
    /// The id of each earlier file, and the position at which the thread leaves it. Oldest first.
    pub(super) bases: Vec<(String, u64)>,
    /// The position of `text`. It is not zero if an earlier file is gone.
    pub(super) start: u64,
    /// The position of the thread's own file.
    pub(super) own_start: u64,
    /// How far Codex had written when this was opened.
    pub(super) end: u64,
    pub(super) text: Text,
}

impl Lineage {
    pub(super) fn open(path: &Path) -> io::Result<Self> {
        let (mut bases, mut start, mut position) = (Vec::new(), 0, 0_u64);
        let mut text: Text = Box::new(io::empty());
        for base in Edits::default().bases(path) {
            position = position.saturating_add(base.bytes);
            bases.push((base.id, position));
            match base.path.map(File::open).transpose()? {
                Some(file) if file.metadata()?.len() >= base.bytes => {
                    text = Box::new(text.chain(file.take(base.bytes)));
                }
                _ => (text, start) = (Box::new(io::empty()), position),
            }
        }
        // Positions are added to, which a damaged offset must not overflow.
        if i64::try_from(position).is_err() {
            return Err(io::Error::new(io::ErrorKind::InvalidData, "its `history_base` is out of range"));
        }
        let own = File::open(path)?;
        let end = position + own.metadata()?.len();
        Ok(Self { bases, start, own_start: position, end, text: Box::new(text.chain(own)) })
    }
}
