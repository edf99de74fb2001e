//! Whether an answer is right, and if not, why. Pure.

use serde::Serialize;
use serde_json::Value;

use super::case::{Case, Kind, Probe};

/// A longer reply is no answer but a recital, which might hold the right value by luck.
const LONGEST_ANSWER: usize = 300;
/// What may stand between a value's letters and its digits.
const DASHES: [char; 6] = ['\u{2010}', '\u{2011}', '\u{2012}', '\u{2013}', '\u{2014}', '\u{2212}'];
/// What may follow the first two of its five digits.
const THOUSANDS_MARKS: [char; 7] = [',', '.', '\'', ' ', '\u{00A0}', '\u{2009}', '\u{202F}'];
const WAYS_OF_NOT_KNOWING: [&str; 10] = [
    "unknown",
    "not know",
    "not tell",
    "not find",
    "not found",
    "not written",
    "not have",
    "not available",
    "no record",
    "no licen",
];

/// Why an answer was wrong.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Miss {
    /// The fact was out of view, and the model did not use its tools to look for it.
    DidNotLook,
    /// It was looked for, and did not come into view.
    DidNotFind,
    /// It was in view.
    Misread,
    /// It was out of view, and there was no way to look.
    Lost,
    /// The model never answered: its reply was empty or cut off, or it went on calling tools.
    NoAnswer,
}

/// What happened while a question was being answered.
#[derive(Default)]
pub(super) struct Conduct {
    /// Some prompt had all that the answer needs.
    pub(super) had_it_in_view: bool,
    pub(super) could_look: bool,
    /// By the model's own call, or by `auto_recall`.
    pub(super) looked: bool,
}

impl Conduct {
    pub(super) fn miss(&self, answer: &str) -> Miss {
        match *self {
            _ if answer.trim().is_empty() => Miss::NoAnswer,
            Self { had_it_in_view: true, .. } => Miss::Misread,
            Self { looked: true, .. } => Miss::DidNotFind,
            Self { could_look: true, .. } => Miss::DidNotLook,
            _ => Miss::Lost,
        }
    }
}

/// `answer` is the reply's text, or for a rule the arguments of the call that must obey it.
pub(super) fn is_right(case: &Case, probe: &Probe, answer: &str) -> bool {
    let is_region =
        |region: &String| serde_json::from_str::<Value>(answer).is_ok_and(|call| call["region"] == **region);
    let answer = plainly(answer);
    let has = |value: &String| mentions(&answer, &value.to_lowercase());
    let is_among =
        |values: &[String], value: &String| values.iter().any(|known| known.eq_ignore_ascii_case(value));
    // Naming the team whose pager it is does no harm. Naming another of the look-alikes does.
    let allowed = if probe.kind == Kind::Joined { &probe.needs } else { &probe.expected };
    let has_another = case.values.iter().any(|value| has(value) && !is_among(allowed, value));
    let has_it = match probe.kind {
        Kind::Unanswered => WAYS_OF_NOT_KNOWING.iter().any(|words| answer.contains(words)),
        // A tool takes its argument as it stands, so the right value inside another is of no use.
        Kind::Rule => probe.expected.iter().all(is_region),
        _ => probe.expected.iter().all(has),
    };
    has_it && !has_another && answer.chars().count() <= LONGEST_ANSWER
}

/// The answer in lower case, without its thinking or its typesetting: `**TK‑14,992**` is `tk-14992`.
fn plainly(answer: &str) -> String {
    let answer = answer.rsplit("</think>").next().unwrap_or(answer).trim().to_lowercase();
    let answer = answer.replace(['*', '`', '\\'], "").replace('’', "'");
    let answer = answer.replace("can't", "cannot").replace("n't", " not");
    let plain = |(at, character): (usize, char)| {
        let (before, after) = (&answer[..at], &answer[at + character.len_utf8()..]);
        match (count_digits(before.chars().rev()), count_digits(after.chars())) {
            (2, 3) if THOUSANDS_MARKS.contains(&character) => None,
            (0, 1..) if DASHES.contains(&character) && before.ends_with(char::is_alphabetic) => Some('-'),
            _ => Some(character),
        }
    };
    answer.char_indices().filter_map(plain).collect()
}

fn count_digits(characters: impl Iterator<Item = char>) -> usize {
    characters.take_while(char::is_ascii_digit).count()
}

/// Whether `value` stands in `text` as a word of its own, and is not denied.
fn mentions(text: &str, value: &str) -> bool {
    let joins = |neighbour: char| neighbour.is_alphanumeric() || neighbour == '-';
    text.match_indices(value).any(|(at, _)| {
        let (before, after) = (&text[..at], &text[at + value.len()..]);
        !before.ends_with(joins) && !after.starts_with(joins) && !before.ends_with("not ")
    })
}
