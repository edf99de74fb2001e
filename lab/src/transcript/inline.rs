//! Agents without structured tool calls, such as mini-swe-agent and SWE-smith's. The model writes its
//! command into its text, and the output comes back as a `user` message.

use std::ops::Range;

use transom_sdk::{Content, Item, Part, Source};

use super::message;

/// How these agents begin a command's output, or their complaint that there was no command to run.
const RESULT_OPENINGS: [&str; 3] =
    ["<returncode>", "OBSERVATION:", "Please always provide EXACTLY ONE action"];
/// Tools that end the task, so that what follows them may be a new request.
const LAST_TOOLS: [&str; 2] = ["submit", "finish"];
/// Cline's tools whose result is a person's words.
const ASKING_TOOLS: [&str; 3] = ["attempt_completion", "ask_followup_question", "plan_mode_respond"];
const SHELL: &str = "bash";

/// A tool call inside a model's text.
pub(crate) struct Command<'a> {
    pub(crate) tool: &'a str,
    pub(crate) body: &'a str,
    /// Where it is in the text, with its markup.
    pub(crate) span: Range<usize>,
}

impl<'a> Command<'a> {
    pub(crate) fn find(text: &'a str) -> Option<Self> {
        Self::tagged(text).or_else(|| Self::fenced(text))
    }

    /// `<function=NAME>…</function>`. The closing tag is often a stop sequence, and so left out.
    fn tagged(text: &'a str) -> Option<Self> {
        let (before, rest) = text.split_once("<function=")?;
        let (tool, rest) = rest.split_once('>')?;
        let (body, after) = rest.split_once("</function>").unwrap_or((rest, ""));
        Some(Self { tool, body: body.trim(), span: before.len()..text.len() - after.len() })
    }

    fn fenced(text: &'a str) -> Option<Self> {
        let (before, rest) = text.split_once("```bash")?;
        let (body, after) = rest.split_once("\n```")?;
        Some(Self { tool: SHELL, body: body.trim(), span: before.len()..text.len() - after.len() })
    }
}

/// Turns the `user` messages that are really tool output into results, which have no call id.
///
/// People also answer messages that hold a shell command, so nothing changes unless some answer in the
/// conversation is marked as output.
pub(super) fn recover_results(items: &mut [Item]) {
    let is_marked = |pair: &[Item]| matches!(pair, [said, next] if answers(said, next) && is_output(next));
    if !items.windows(2).any(is_marked) {
        return;
    }
    for index in 1..items.len() {
        if let Some(result) = as_result(&items[index - 1], &items[index]) {
            items[index] = message::dated(result, items[index].timestamp());
        }
    }
}

/// Cline and its forks send a result as the user, under a line such as `[read_file for 'a.rs'] Result:`.
pub(super) fn recover_labelled_results(items: &mut [Item]) {
    for index in 1..items.len() {
        let (said, next) = (&items[index - 1], &items[index]);
        let text = next.text();
        let labelled = text.strip_prefix('[').and_then(|rest| rest.split_once("] Result:"));
        let Some((label, output)) = labelled.filter(|_| answers(said, next)) else { continue };
        let tool = label.split(' ').next().unwrap_or_default();
        let Content::Message { parts, .. } = next.content() else { continue };
        if ASKING_TOOLS.contains(&tool) {
            continue;
        }
        let attachments = parts.iter().filter(|part| !matches!(part, Part::Text(_))).cloned();
        let output =
            Vec::from_iter([Part::Text(output.trim_start().to_owned())].into_iter().chain(attachments));
        let id = said.as_tool_call().map_or("", |call| call.id());
        items[index] = message::dated(Item::tool_output(id, tool, output.into()), next.timestamp());
    }
}

fn as_result(said: &Item, next: &Item) -> Option<Item> {
    let Content::Message { parts, .. } = next.content() else { return None };
    let text = said.text();
    let tool = Command::find(&text).map(|command| command.tool);
    let awaits_output = tool.is_some_and(|tool| !LAST_TOOLS.contains(&tool));
    let is_result = answers(said, next) && (awaits_output || is_output(next));
    is_result.then(|| Item::tool_output("", tool.unwrap_or(SHELL), parts.clone().into()))
}

fn answers(said: &Item, next: &Item) -> bool {
    said.source() == Source::Model && next.source() == Source::User
}

fn is_output(message: &Item) -> bool {
    let text = message.text();
    RESULT_OPENINGS.iter().any(|opening| text.trim_start().starts_with(opening))
}
