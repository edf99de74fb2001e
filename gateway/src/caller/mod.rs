//! Which program sent a request, for whom, in which conversation and for what.

use std::collections::BTreeMap;

use axum::http::{HeaderMap, StatusCode};
use transom_sdk::flags::Value;
use transom_sdk::{Api, Model};
use xxhash_rust::xxh3::xxh3_128;

use crate::json::Object;
use crate::settings::{Settings, listed_window};
use crate::wire::entry::Kind;
use crate::wire::error::Rejection;
use crate::wire::request::Body;
use crate::wording;

pub(crate) const USER_HEADER: &str = "x-transom-user";
pub(crate) const SESSION_HEADER: &str = "x-transom-session";
const CODEX_METADATA: &str = "x-codex-turn-metadata";

/// Without ours, the first that a request has names its conversation. A sub-agent's request names its parent's.
const CONVERSATION_HEADERS: [&str; 6] = [
    "x-claude-code-session-id",
    "x-parent-session-id",
    "x-opencode-session-id",
    "session-id",
    "thread-id",
    "x-session-id",
];
/// Leaves room in a session's id for the suffix of a branch.
const LONGEST_CONVERSATION_ID: usize = 100;

const CLAUDE_CODE: &str = "claude-code";
const CODEX: &str = "codex";
const OPENCODE: &str = "opencode";
/// A word of `User-Agent` or `originator`, and the value of the attribute `agent` that it gives.
const AGENTS: [(&str, &str); 6] = [
    ("claude-cli", CLAUDE_CODE),
    ("codex", CODEX),
    ("opencode", OPENCODE),
    ("agents/", "openai-agents"),
    ("langchain", "langchain"),
    ("pydantic-ai", "pydantic-ai"),
];
/// These compact by a window of their own, whatever the model could hold, and ours must come first.
const OWN_WINDOWS: [(&str, u64); 2] = [(CLAUDE_CODE, 400_000), (CODEX, 272_000)];
/// An agent's default model can be newer than the table of windows. Its family's models have at least these.
const LEAST_WINDOWS: [(&str, &str, u64); 2] = [(CLAUDE_CODE, "claude-", 200_000), (CODEX, "gpt-6", 272_000)];

pub(crate) struct Caller {
    pub user: Option<String>,
    pub conversation: Option<String>,
    /// Empty for the conversation's main agent.
    pub subagent: String,
    pub attributes: BTreeMap<String, Value>,
    pub purpose: Purpose,
    /// Codex asks for a title in a thread of its own, which names no conversation and is none itself.
    pub is_of_no_conversation: bool,
    agent: &'static str,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Purpose {
    /// To go on with the conversation.
    Work,
    /// A title, a side question or the like.
    Side,
    /// The agent's own compaction.
    Compaction,
}

pub(crate) fn header(headers: &HeaderMap, name: &str) -> String {
    headers
        .get(name)
        .map(|value| String::from_utf8_lossy(value.as_bytes()).trim().to_owned())
        .unwrap_or_default()
}

impl Caller {
    /// `compacts` says that the request's route is for a compaction.
    pub(crate) fn read(headers: &HeaderMap, body: &Body<'_>, compacts: bool) -> Result<Self, Rejection> {
        let given = |name: &str| Some(header(headers, name)).filter(|value| !value.is_empty());
        let names = [header(headers, "user-agent"), header(headers, "originator")].concat().to_lowercase();
        let agent = AGENTS.iter().find(|(word, _)| names.contains(word)).map_or("other", |(_, agent)| agent);

        let mut attributes = BTreeMap::from([("agent".to_owned(), Value::from(agent))]);
        if let Some(json) = given("x-transom-attributes") {
            let message = "`x-transom-attributes` must be a JSON object of strings, numbers and booleans";
            let read = serde_json::from_str::<BTreeMap<_, _>>(&json);
            attributes.extend(read.map_err(|_| Rejection::new(StatusCode::BAD_REQUEST, message))?);
        }
        let in_metadata = Object::parse(&body.fields.object("metadata").text("user_id")).text("session_id");
        let about = header(headers, CODEX_METADATA);
        let about = Object::parse(&about);
        let beside =
            Some(about.text("forked_from_thread_id")).filter(|id| is_side_chat(&about) && !id.is_empty());
        let conversation =
            given(SESSION_HEADER).or(beside).or_else(|| CONVERSATION_HEADERS.into_iter().find_map(given));
        let conversation = conversation.or(Some(in_metadata).filter(|id| !id.is_empty()));
        let subagent = given("x-claude-code-agent-id")
            .or_else(|| given("x-codex-parent-thread-id").and_then(|_| given("thread-id")))
            .or_else(|| given("x-parent-session-id").and_then(|_| given("x-opencode-session-id")));
        Ok(Self {
            user: given(USER_HEADER),
            conversation: conversation.map(as_session_id),
            subagent: subagent.unwrap_or_default(),
            attributes,
            purpose: if compacts { Purpose::Compaction } else { purpose(headers, &about, body, agent) },
            is_of_no_conversation: about.text("thread_source") == "thread_title",
            agent,
        })
    }

    /// The request's model, if its window is known.
    pub(crate) fn model(&self, body: &Body<'_>, settings: &Settings) -> Option<Model> {
        let name = body.model();
        let window = settings.stated_window(&name).or_else(|| self.usual_window(&name))?;
        let cap =
            ["max_completion_tokens", "max_tokens"].into_iter().find_map(|field| body.fields.number(field));
        // vLLM and others count the cap against the window.
        let counted = cap.filter(|_| body.api == Api::Chat).unwrap_or(0).min(window / 2);
        // A terminal agent compacts once its window is about five sixths full.
        let usual = if is_terminal_agent(self.agent) { window / 5 } else { (window / 8).min(16_384) };
        Some(Model::new(name, window).max_output_tokens(usual.max(counted)))
    }

    /// After a 400, Claude Code asks again without its thinking or one of its betas, so its turn is not yet lost.
    pub(crate) fn retries_refusals(&self) -> bool {
        self.agent == CLAUDE_CODE
    }

    pub(crate) fn rewrites_calls(&self) -> bool {
        self.agent == CLAUDE_CODE
    }

    fn usual_window(&self, model: &str) -> Option<u64> {
        let own = OWN_WINDOWS.iter().find(|(agent, _)| *agent == self.agent);
        let least =
            LEAST_WINDOWS.iter().find(|(agent, family, _)| *agent == self.agent && model.starts_with(family));
        let window = listed_window(model).or(least.map(|(.., window)| *window))?;
        Some(own.map_or(window, |(_, own)| window.min(*own)))
    }
}

fn is_terminal_agent(agent: &str) -> bool {
    [CLAUDE_CODE, CODEX, OPENCODE].contains(&agent)
}

fn as_session_id(id: String) -> String {
    if id.len() <= LONGEST_CONVERSATION_ID && !id.contains(char::is_control) {
        return id;
    }
    format!("{:032x}", xxh3_128(id.as_bytes()))
}

/// Codex's `/side`. `about` is what Codex says of a request.
fn is_side_chat(about: &Object<'_>) -> bool {
    about.text("thread_source") == "tui_side_chat"
}

/// A client's own word for it is believed. Without one, it goes by the wording.
fn purpose(headers: &HeaderMap, about: &Object<'_>, body: &Body<'_>, agent: &str) -> Purpose {
    let unanswered = || body.history.iter().rev().take_while(|entry| entry.kind != Kind::Reply);
    let last_said = body.history.iter().rfind(|entry| entry.kind != Kind::Instruction);
    let last_said = last_said.filter(|entry| entry.kind == Kind::Said);
    let is_bare = body.tools().is_empty() && body.history.iter().all(|entry| entry.kind != Kind::Reply);
    match header(headers, "x-claude-code-request-class").as_str() {
        "compaction" => Purpose::Compaction,
        "auxiliary" => Purpose::Side,
        "main" | "subagent" => Purpose::Work,
        _ if about.text("request_kind") == "compaction" => Purpose::Compaction,
        _ if last_said.is_some_and(wording::asks_for_compaction) => Purpose::Compaction,
        _ if is_bare && body.instructions().any(wording::sets_up_compaction) => Purpose::Compaction,
        _ if is_side_chat(about) || (is_bare && is_terminal_agent(agent)) => Purpose::Side,
        _ if unanswered().any(wording::is_side_question) => Purpose::Side,
        _ => Purpose::Work,
    }
}

#[cfg(test)]
mod tests;
