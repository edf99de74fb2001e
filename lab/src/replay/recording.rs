//! What there is to play: a script for each conversation of each file, and their size.

use std::path::PathBuf;

use anyhow::{Result, ensure};
use serde::Serialize;
use transom_sdk::{Client, ClientBuilder, Item};

use super::Progress;
use super::script::Script;
use crate::transcript::files::Files;

/// About 16 MB of transcript, whose sessions take some 60 MB.
const MOST_TOKENS_IN_MEMORY: u64 = 4_000_000;

/// The conversations of some transcripts, ready to play.
pub struct Recording {
    /// Each with the name that messages give it.
    pub(super) scripts: Vec<(String, Script)>,
    pub(super) recorded: Recorded,
    pub(super) joined: bool,
    /// What could not be read.
    pub(super) warnings: Vec<String>,
}

/// The size of a recording.
#[derive(Default, Serialize)]
pub struct Recorded {
    files: usize,
    /// Conversations, of which a file may hold several.
    pub conversations: usize,
    /// Turns, in all the conversations.
    pub turns: usize,
    /// The model's replies.
    pub replies: usize,
    /// The estimated tokens of every item, each counted once.
    pub tokens: u64,
    skipped_files: usize,
    skipped_records: usize,
    skipped_parts: usize,
    mended_characters: usize,
    abandoned_messages: usize,
}

impl Recording {
    /// Reads files and folders, and with `join` puts their conversations end to end. `progress` counts the
    /// files of each folder. Fails if no model ever replies.
    pub fn read(paths: &[PathBuf], join: bool, progress: Progress) -> Result<Self> {
        let files = Files::read(paths, progress)?;
        let subject = match files.transcripts.as_slice() {
            [(path, _)] => format!("{} holds", path.display()),
            _ => "the files hold".to_owned(),
        };
        let mut recorded = Recorded { skipped_files: files.skipped, ..Recorded::default() };
        let mut scripts = Vec::new();
        for (path, transcript) in files.transcripts {
            recorded.files += 1;
            recorded.skipped_records += transcript.skipped;
            recorded.skipped_parts += transcript.unread;
            recorded.mended_characters += transcript.repaired;
            recorded.abandoned_messages += transcript.abandoned;
            for (items, number) in transcript.conversations.into_iter().zip(1..) {
                recorded.tokens += items.iter().map(Item::estimated_tokens).sum::<u64>();
                let script = Script::new(items);
                recorded.conversations += 1;
                recorded.turns += script.turns.len();
                recorded.replies += script.replies();
                scripts.push((format!("conversation {number} of {}", path.display()), script));
            }
        }
        ensure!(recorded.replies > 0, "{subject} no reply of a model, so there is nothing to play");
        if join {
            let joined = Script::join(scripts.into_iter().map(|(_, script)| script));
            scripts = vec![("the joined conversations".to_owned(), joined)];
        }
        Ok(Self { scripts, recorded, joined: join, warnings: files.warnings })
    }

    /// Begins a client to play it on, which keeps nothing. Only a large recording needs a temporary file.
    pub fn client(&self) -> ClientBuilder {
        let builder = Client::builder();
        if self.recorded.tokens > MOST_TOKENS_IN_MEMORY { builder.temporary() } else { builder.in_memory() }
    }
}
