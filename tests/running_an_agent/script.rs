//! What the model says to a real agent. The test plans the main agent's steps, and the rest follows the request.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex};

use serde_json::{Value, json};

use crate::support::{Answer, Asked, MockModel};

pub(super) const SEARCH: &str = "history_search_contents";
pub(super) const DOES_NOT_KNOW: &str = "I do not know.";
/// Each of the first pages has a landmark to search for, and beside it a word that is nowhere else.
pub(super) const SECRETS: [(&str, &str); 3] =
    [("lighthouse", "marzipan"), ("windmill", "juniper"), ("viaduct", "tangerine")];
/// It holds the whole history of an agent that never compacts.
const WINDOW: usize = 120_000;

pub(super) type Call = (&'static str, Value);

pub(super) enum Step {
    Call(Call),
    /// Searches for a landmark, if the model can.
    Search(&'static str),
    /// Ends the turn with this word, if the last result has it.
    Tell(&'static str),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Asker {
    Main,
    Subagent,
    Title,
    Compaction,
}

pub(super) struct Model {
    pub(super) mock: MockModel,
    plan: Arc<Mutex<VecDeque<Step>>>,
}

impl Model {
    pub(super) fn start() -> Self {
        let plan = Arc::<Mutex<VecDeque<Step>>>::default();
        let shared = plan.clone();
        let mock = MockModel::start(WINDOW, move |asked| match asker(asked) {
            Asker::Main => next_step(&mut shared.lock().unwrap(), asked),
            Asker::Subagent => Answer::Say("The errand is done.".into()),
            Asker::Title => Answer::Say("Reading pages".into()),
            Asker::Compaction => Answer::Say("<summary>Many pages have been read.</summary>".into()),
        });
        Self { mock: mock.for_any_client(), plan }
    }

    pub(super) fn plan(&self, steps: impl IntoIterator<Item = Step>) {
        self.plan.lock().unwrap().extend(steps);
    }
}

pub(super) fn asker(asked: &Asked) -> Asker {
    let header = |name: &str| asked.request.headers.get(name).map_or("", String::as_str);
    let subagents = ["x-claude-code-agent-id", "x-codex-parent-thread-id", "x-parent-session-id"];
    let has_tools =
        ["Read", "read", "read_file", "functions", "exec_command"].iter().any(|tool| asked.offers(tool));
    let is_compaction = asked.is_for_block
        || header("x-claude-code-request-class") == "compaction"
        || header("x-codex-turn-metadata").contains(r#""request_kind":"compaction""#);
    match has_tools {
        _ if is_compaction => Asker::Compaction,
        true if subagents.iter().any(|name| !header(name).is_empty()) => Asker::Subagent,
        true => Asker::Main,
        false if asked.text().contains("a title") => Asker::Title,
        false => Asker::Compaction,
    }
}

fn next_step(plan: &mut VecDeque<Step>, asked: &Asked) -> Answer {
    match plan.pop_front() {
        Some(Step::Call((name, arguments))) => Answer::Call(name, arguments),
        Some(Step::Search(landmark)) if asked.offers(SEARCH) => {
            Answer::Call(SEARCH, json!({"query": landmark}))
        }
        Some(Step::Search(_)) => next_step(plan, asked),
        Some(Step::Tell(word)) if asked.rounds.last().is_some_and(|(_, result)| result.contains(word)) => {
            Answer::Say(format!("It is {word}."))
        }
        Some(Step::Tell(_)) => Answer::Say(DOES_NOT_KNOW.into()),
        None => Answer::Say("Nobody planned this request.".into()),
    }
}
