//! Gets one summary of a run of slots out of a model, however many calls that takes.

use std::ops::Range;

use transom_events::Trigger;

use super::OldWindow;
use super::draft::covered_by;
use super::substance::keeps_something;
use crate::item::{Item, Source};
use crate::model::ProviderError;
use crate::request::{Purpose, Reply, StopReason};
use crate::text::frame::Frame;
use crate::text::redact::redact;
use crate::text::tokens::{estimate_tokens, head, tail};
use crate::window::prompt::Prompt;
use crate::window::slot::{Slot, total};

const INSTRUCTIONS: &str = include_str!("../../prompts/summarizer.md");
/// How many refused or unusable answers are retried.
const MOST_SETBACKS: u32 = 3;
/// A history that would take more parts than this loses its middle, which bounds the cost.
const MOST_PARTS: u64 = 32;
const LEAST_PART: u64 = 64;

#[derive(Debug)]
pub(super) struct Summarizer {
    slots: Range<usize>,
    covers: Option<(u64, u64)>,
    request: String,
    /// The length to ask for.
    words: u64,
    failures: u32,
    phase: Phase,
}

/// Why there is no summary.
#[derive(Clone, Debug)]
pub(super) struct Failure {
    pub problem: String,
    /// A summary of the parts that were read before.
    pub partial: Option<Item>,
    /// The turn's own request would fail too, so a fallback would lose context for nothing.
    is_general: bool,
}

impl Failure {
    /// Fails if the window should stay as it is rather than fall back.
    pub(super) fn allow_fallback(&self, old: &OldWindow<'_>) -> Result<(), String> {
        let can_wait = old.trigger == Trigger::Manual && !old.is_rescue();
        if self.is_general || can_wait { Err(self.problem.clone()) } else { Ok(()) }
    }
}

#[derive(Debug)]
enum Phase {
    /// The request is added to the end of the window's own prompt.
    Extending,
    /// The slots are quoted as text, a part at a time, to a model without tools.
    InParts {
        unread: String,
        part_tokens: u64,
        so_far: String,
    },
    Done {
        summary: String,
        in_parts: bool,
    },
    GaveUp(Failure),
}

impl Summarizer {
    /// Asks, in the words of `request`, for a summary of `slots` that takes at most `share`.
    pub(super) fn new(old: &OldWindow<'_>, slots: Range<usize>, request: &str, share: u64) -> Self {
        let budget = old.budget();
        // A long turn's request is carried from window to window, but only the first summary covers it.
        let summarised = covered_by(&old.state.slots[..slots.start]).map_or(0, |(_, last)| last);
        let covers = covered_by(&old.state.slots[slots.clone()]);
        let covers = covers.map(|(first, last)| (first.max(summarised + 1).min(last), last));
        // Names and paths make a word cost about two tokens.
        let words = (share.min(budget.output / 2) / 2).max(20);
        let request = request.trim().to_owned();
        let mut summarizer = Self { slots, covers, request, words, failures: 0, phase: Phase::Extending };
        let size = summarizer.prompt(old).map_or(0, |prompt| prompt.size);
        if size > budget.largest_summary_prompt {
            summarizer.phase = summarizer.in_parts(old, u64::MAX);
        }
        summarizer
    }

    pub(super) fn prompt(&self, old: &OldWindow<'_>) -> Option<Prompt> {
        let request = format!("{}\n\nUse at most {} words.", self.request, self.words);
        let calibration = &old.state.carried.calibration;
        match &self.phase {
            Phase::Extending => {
                let mut prompt = Prompt::of_window(old.state, Purpose::Summary, self.slots.end);
                let request = Item::written(Source::Guidance, request);
                prompt.size += request.estimated_tokens();
                prompt.items.push(request);
                Some(prompt)
            }
            Phase::InParts { unread, part_tokens, so_far } => {
                let so_far = (!so_far.is_empty()).then(|| Frame::Summary.around(&[], so_far));
                let part = Frame::Transcript.around(&[], head(unread, *part_tokens));
                let text = so_far.into_iter().chain([part, request]).collect::<Vec<_>>().join("\n\n");
                let item = Item::written(Source::Guidance, text);
                Some(Prompt {
                    purpose: Purpose::Summary,
                    size: estimate_tokens(INSTRUCTIONS) + calibration.real(item.estimated_tokens()),
                    instructions: INSTRUCTIONS.trim().into(),
                    items: vec![item],
                    tools: [].into(),
                    compaction_threshold: None,
                })
            }
            Phase::Done { .. } | Phase::GaveUp(_) => None,
        }
    }

    pub(super) fn answer(&mut self, old: &OldWindow<'_>, answer: Result<&Reply, &ProviderError>) {
        let problem = match answer {
            Err(error) if error.is_overflow() || error.is_refused() => {
                self.read_less(old);
                format!("the summary request was refused: {error}")
            }
            Err(error) if error.is_stale_block() && matches!(self.phase, Phase::Extending) => {
                self.phase = self.in_parts(old, u64::MAX);
                format!("the summary request was refused: {error}")
            }
            Err(error) => {
                return self.give_up(format!("the summary request failed: {error}"), error.is_general());
            }
            Ok(reply) if reply.stop == StopReason::Length => {
                self.words = (self.words / 2).max(20);
                "the summary ran into the output cap".to_owned()
            }
            Ok(reply) if !self.is_summary(old, reply) => {
                if matches!(self.phase, Phase::Extending) {
                    self.phase = self.in_parts(old, u64::MAX);
                }
                "the model did not answer with a summary".to_owned()
            }
            Ok(reply) => return self.accept(old, redact(reply.said().trim()).into_owned()),
        };
        self.failures += 1;
        if self.failures > MOST_SETBACKS {
            self.give_up(problem, false);
        }
    }

    pub(super) fn is_asking(&self) -> bool {
        matches!(self.phase, Phase::Extending | Phase::InParts { .. })
    }

    /// Whether the summary was written from the window itself, blocks and images included.
    pub(super) fn read_the_window(&self) -> bool {
        matches!(self.phase, Phase::Done { in_parts: false, .. })
    }

    /// The summary, or why there is none.
    pub(super) fn summary(&self) -> Result<Item, Failure> {
        match &self.phase {
            Phase::Done { summary, .. } => Ok(self.item(summary)),
            Phase::GaveUp(failure) => Err(failure.clone()),
            Phase::Extending | Phase::InParts { .. } => Err(Failure {
                problem: "the summary is unfinished".to_owned(),
                partial: None,
                is_general: false,
            }),
        }
    }

    fn is_summary(&self, old: &OldWindow<'_>, reply: &Reply) -> bool {
        let is_whole = reply.stop == StopReason::Finished && reply.calls().next().is_none();
        let conversation = &old.state.slots[self.slots.clone()];
        is_whole && keeps_something(&reply.said(), conversation, &self.request, self.words)
    }

    fn item(&self, summary: &str) -> Item {
        Item { covers: self.covers, ..Item::written(Source::Summary, summary) }
    }

    fn give_up(&mut self, problem: String, is_general: bool) {
        let partial = match &self.phase {
            Phase::InParts { so_far, .. } if !so_far.is_empty() => Some(self.item(so_far)),
            _ => None,
        };
        self.phase = Phase::GaveUp(Failure { problem, partial, is_general });
    }

    fn accept(&mut self, old: &OldWindow<'_>, summary: String) {
        if let Phase::InParts { unread, part_tokens, so_far } = &mut self.phase {
            unread.drain(..head(unread, *part_tokens).len());
            if !unread.is_empty() {
                head(&summary, old.budget().allowance(old.budget().output)).clone_into(so_far);
                return;
            }
        }
        self.phase = Phase::Done { summary, in_parts: !matches!(self.phase, Phase::Extending) };
    }

    fn read_less(&mut self, old: &OldWindow<'_>) {
        match &mut self.phase {
            Phase::InParts { unread, part_tokens, .. } => {
                *part_tokens = ((*part_tokens).min(estimate_tokens(unread)) / 2).max(LEAST_PART);
            }
            _ => self.phase = self.in_parts(old, total(&old.state.slots[..self.slots.end]) / 2),
        }
    }

    fn in_parts(&self, old: &OldWindow<'_>, largest_part: u64) -> Phase {
        let budget = old.budget();
        // Room for the reply and for the summary so far, and a quarter spare for the error in our estimate.
        let around = budget.output * 2 + estimate_tokens(INSTRUCTIONS) + estimate_tokens(&self.request);
        let fits =
            budget.allowance(budget.window.saturating_sub(around).min(budget.largest_summary_prompt)) / 4 * 3;
        let part_tokens = fits.min(largest_part).max(LEAST_PART);

        let mut unread = transcript(&old.state.slots[self.slots.clone()]);
        if estimate_tokens(&unread) > part_tokens * MOST_PARTS {
            let (start, end) = (head(&unread, part_tokens), tail(&unread, part_tokens * (MOST_PARTS - 2)));
            unread = format!("{start}\n[… the middle of the conversation is left out …]\n{end}");
        }
        Phase::InParts { unread, part_tokens, so_far: String::new() }
    }
}

/// One JSON object a line, so that no text can pass itself off as another speaker's.
fn transcript(slots: &[Slot]) -> String {
    let said =
        slots.iter().filter(|slot| slot.source() != Source::Guidance && slot.item.opaque_kind().is_none());
    let lines = said.map(|slot| {
        let item = if slot.entry.cut.is_some() { &slot.shown } else { &slot.item };
        let mut line = serde_json::json!({"from": item.source.role_name(), "text": redact(&item.text())});
        if let Some(name) = item.tool_name() {
            line["name"] = name.into();
        }
        line.to_string()
    });
    lines.collect::<Vec<_>>().join("\n")
}
