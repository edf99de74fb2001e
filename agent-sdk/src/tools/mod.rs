//! Runs the built-in tools.

pub(crate) mod context;
mod history;
mod notes;
mod page;

use serde::Deserialize;
use transom_events::Retrieval;

use crate::clock::now_ms;
use crate::error::{Error, Result};
use crate::history::{History, SessionReader};
use crate::item::{ToolCall, ToolOutput};
use crate::model::{BuiltIn, StoredTool};
use crate::text::tokens::estimate_tokens;
use crate::window::NoteEdit;
use crate::window::log::Effect;
use crate::window::report::count;

/// The result of a call to a built-in tool. Tools only read: an edit to a note is stored with the output.
#[derive(Debug)]
pub(crate) struct Answer {
    pub output: ToolOutput,
    pub effect: Effect,
    pub note: Option<NoteEdit>,
    pub retrieval: Option<Retrieval>,
}

impl<T: Into<ToolOutput>> From<T> for Answer {
    fn from(output: T) -> Self {
        Self { output: output.into(), effect: Effect::None, note: None, retrieval: None }
    }
}

impl Answer {
    /// The result of a search or a read.
    fn retrieved(output: impl Into<ToolOutput>, hits: usize, truncated: bool) -> Self {
        let output = output.into();
        let mut retrieval = Retrieval::default();
        retrieval.miss = hits == 0;
        retrieval.hits = count(hits as u64);
        retrieval.tokens = count(estimate_tokens(&output.text()));
        retrieval.truncated = truncated;
        Self { effect: Effect::Retrieved, retrieval: Some(retrieval), ..output.into() }
    }
}

/// Why a tool stopped short: a mistake for the model to correct, or a fault for the host.
enum Stop {
    Refused(ToolOutput),
    Failed(Error),
}

impl From<ToolOutput> for Stop {
    fn from(output: ToolOutput) -> Self {
        Self::Refused(output)
    }
}

impl From<Error> for Stop {
    fn from(error: Error) -> Self {
        Self::Failed(error)
    }
}

fn refuse<T>(message: impl Into<String>) -> Result<T, Stop> {
    Err(ToolOutput::error(message).into())
}

/// Runs a history or notes tool outside any turn, and saves its note at once.
pub(crate) async fn call_unlogged(history: &History, call: &ToolCall, cap: u64) -> Result<Answer> {
    let Some(BuiltIn::Stored(tool)) = BuiltIn::named(call.name()) else {
        return Ok(ToolOutput::error("There is no such tool.").into());
    };
    let mut answer = tool.run(call.clone(), history, cap).await?;
    if let Some(edit) = answer.note.take() {
        history.store.edit_note(history.key, edit, now_ms()).await?;
    }
    Ok(answer)
}

impl StoredTool {
    /// Answers `call` in at most `cap` tokens.
    pub(crate) async fn run(self, call: ToolCall, history: &History, cap: u64) -> Result<Answer> {
        let answering = history.read(move |reader| match self.dispatch(&call, reader, cap) {
            Ok(answer) => Ok(answer),
            Err(Stop::Refused(output)) => Ok(output.into()),
            Err(Stop::Failed(error)) => Err(error),
        });
        answering.await
    }

    fn dispatch(self, call: &ToolCall, reader: &SessionReader, cap: u64) -> Result<Answer, Stop> {
        match self {
            Self::ListWindows => history::list_windows(&call.parse()?, reader, cap),
            Self::ListItems => history::list_items(&call.parse()?, reader, cap),
            Self::ReadItem => history::read_item(&call.parse()?, reader, cap),
            Self::SearchHistory => history::search(&call.parse()?, reader, cap),
            Self::ListNotes => notes::list(&call.parse()?, reader, cap),
            Self::ReadNote => notes::read(&call.parse()?, reader, cap),
            Self::SearchNotes => notes::search(&call.parse()?, reader, cap),
            Self::AppendToNote => notes::append(&call.parse()?, reader),
            Self::WriteNote => notes::write(&call.parse()?, reader),
        }
    }
}

/// A whole number as models write it: `12`, `12.0` or `"12"`.
#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(try_from = "serde_json::Value")]
struct Whole(i64);

impl TryFrom<serde_json::Value> for Whole {
    type Error = String;

    fn try_from(value: serde_json::Value) -> Result<Self, String> {
        let number = value.as_f64().or_else(|| value.as_str()?.trim().parse().ok());
        let whole = number.filter(|number| number.fract() == 0.0);
        whole.map(|number| Self(number as i64)).ok_or_else(|| "expected a whole number".to_owned())
    }
}

/// The count given as the argument `name`, or else `default`.
fn positive(name: &str, given: Option<Whole>, default: usize) -> Result<usize, Stop> {
    match given.map(|Whole(number)| usize::try_from(number)) {
        None => Ok(default),
        Some(Ok(number)) if number > 0 => Ok(number),
        Some(_) => refuse(format!("`{name}` must be 1 or more.")),
    }
}
