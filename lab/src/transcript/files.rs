//! The transcripts in the files and folders that someone named.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use ignore::WalkBuilder;

use super::codex::Edits;
use super::{FORMATS, NoConversation, Transcript, counted};
use crate::replay::Progress;

#[derive(Default)]
pub(crate) struct Files {
    /// In the order named, and by name within a folder.
    pub(crate) transcripts: Vec<(PathBuf, Transcript)>,
    /// Files in folders that held no conversation, or could not be read.
    pub(crate) skipped: usize,
    pub(crate) warnings: Vec<String>,
    edits: Edits,
    /// The newest file of each edited Codex thread that has been read.
    edited: HashSet<PathBuf>,
}

impl Files {
    /// Fails unless each of `paths` gives a conversation.
    pub(crate) fn read(paths: &[PathBuf], progress: Progress) -> Result<Self> {
        let mut files = Self::default();
        for path in paths {
            if path.is_dir() {
                files.add_folder(path, progress)?;
            } else {
                files.add(path)?;
            }
        }
        Ok(files)
    }

    /// The files of an edited Codex thread are one transcript, which the first of them adds.
    fn add(&mut self, path: &Path) -> Result<()> {
        let newest = self.edits.newest(path);
        if newest.as_ref().is_some_and(|newest| self.edited.contains(newest)) {
            return Ok(());
        }
        let transcript = Transcript::read_edited(path, &mut self.edits)?;
        self.edited.extend(newest);
        self.warnings.extend(transcript.warnings(path));
        self.transcripts.push((path.to_owned(), transcript));
        Ok(())
    }

    fn add_folder(&mut self, folder: &Path, progress: Progress) -> Result<()> {
        let name = folder.display();
        let paths = files_under(folder).with_context(|| format!("cannot read {name}"))?;
        let advance = progress(paths.len() as u64);
        let (mut found, mut others) = (0, 0);
        for path in &paths {
            advance(1);
            match self.add(path) {
                Ok(()) => found += 1,
                Err(error) if error.is::<NoConversation>() => others += 1,
                Err(error) => self.warnings.push(format!("{error:#}")),
            }
        }
        ensure!(found > 0, "no file in {name} holds a conversation in a known format; these are {FORMATS}");
        self.skipped += paths.len() - found;
        if others > 0 {
            self.warnings.push(format!("skipped {} in {name} with no conversation", counted(others, "file")));
        }
        Ok(())
    }
}

/// Agents keep their sessions in hidden and ignored folders, so nothing is filtered.
fn files_under(folder: &Path) -> Result<Vec<PathBuf>> {
    let mut paths = Vec::new();
    for entry in WalkBuilder::new(folder).standard_filters(false).sort_by_file_name(Ord::cmp).build() {
        let path = entry?.into_path();
        if path.is_file() {
            paths.push(path);
        }
    }
    Ok(paths)
}
