//! Random conversations of two users, with every kind of branch and mishap.
//!
//! `GATEWAY_SEEDS=0..500` runs those seeds in place of the usual few.

use std::collections::BTreeSet;
use std::sync::{Arc, Mutex};

use fastrand::Rng;
use serde_json::json;
use transom_flags::Definitions;
use transom_sdk::Api;

use crate::support::*;

const USUAL_SEEDS: &str = "0..8";
const STEPS: usize = 40;

/// One line of a conversation, and the tags of all that was said in it, hidden rounds included.
#[derive(Clone)]
struct Line {
    agent: Agent,
    tags: BTreeSet<u64>,
}

/// What the model shares with the test.
struct Dice {
    random: Rng,
    /// The tag of the request at hand, which goes into all that the model says or does for it.
    tag: u64,
}

fn tags_in(text: &str) -> BTreeSet<u64> {
    text.split("TAG_").skip(1).filter_map(|rest| rest.split_once("_END")?.0.parse().ok()).collect()
}

impl Dice {
    fn act(&mut self, has_built_ins: bool) -> Act {
        let tag = format!("TAG_{}_END", self.tag);
        let page = ("read", json!({"name": tag, "tokens": self.random.usize(..2_000)}));
        let ours = [
            ("notes_append_to_file", json!({"path": "plan.md", "text": tag})),
            ("notes_read_file", json!({"path": "plan.md"})),
            ("history_list_items", json!({"recent_first": true})),
            ("new_context", json!({})),
        ];
        let ours = self.random.choice(ours).unwrap();
        match self.random.u32(..20) {
            0 => Act::Refuse(Refusal::Down),
            1 => Act::Say(Speech { breaks_off: true, ..Speech::saying(tag) }),
            2..6 if has_built_ins => calling(&tag, &[ours]),
            6..8 if has_built_ins => calling("", &[ours, page]),
            8..10 => calling(&tag, &[page.clone(), page]),
            10..15 => calling("", &[page]),
            _ => say(&tag),
        }
    }
}

struct Run {
    rig: Rig,
    dice: Arc<Mutex<Dice>>,
    random: Rng,
    lines: Vec<Line>,
}

impl Run {
    async fn start(api: Api, seed: u64) -> Self {
        let (rig, mut random) = (Rig::managing().await, Rng::with_seed(seed));
        let dice = Arc::new(Mutex::new(Dice { random: random.fork(), tag: 0 }));
        let shared = dice.clone();
        rig.provider.world().otherwise =
            Some(Box::new(move |asked| shared.lock().unwrap().act(asked.offers("notes_read_file"))));
        let agent =
            if random.bool() { Agent::new(api, random.bool()) } else { Agent::nameless(api, random.bool()) };
        let line = |user| {
            let mut agent = agent.clone().with("x-transom-user", user);
            agent.says("The same first message.");
            Line { agent, tags: BTreeSet::new() }
        };
        Self { rig, dice, random, lines: vec![line("one"), line("two")] }
    }

    async fn step(&mut self) {
        let index = self.random.usize(..self.lines.len());
        let mut line = self.lines[index].clone();
        match self.random.u32(..20) {
            0 => self.rig.restart().await,
            1 => self.flip_flags().await,
            2 => {
                line.agent = line.agent.with("x-claude-code-request-class", "auxiliary");
                self.send(&mut line, true).await;
            }
            3 => {
                line.agent = line.agent.with("x-claude-code-agent-id", &index.to_string());
                line.agent.history.clear();
                line.tags.clear();
                self.send(&mut line, true).await;
                self.lines.push(line);
            }
            // An edit or a fork, which the first line never hears of.
            4..6 if line.agent.history.len() > 1 => {
                self.send(&mut line, true).await;
                self.lines.push(line);
            }
            // A reply that its agent drops.
            6 => {
                self.send(&mut line, false).await;
                self.lines[index].tags = line.tags;
            }
            _ => {
                self.send(&mut line, false).await;
                self.lines[index] = line;
            }
        }
    }

    /// Sends the line's next request, with new words if it needs or `wants` them, until that is answered.
    async fn send(&mut self, line: &mut Line, wants: bool) {
        let tag = {
            let mut dice = self.dice.lock().unwrap();
            dice.tag += 1;
            dice.tag
        };
        line.tags.insert(tag);
        let last = line.agent.history.last();
        if wants || last.is_none_or(|last| last["role"] == "assistant") {
            line.agent.says(&format!("TAG_{tag}_END"));
        }
        let before = self.rig.provider.seen().len();
        let got = loop {
            let got = line.agent.send(&self.rig).await;
            if got.reply.is_some() {
                break got;
            }
            assert!(
                matches!(got.status, 200 | 500..),
                "{} {} {:?}",
                got.status,
                got.text,
                self.rig.provider.seen().len()
            );
        };
        line.agent.take(&got);
        for seen in &self.rig.provider.seen()[before..] {
            let strangers = &tags_in(&seen.body) - &line.tags;
            assert!(strangers.is_empty(), "request {tag} holds the text of {strangers:?}");
        }
    }

    /// A conversation that begins while these apply is managed too, since a watched one would outgrow its window.
    async fn flip_flags(&mut self) {
        let (fresh, mode) = (self.random.bool(), self.random.choice(["summary", "incremental"]).unwrap());
        let flags = format!(
            "flags.gateway_summaries.default = true\nflags.summary_mode.default = '{mode}'\n\
             flags.token_budget.default = {fresh}\nflags.use_history_notes_history.default = true"
        );
        self.rig.plane.publish_definitions(&flags.parse::<Definitions>().unwrap(), |snapshot| snapshot);
        self.rig.plane.reaches(&self.rig.client).await;
    }
}

async fn run_conversations_on(api: Api) {
    let seeds = std::env::var("GATEWAY_SEEDS").unwrap_or(USUAL_SEEDS.to_owned());
    let (first, end) = seeds.split_once("..").expect("GATEWAY_SEEDS is a range, such as 0..500");
    for seed in first.parse().unwrap()..end.parse().unwrap() {
        println!("seed {seed}");
        let mut run = Run::start(api, seed).await;
        for _ in 0..STEPS {
            run.step().await;
        }
    }
}

#[tokio::test]
async fn random_conversations_stay_whole_and_apart_on_chat_completions() {
    run_conversations_on(Api::Chat).await;
}

#[tokio::test]
async fn random_conversations_stay_whole_and_apart_on_responses() {
    run_conversations_on(Api::Responses).await;
}

#[tokio::test]
async fn random_conversations_stay_whole_and_apart_on_anthropic() {
    run_conversations_on(Api::Anthropic).await;
}
