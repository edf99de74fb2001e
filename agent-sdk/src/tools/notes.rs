//! The five tools over a session's notes. Paths are names in the store and never touch a file system.

use serde::Deserialize;

use super::page::Page;
use super::{Answer, Stop, Whole, positive, refuse};
use crate::history::SessionReader;
use crate::item::ToolOutput;
use crate::search::{Query, Scope, Texts, rank};
use crate::store::NoteInfo;
use crate::text::frame::Frame;
use crate::text::redact::redact;
use crate::text::tokens::head;
use crate::window::log::Effect;
use crate::window::{Note, NoteEdit};

const LONGEST_PATH: usize = 256;
const LARGEST_FILE: usize = 1_000_000;
const MOST_FILES: usize = 1_000;
const MOST_BYTES: usize = 64 << 20;
const MOST_RANKED_LINES: usize = 10_000;
/// A longer line counts as several, so that every part of a note can be reached by line number.
const LONGEST_LINE_TOKENS: u64 = 500;

#[derive(Deserialize)]
pub(super) struct List {
    prefix: Option<String>,
    max_results: Option<Whole>,
}

#[derive(Deserialize)]
pub(super) struct Read {
    path: String,
    start_line: Option<Whole>,
    stop_line: Option<Whole>,
}

#[derive(Deserialize)]
pub(super) struct Search {
    query: String,
    path_prefix: Option<String>,
    max_files: Option<Whole>,
    max_matches_per_file: Option<Whole>,
}

#[derive(Deserialize)]
pub(super) struct Write {
    path: String,
    text: String,
}

pub(super) fn list(arguments: &List, reader: &SessionReader, cap: u64) -> Result<Answer, Stop> {
    let limit = positive("max_results", arguments.max_results, 100)?;
    let files = reader.notes(bare(arguments.prefix.as_deref().unwrap_or_default()))?;
    let mut page = Page::new(cap);
    for NoteInfo { path, bytes, .. } in files.iter().take(limit) {
        if !page.push(format!("{} ({bytes} bytes)", serde_json::Value::from(path.as_str()))) {
            break;
        }
    }
    let footer = match files.len() - page.len() {
        0 => files.is_empty().then(|| "No notes match.".to_owned()),
        more => Some(format!("{more} more: give a longer prefix.")),
    };
    Ok(page.finish(footer).into())
}

pub(super) fn read(arguments: &Read, reader: &SessionReader, cap: u64) -> Result<Answer, Stop> {
    let path = checked_path(&arguments.path)?;
    let Some(text) = reader.note(path)? else {
        let message = "There is no such note. notes_list_files_by_prefix shows those there are.";
        return Ok(Answer::retrieved(ToolOutput::error(message), 0, false));
    };
    let lines = lines(&text, cap);
    let position = |line: Option<Whole>, default: usize| match line {
        None => default,
        Some(Whole(line)) if line < 0 => (lines.len() + 1).saturating_sub(line.unsigned_abs() as usize),
        Some(Whole(line)) => line as usize,
    };
    let start = position(arguments.start_line, 1).max(1);
    let stop = position(arguments.stop_line, lines.len()).min(lines.len());
    if start > stop && !lines.is_empty() {
        return refuse(format!("That range is empty: the note has lines 1 to {}.", lines.len()));
    }

    let range = lines.get(start - 1..stop).unwrap_or_default();
    let wanted = range.concat();
    let first_line = start.to_string();
    let attributes = [("path", path), ("start_line", &first_line)];
    // A trial page shows how much fits, and the real one then ends with a whole line.
    let mut room = Page::new(cap).quote(Frame::Note, &attributes, &wanted).unwrap_or_default().len();
    let fit = range.iter().take_while(|line| room.checked_sub(line.len()).map(|left| room = left).is_some());
    let shown = fit.count().max(1).min(range.len());
    let mut page = Page::new(cap);
    page.quote(Frame::Note, &attributes, &range[..shown].concat());

    let next = start + shown;
    let more = (next <= stop)
        .then(|| format!("The note has {} lines: read on with start_line {next}.", lines.len()));
    Ok(Answer::retrieved(page.finish(more), 1, next <= stop))
}

pub(super) fn search(arguments: &Search, reader: &SessionReader, cap: u64) -> Result<Answer, Stop> {
    let most_files = positive("max_files", arguments.max_files, 10)?;
    let most_matches = positive("max_matches_per_file", arguments.max_matches_per_file, 5)?;
    let query = Query::new(&arguments.query).map_err(ToolOutput::error)?;

    let mut notes = Vec::new();
    for NoteInfo { path, .. } in reader.notes(bare(arguments.path_prefix.as_deref().unwrap_or_default()))? {
        notes.push(Note { text: reader.note(&path)?.unwrap_or_default(), path });
    }
    let files = matching_lines(&notes, &query, cap)?;
    if files.is_empty() {
        let advice =
            "No note matches. Try other words, notes_list_files_by_prefix, or history_search_contents.";
        return Ok(Answer::retrieved(advice, 0, false));
    }

    let mut page = Page::new(cap);
    let (mut hits, mut cut, mut lines_left_out) = (0, false, 0);
    for (path, matches) in files.iter().take(most_files) {
        let (matches, others) = matches.split_at(matches.len().min(most_matches));
        let text = matches.join("\n");
        lines_left_out += others.len();
        let quoted = page.quote(Frame::Note, &[("path", path)], &text);
        hits += quoted.map_or(0, |_| matches.len());
        cut = quoted != Some(&text);
        if cut {
            break;
        }
    }
    let more = if cut || page.len() < files.len() {
        Some("There is more: narrow the query, or use notes_read_file.".to_owned())
    } else {
        (lines_left_out > 0)
            .then(|| format!("{lines_left_out} more lines match: raise max_matches_per_file."))
    };
    let truncated = more.is_some();
    Ok(Answer::retrieved(page.finish(more), hits, truncated))
}

/// The notes that match, best first, each with its best lines by number. A note's path counts as part of
/// its first line.
fn matching_lines<'a>(
    notes: &'a [Note],
    query: &Query,
    cap: u64,
) -> Result<Vec<(&'a str, Vec<String>)>, Stop> {
    let numbered = |note: &'a Note| {
        lines(&note.text, cap).into_iter().zip(1..).map(move |(line, number)| (note, number, line))
    };
    let lines: Vec<(&Note, usize, &str)> = notes.iter().flat_map(numbered).collect();
    let texts = lines.iter().map(|&(note, number, line)| match number {
        1 => format!("{}\n{line}", note.path).into(),
        _ => line.into(),
    });
    let scope = Scope { admits: &|_, _| true, by_context: false, limit: MOST_RANKED_LINES };
    let ranking = rank(&Texts::new(texts.collect()), query, &scope)?;

    let mut files: Vec<(&str, Vec<String>)> = Vec::new();
    for &(note, number, line) in ranking.docs.iter().map(|&doc| &lines[doc]) {
        let quoted = format!("{number}: {}", ranking.snippet(line.trim_end()));
        match files.iter_mut().find(|(path, _)| *path == note.path) {
            Some((_, matches)) => matches.push(quoted),
            None => files.push((&note.path, vec![quoted])),
        }
    }
    Ok(files)
}

pub(super) fn write(arguments: &Write, reader: &SessionReader) -> Result<Answer, Stop> {
    save(checked_path(&arguments.path)?, None, &arguments.text, reader)
}

pub(super) fn append(arguments: &Write, reader: &SessionReader) -> Result<Answer, Stop> {
    let path = checked_path(&arguments.path)?;
    save(path, Some(&reader.note(path)?.unwrap_or_default()), &arguments.text, reader)
}

/// `kept` is what the note holds already, if `added` is to follow that.
fn save(path: &str, kept: Option<&str>, added: &str, reader: &SessionReader) -> Result<Answer, Stop> {
    let text = [kept.unwrap_or_default(), added].concat();
    if text.len() > LARGEST_FILE {
        return refuse("Not saved: a note holds at most 1,000,000 bytes. Use another file.");
    }
    let mut others = reader.notes("")?;
    others.retain(|other| other.path != path);
    if others.len() >= MOST_FILES {
        return refuse("Not saved: a session holds at most 1,000 notes. Replace or add to one of them.");
    }
    if others.iter().map(|other| other.bytes).sum::<usize>() + text.len() > MOST_BYTES {
        return refuse("Not saved: a session holds at most 64 MiB of notes. Shorten some first.");
    }
    let clean = redact(&text);
    let remark = if clean == text { "" } else { " What looked like a key was redacted." };
    let saved = Answer::from(format!("Saved: the note has {} bytes.{remark}", clean.len()));
    // Redacting a key that spans the old and the new text changes the old, so the note is then rewritten
    // whole.
    let addition = kept.and_then(|kept| clean.strip_prefix(kept));
    let (is_addition, text) = (addition.is_some(), addition.unwrap_or(&clean).to_owned());
    let note = NoteEdit { path: path.to_owned(), text, is_addition };
    Ok(Answer { effect: Effect::WroteNote, note: Some(note), ..saved })
}

/// Models write the same file as `plan.md`, `./plan.md` and `/plan.md`.
fn bare(path: &str) -> &str {
    path.trim().trim_start_matches("./").trim_start_matches('/')
}

fn checked_path(path: &str) -> Result<&str, Stop> {
    let path = bare(path);
    if path.is_empty() || path.chars().count() > LONGEST_PATH || path.contains(char::is_control) {
        return refuse(format!(
            "`path` must be one line of 1 to {LONGEST_PATH} characters, such as plan.md."
        ));
    }
    Ok(path)
}

/// The lines of `text` with their line breaks, none too long for a result of `cap` tokens.
fn lines(text: &str, cap: u64) -> Vec<&str> {
    let longest = LONGEST_LINE_TOKENS.min(cap / 3).max(8);
    let mut lines = Vec::new();
    for mut line in text.split_inclusive('\n') {
        while !line.is_empty() {
            let (piece, rest) = line.split_at(head(line, longest).len());
            lines.push(piece);
            line = rest;
        }
    }
    lines
}
