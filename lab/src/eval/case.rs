//! One generated session of agent work, and the questions that are asked about it.

use fastrand::Rng;
use serde::Serialize;
use serde_json::{Value, json};
use transom_sdk::{ToolSpec, estimate_tokens};

use super::facts;
use super::words::Words;

pub(super) const INSTRUCTIONS: &str = "You are an engineer's assistant. When you are asked about something from earlier \
    in this conversation, reply with the answer alone, in a few words. If you cannot tell, reply: unknown";
/// A session is this many times as long as a window's room for conversation.
const WINDOWS: f64 = 3.5;
/// About what the SDK's own words take at the start of a window. In a small one, that is much of the room.
const HANDOFF_TOKENS: u64 = 200;
/// The facts are all within this share of a session, so that over a window's worth of other work follows the last.
const FACTS_WITHIN: f64 = 0.6;
/// About how many turns of other work a long session has.
const CHORES: u64 = 24;
const TOKENS_IN_A_LOG_LINE: u64 = 12;
/// What a message takes besides its text.
const MESSAGE_TOKENS: u64 = 4;

/// What a question tests.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    /// A value from a request, an answer or a tool's result.
    Exact,
    /// A value that was later changed.
    Changed,
    /// The nth of several look-alikes.
    Nth,
    /// A standing rule that a tool call must obey.
    Rule,
    /// Which files were edited.
    Files,
    /// Two facts that must be put together.
    Joined,
    /// A question in other words than its answer.
    Reworded,
    /// A question that was never answered.
    Unanswered,
}

pub(super) struct Turn {
    pub(super) request: String,
    pub(super) calls: Vec<Call>,
    pub(super) answer: String,
}

pub(super) struct Call {
    pub(super) tool: &'static str,
    pub(super) arguments: Value,
    pub(super) result: String,
}

pub(super) struct Probe {
    pub(super) kind: Kind,
    pub(super) question: String,
    /// The values that a right answer has. It has no other.
    pub(super) expected: Vec<String>,
    /// The values that must be in view to work it out.
    pub(super) needs: Vec<String>,
}

pub(super) struct Case {
    pub(super) number: u32,
    pub(super) turns: Vec<Turn>,
    pub(super) probes: Vec<Probe>,
    /// Every value in the session, in lower case.
    pub(super) values: Vec<String>,
    /// The conversation that a window of this case holds.
    pub(super) room: u64,
}

impl Turn {
    pub(super) fn talk(request: String, answer: impl Into<String>) -> Self {
        Self { request, calls: Vec::new(), answer: answer.into() }
    }

    pub(super) fn calling(mut self, tool: &'static str, arguments: Value, result: impl Into<String>) -> Self {
        self.calls.push(Call { tool, arguments, result: result.into() });
        self
    }

    fn tokens(&self) -> u64 {
        let calls = self
            .calls
            .iter()
            .flat_map(|call| [format!("{} {}", call.tool, call.arguments), call.result.clone()]);
        let texts = [self.request.clone(), self.answer.clone()].into_iter().chain(calls);
        texts.map(|text| estimate_tokens(&text) + MESSAGE_TOKENS).sum()
    }
}

impl Case {
    /// The session takes about `tokens`, or more if its facts need that.
    pub(super) fn new(seed: u64, number: u32, tokens: u64) -> Self {
        let mut words = Words::new(Rng::with_seed(seed.wrapping_mul(1_000_003).wrapping_add(number.into())));
        let (mut stories, probes) = facts::all(&mut words);
        let mut left: u64 = stories.iter().flatten().map(Turn::tokens).sum();
        let tokens = tokens.max((left as f64 / FACTS_WITHIN) as u64);
        let (facts, lines) = (left, (tokens / CHORES / TOKENS_IN_A_LOG_LINE).max(6));
        let between = ((tokens as f64 * FACTS_WITHIN) as u64).saturating_sub(facts);

        let (mut turns, mut chores) = (Vec::new(), 0);
        while left > 0 || facts + chores < tokens {
            let is_chore_due =
                left == 0 || (chores + lines * TOKENS_IN_A_LOG_LINE) * facts <= between * (facts - left);
            let turn = if is_chore_due {
                chore(&mut words, lines)
            } else {
                next_fact(&mut stories, &mut words.random)
            };
            if is_chore_due {
                chores += turn.tokens()
            } else {
                left -= turn.tokens()
            }
            turns.push(turn);
        }
        let values = words.values.iter().map(|value| value.to_lowercase()).collect();
        Self { number, turns, probes, values, room: (tokens as f64 / WINDOWS) as u64 + HANDOFF_TOKENS }
    }
}

/// The stories are mixed, and each keeps its own order.
fn next_fact(stories: &mut Vec<Vec<Turn>>, random: &mut Rng) -> Turn {
    let index = random.usize(..stories.len());
    let turn = stories[index].remove(0);
    stories.retain(|story| !story.is_empty());
    turn
}

/// Other work. Its log has a port and a build, as the facts do, so that the kind of a value gives nothing away.
fn chore(words: &mut Words, lines: u64) -> Turn {
    let service = words.spare_service();
    let (port, build) = (words.value("", ""), words.value("b-", ""));
    let log = format!("{service}: build {build} is up on port {port}\n{}", words.log(service, lines - 1));
    let turn = Turn::talk(
        format!("Look through the {service} log for errors."),
        format!("The {service} log has no errors."),
    );
    turn.calling("read_file", json!({"path": format!("logs/{service}.log")}), log)
}

pub(super) fn tools() -> [ToolSpec; 3] {
    let tool = |name, description, arguments: &[&str]| {
        let properties = Value::from_iter(arguments.iter().map(|name| (*name, json!({"type": "string"}))));
        ToolSpec::new(
            name,
            description,
            json!({"type": "object", "properties": properties, "required": arguments}),
        )
    };
    [
        tool("read_file", "Read a file.", &["path"]),
        tool("edit_file", "Change a file.", &["path", "change"]),
        tool(facts::DEPLOY, "Deploy a service to a region.", &["service", "region"]),
    ]
}
