//! A definitions file on disk: checked with its `users_file`s, and its findings shown in their source.

use std::io;
use std::path::{Path, PathBuf};

use annotate_snippets::{AnnotationKind, Level, Renderer, Snippet};
use anyhow::{Context, Result, bail};
use transom_flags::{Checked, Definitions, Diagnostic, Mistakes, Severity};
use transom_lab::{Price, text_file};

use crate::output::{self, counted};

/// More would scroll the first ones away. JSON has them all.
const MAX_SHOWN: usize = 100;

pub(crate) struct FlagsFile {
    path: PathBuf,
    text: String,
    outcome: Result<Checked, Mistakes>,
}

impl FlagsFile {
    /// Fails only if the file itself cannot be read.
    pub(crate) fn read(path: &Path) -> Result<Self> {
        let text = text_file::read(path).with_context(|| format!("cannot read {}", path.display()))?;
        let outcome = Definitions::check_with_files(&text, |users_file| {
            let beside = path.parent().unwrap_or(path).join(users_file);
            text_file::read_lossy(&beside).map_err(|error| match error.kind() {
                io::ErrorKind::NotFound => {
                    "there is no such file, starting from this one's folder".to_owned()
                }
                _ => error.to_string(),
            })
        });
        Ok(Self { path: path.to_owned(), text, outcome })
    }

    pub(crate) fn is_blank(&self) -> bool {
        self.text.trim().is_empty()
    }

    pub(crate) fn diagnostics(&self) -> &[Diagnostic] {
        match &self.outcome {
            Ok(checked) => &checked.warnings,
            Err(mistakes) => &mistakes.diagnostics,
        }
    }

    /// Prints mistakes and warnings to stderr.
    pub(crate) fn show_diagnostics(&self) {
        let mut diagnostics: Vec<&Diagnostic> = self.diagnostics().iter().collect();
        let hidden = diagnostics.len().saturating_sub(MAX_SHOWN);
        if hidden > 0 {
            diagnostics.sort_by_key(|found| found.severity != Severity::Error);
        }
        for diagnostic in diagnostics.into_iter().take(MAX_SHOWN) {
            output::note(format_args!("{}\n", self.render(diagnostic)));
        }
        if hidden > 0 {
            output::note(format_args!(
                "{hidden} more are not shown; `transom check --json` lists them all.\n"
            ));
        }
    }

    /// Fails with a count of the mistakes, if there are any.
    pub(crate) fn definitions(&self) -> Result<&Definitions> {
        if let Ok(checked) = &self.outcome {
            return Ok(&checked.definitions);
        }
        let mistakes = self.diagnostics().iter().filter(|found| found.severity == Severity::Error);
        bail!("{} has {}", self.path.display(), counted(mistakes.count(), "mistake"))
    }

    fn render(&self, diagnostic: &Diagnostic) -> String {
        let level = match diagnostic.severity {
            Severity::Error => Level::ERROR,
            Severity::Warning => Level::WARNING,
        };
        let snippet = Snippet::source(&self.text)
            .path(self.path.to_string_lossy())
            .annotation(AnnotationKind::Primary.span(diagnostic.span.clone()));
        let help = diagnostic.help.as_ref().map(|help| Level::HELP.message(help));
        let report = level.primary_title(&diagnostic.message).element(snippet).elements(help);
        Renderer::styled().render(&[report])
    }
}

/// A model's price: that of the definitions file at `path` if it has one, or else the published one.
pub(crate) fn price(model: &str, path: Option<&Path>) -> Result<Option<Price>> {
    let file = path.map(FlagsFile::read).transpose()?;
    file.iter().for_each(FlagsFile::show_diagnostics);
    Ok(Price::of(model, file.as_ref().map(FlagsFile::definitions).transpose()?))
}

pub(crate) fn unpriced(model: &str) -> String {
    format!(
        "no price is known for {model:?}; give it under [prices.{model:?}] in a file, and name that with --flags"
    )
}
