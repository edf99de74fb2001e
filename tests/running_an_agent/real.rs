//! The real agents, each through `transom run` and against the strict mock, in both arms of a rollout.

use serde_json::{Value, json};

use super::agents::{self, Agent};
use super::machine::Machine;
use super::script::{Asker, DOES_NOT_KNOW, Model, SEARCH, SECRETS, Step, asker};
use crate::support::{Asked, Home, Server, arm_counts, eventually_equal};

/// The arms are drawn by user, so that a test can choose them. The second rollout only counts sessions.
const ROLLOUTS: &str = r#"
[flags.unused]
default = false

[rollouts.fresh-windows]
set = { token_budget = true, use_history_notes_history = true }
unit = "user"
stages = [{ percent = 50, bake = "1h" }, { percent = 100 }]

[rollouts.by-session]
set = { unused = true }
unit = "session"
stages = [{ percent = 50, bake = "1h" }, { percent = 100 }]
"#;
/// Each takes about 4,000 tokens.
const PAGES: usize = 16;
const TURNS: u64 = 3;

/// One conversation, as the model saw it.
struct Conversation {
    asked: Vec<Asked>,
    refused: usize,
    is_managed: bool,
}

fn page(number: usize) -> String {
    let line =
        |line| format!("Line {line} of page {number}. {}\n", "Nothing much happens here today. ".repeat(10));
    let secret =
        SECRETS.get(number).map(|(landmark, word)| format!("The word at the {landmark} is {word}.\n"));
    secret.into_iter().chain((0..44).map(line)).collect()
}

/// Three turns, each in a process of its own, and each of which ends by looking for one of the first pages' words.
fn converse(agent: &Agent, server: &Server, user: &str, is_managed: bool) -> Conversation {
    let model = Model::start();
    let machine = Machine::new(agent, server.home_of(user, "agent"), model.mock.url());
    let read = |number| {
        let path = machine.write(&format!("page-{number}.txt"), &page(number));
        Step::Call((agent.read)(path.to_str().unwrap()))
    };
    let recall = |turn: usize| [Step::Search(SECRETS[turn].0), Step::Tell(SECRETS[turn].1)];

    model.plan((0..PAGES).map(read).chain(recall(0)));
    let first = machine.begin("Read every page. What is the first word?");
    let errand = agent.delegate.iter().cloned().map(Step::Call);
    model.plan(errand.chain([read(PAGES), read(PAGES + 1)]).chain(recall(1)));
    let second = machine.resume("Read on. What is the second word?");
    model.plan(recall(2));
    let third = machine.compact_and_resume("What is the third word?");

    // After `/compact`, Claude Code's own request has thinking that no longer fits its prompt.
    let refusals = model.mock.refusals();
    let is_its_own = |reason: &String| !is_managed && reason.contains("bound to a different conversation");
    assert!(refusals.iter().all(is_its_own), "{refusals:?}");
    let asked = model.mock.accepted();
    if is_managed {
        assert_eq!([first, second, third], SECRETS.map(|(_, word)| format!("It is {word}.")));
        let answers = machine.before.answers();
        assert!(!answers.contains(SEARCH), "the agent has seen a call of ours");
        assert!(!answers.contains("<context_window"), "the agent has seen words of ours");
    } else {
        assert_eq!([first, second, third], [DOES_NOT_KNOW; 3]);
        assert!(machine.before.bodies() == machine.after.bodies(), "a body has changed on its way");
    }
    Conversation { asked, refused: refusals.len(), is_managed }
}

impl Conversation {
    fn by(&self, who: Asker) -> Vec<&Asked> {
        self.asked.iter().filter(|asked| asker(asked) == who).collect()
    }

    /// Within a window, a prompt only grows at its end.
    fn windows_ended(&self) -> usize {
        self.by(Asker::Main)
            .windows(2)
            .filter(|pair| !pair[1].rendered.starts_with(&pair[0].rendered))
            .count()
    }

    fn window_switches(&self) -> usize {
        self.windows_ended() - self.by(Asker::Compaction).len()
    }

    /// What `rollout status` must say of its arm.
    fn counts(&self) -> Value {
        json!({
            "units": 1,
            "turns": TURNS,
            "compactions": self.windows_ended(),
            "window_switches": self.window_switches(),
            "retrievals": if self.is_managed { TURNS } else { 0 },
        })
    }

    fn check(&self, agent: &Agent) {
        assert_eq!(self.by(Asker::Subagent).is_empty(), agent.delegate.is_empty());
        if !self.is_managed {
            assert!(!self.by(Asker::Compaction).is_empty(), "the agent never compacted");
            return assert_eq!(self.window_switches(), 0);
        }
        assert_eq!(self.by(Asker::Compaction).len(), 1, "the agent compacts only when it is made to");
        assert!(self.window_switches() >= 2);
        assert!(self.asked.iter().all(|asked| asked.tokens() <= agent.window));
        for (_, word) in SECRETS {
            let main = self.by(Asker::Main);
            let holding = main.chunk_by(|one, next| one.text().contains(word) == next.text().contains(word));
            assert!(holding.count() >= 4, "`{word}` must be read, be left behind, and be found");
        }
    }
}

fn works_in_both_arms(agent: &Agent) {
    let server = Server::checking_every("1s", Home::new());
    server.deploy(ROLLOUTS, &["fresh-windows", "by-session"]);
    let arms = |rollout: &str| server.admin.json(&format!("rollout status {rollout}"))["arms"].clone();
    let all_sessions = || {
        let arms = arms("by-session");
        ["treatment", "control"].iter().filter_map(|arm| arms[arm]["units"].as_u64()).sum::<u64>()
    };
    let (mut calls, mut input_tokens) = (0, 0);
    for (arm, sessions) in [("treatment", 1), ("control", 2)] {
        let is_in_arm = |user: &String| {
            server.admin.json(&format!("explain token_budget --user {user}"))["assignment"]["arm"] == arm
        };
        let user = (0..100).map(|number| format!("u-{number}")).find(is_in_arm).unwrap();

        let conversation = converse(agent, &server, &user, arm == "treatment");

        conversation.check(agent);
        eventually_equal(|| arm_counts(&arms("fresh-windows")[arm]), &conversation.counts());
        eventually_equal(all_sessions, &sessions);
        calls += (conversation.asked.len() + conversation.refused) as u64;
        input_tokens += conversation.asked.iter().map(Asked::tokens).sum::<u64>();
    }

    let names = ["model_calls", "input_tokens", "retrieval_misses", "failed_turns", "cancelled_turns"];
    eventually_equal(|| server.counts(names), &[calls, input_tokens, 0, 0, 0]);
}

macro_rules! in_both_arms {
    ($($name:ident: $agent:expr),+ $(,)?) => {
        $(#[test]
        #[ignore = "needs the real agents: run it under .ci/gateway"]
        fn $name() {
            works_in_both_arms(&$agent);
        })+
    };
}

in_both_arms! {
    claude_code: agents::claude_code(),
    codex: agents::codex(),
    codex_on_its_users_provider: agents::codex_on_its_users_provider(),
    opencode_on_messages: agents::opencode("anthropic", "claude-haiku-4-5"),
    opencode_on_responses: agents::opencode("openai", "gpt-5.4"),
    opencode_on_chat: agents::opencode("own", "mock"),
    openai_agents: agents::python("on_openai_agents.py"),
    langchain: agents::python("on_langchain.py"),
}
