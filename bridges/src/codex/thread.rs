//! One of Codex's threads: its file, followed line by line into its mirror.
//!
//! An edit of an earlier prompt gives the thread a new file. That gets a mirror of its own, which branches
//! from the old one before the withdrawn turns.

use std::io::{BufRead, BufReader};
use std::path::Path;

use anyhow::{Result, ensure};
use transom_lab::codex::FileName;
use transom_sdk::mirror::{Launch, Mirror, Step, TurnEnd};

use super::lineage::{Lineage, Text};
use super::reader::StepReader;

/// About how much of the file goes into one transaction.
const CHUNK_BYTES: u64 = 4 << 20;

pub(super) struct Thread {
    pub(super) mirror: Mirror,
    text: BufReader<Text>,
    reader: StepReader,
    /// The start of a line that Codex has not finished writing.
    line: Vec<u8>,
    /// Where the last whole line ended.
    position: u64,
    /// What lies before this was written before the launch, and is not ours to report.
    ours_from: u64,
    /// Steps that are read and not yet stored.
    steps: Vec<Step>,
    /// The file was shorter than the bookmark when it was opened.
    is_rewritten: bool,
}

impl Thread {
    pub(super) async fn open(launch: &Launch, id: &str, path: &Path, bytes_before: u64) -> Result<Self> {
        let Lineage { bases, start, own_start, end, text } = Lineage::open(path)?;
        let origin = FileName::of(path).and_then(|name| name.edit).unwrap_or_else(|| id.to_owned());
        // The newest base that has a mirror wins. An edit that was made without the bridge has none.
        for (base, position) in bases.iter().rev() {
            launch.branch(&origin, base, *position).await?;
        }
        let ours_from = own_start + bytes_before;
        // The mirror opens last: it reports an exposure, which a retry of this function must not repeat.
        let mirror = launch.mirror(&origin, ours_from > 0).await?;
        Ok(Self {
            is_rewritten: end < mirror.bookmark(),
            mirror,
            text: BufReader::new(text),
            reader: StepReader::default(),
            line: Vec::new(),
            position: start,
            ours_from,
            steps: Vec::new(),
        })
    }

    pub(super) fn has_begun(&self) -> bool {
        self.reader.has_begun
    }

    /// Stores all that Codex has written so far. After a failure, the next call goes on where this stopped.
    pub(super) async fn follow(&mut self) -> Result<()> {
        self.reread_stored()?;
        while self.mirror.bookmark() < self.ours_from {
            let has_more = self.read(self.ours_from)?;
            if self.position >= self.ours_from || !has_more {
                self.reader.close(TurnEnd::Cancelled);
                self.ours_from = self.position;
            }
            if let Some(steps) = self.reader.take() {
                self.steps.extend(steps);
                self.mirror.catch_up(&self.steps, self.position).await?;
                self.steps.clear();
            }
        }
        loop {
            let has_more = self.read(u64::MAX)?;
            self.store().await?;
            if !has_more {
                return Ok(());
            }
        }
    }

    /// Stores the rest of the file after Codex has exited, and ends any open turn.
    pub(super) async fn close(&mut self, end: TurnEnd) -> Result<()> {
        self.follow().await?;
        self.reader.close(end);
        self.store().await
    }

    /// Reads again what is already stored, for the size of the window and what would replace it next.
    fn reread_stored(&mut self) -> Result<()> {
        let bookmark = self.mirror.bookmark();
        while self.position < bookmark {
            ensure!(!self.is_rewritten && self.read(bookmark)?, "its file has been rewritten");
            if self.position >= bookmark {
                self.reader.close(TurnEnd::Cancelled);
            }
            self.reader.discard();
        }
        Ok(())
    }

    async fn store(&mut self) -> Result<()> {
        let Some(steps) = self.reader.take() else { return Ok(()) };
        self.steps.extend(steps);
        if !self.steps.is_empty() {
            self.mirror.record(&self.steps, self.position).await?;
            self.steps.clear();
        }
        Ok(())
    }

    /// Reads whole lines up to `end`, or a chunk of them. Returns false at the end of what is written.
    ///
    /// It also stops at a turn's end, which so gets the bookmark that an edit of the next prompt branches at.
    fn read(&mut self, end: u64) -> Result<bool> {
        let end = end.min(self.position + CHUNK_BYTES);
        while self.position < end {
            self.text.read_until(b'\n', &mut self.line)?;
            if !self.line.ends_with(b"\n") {
                return Ok(false);
            }
            // A crash leaves half a line behind.
            if let Ok(record) = serde_json::from_slice(&self.line) {
                self.reader.read(&record);
            }
            self.position += self.line.len() as u64;
            self.line.clear();
            if self.reader.is_between_turns() {
                break;
            }
        }
        Ok(true)
    }
}
