//! What checking finds, and where.

use std::fmt;
use std::ops::Range;

use serde::{Deserialize, Serialize};

use crate::definitions::Definitions;
use crate::key::nearest_key;

pub(super) type Span = Range<usize>;

/// The most mistakes, and the most warnings, that are reported.
const MAX_KEPT: usize = 1_000;
/// Messages are clipped, because one may quote a name of any length.
const MAX_MESSAGE_BYTES: usize = 1_000;

/// A file with no mistakes.
#[derive(Clone, Debug)]
pub struct Checked {
    /// What it defines.
    pub definitions: Definitions,
    /// What is allowed but probably not meant, in the file's order.
    pub warnings: Vec<Diagnostic>,
}

/// A file that cannot be used. It displays as one line for each mistake.
#[derive(Clone, Debug, thiserror::Error)]
#[non_exhaustive]
pub struct Mistakes {
    /// Every mistake and warning, in the file's order.
    pub diagnostics: Vec<Diagnostic>,
}

impl fmt::Display for Mistakes {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mistakes = self.diagnostics.iter().filter(|found| found.severity == Severity::Error);
        let lines: Vec<String> = mistakes.map(Diagnostic::to_string).collect();
        f.write_str(&lines.join("\n"))
    }
}

/// Whether a finding stops the file from being used.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(rename_all = "snake_case")]
pub enum Severity {
    /// The file cannot be used.
    Error,
    /// The file can be used.
    Warning,
}

/// One mistake or warning.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Diagnostic {
    /// Whether it is a mistake or a warning.
    pub severity: Severity,
    /// What is wrong.
    pub message: String,
    /// The cure, where the message does not make it plain.
    pub help: Option<String>,
    /// From 1.
    pub line: usize,
    /// In characters, from 1.
    pub column: usize,
    /// The bytes of the checked text that it is about.
    #[cfg_attr(feature = "openapi", schema(value_type = crate::openapi::Span))]
    pub span: Range<usize>,
}

impl Diagnostic {
    pub(super) fn help(&mut self, help: impl Into<String>) {
        self.help = Some(clipped(help.into()));
    }

    /// Names the nearest candidate, or else all of them if they are few enough to read.
    pub(super) fn suggest(&mut self, written: &str, candidates: &[&str]) {
        if let Some(near) = nearest_key(written, candidates.iter().copied()) {
            self.help(format!("did you mean `{near}`?"));
        } else if (1..=15).contains(&candidates.len()) {
            self.help(format!("expected one of `{}`", candidates.join("`, `")));
        }
    }
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "line {}, column {}: {}", self.line, self.column, self.message)?;
        match &self.help {
            Some(help) => write!(f, " ({help})"),
            None => Ok(()),
        }
    }
}

#[derive(Default)]
pub(super) struct Report {
    diagnostics: Vec<Diagnostic>,
    mistakes: usize,
    warnings: usize,
    /// The latest finding past the limit, which its reporter may still add help to.
    unkept: Option<Diagnostic>,
    has_syntax_errors: bool,
}

impl Report {
    pub(super) fn mistake(&mut self, span: Span, message: impl Into<String>) -> &mut Diagnostic {
        self.mistakes += 1;
        self.add(self.mistakes, Severity::Error, span, message.into())
    }

    pub(super) fn warning(&mut self, span: Span, message: impl Into<String>) -> &mut Diagnostic {
        self.warnings += 1;
        self.add(self.warnings, Severity::Warning, span, message.into())
    }

    pub(super) fn syntax_error(&mut self, span: Span, message: &str) {
        self.has_syntax_errors = true;
        self.mistake(span, format!("invalid TOML: {message}"));
    }

    /// What `read` returns, unless it reported a mistake. Later checks then never see a half-read part.
    pub(super) fn if_clean<T>(&mut self, read: impl FnOnce(&mut Self) -> Option<T>) -> Option<T> {
        let before = self.mistakes;
        read(self).filter(|_| self.mistakes == before)
    }

    /// Whether no further warning would be kept.
    pub(super) fn has_enough_warnings(&self) -> bool {
        self.warnings > MAX_KEPT
    }

    /// Whether no further mistake would be kept.
    pub(super) fn has_enough_mistakes(&self) -> bool {
        self.mistakes > MAX_KEPT
    }

    fn add(&mut self, number: usize, severity: Severity, span: Span, message: String) -> &mut Diagnostic {
        let found = Diagnostic { severity, message: clipped(message), help: None, line: 1, column: 1, span };
        if number <= MAX_KEPT { self.diagnostics.push_mut(found) } else { self.unkept.insert(found) }
    }

    pub(super) fn finish(self, text: &str, definitions: Option<Definitions>) -> Result<Checked, Mistakes> {
        let mut diagnostics = self.diagnostics;
        if let Some(unkept) = self.unkept {
            let message =
                format!("there is more: at most {MAX_KEPT} mistakes and as many warnings are listed");
            diagnostics.push(Diagnostic { severity: Severity::Warning, message, help: None, ..unkept });
        }
        locate(&mut diagnostics, text);
        if self.has_syntax_errors {
            // One syntax error sets off several more on its line.
            diagnostics.dedup_by_key(|found| found.line);
        }
        match definitions {
            Some(definitions) if self.mistakes == 0 => Ok(Checked { definitions, warnings: diagnostics }),
            _ => Err(Mistakes { diagnostics }),
        }
    }
}

fn clipped(message: String) -> String {
    if message.len() <= MAX_MESSAGE_BYTES {
        return message;
    }
    format!("{}…", &message[..message.floor_char_boundary(MAX_MESSAGE_BYTES)])
}

/// Sorts by position and fills in lines and columns, in one pass over the text.
fn locate(diagnostics: &mut [Diagnostic], text: &str) {
    diagnostics.sort_by_key(|found| found.span.start);
    let (mut offset, mut line, mut column) = (0, 1, 1);
    for found in diagnostics {
        let start = text.floor_char_boundary(found.span.start);
        for character in text[offset..start].chars() {
            (line, column) = if character == '\n' { (line + 1, 1) } else { (line, column + 1) };
        }
        offset = start;
        found.span = start..text.ceil_char_boundary(found.span.end.max(start));
        (found.line, found.column) = (line, column);
    }
}
