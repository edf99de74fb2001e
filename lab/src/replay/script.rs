//! A recorded conversation, put in the shape that a session takes: turns of replies, and a result for
//! every call.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::mem;

use serde_json::json;
use transom_sdk::{Content, Item, Native, Part, Role, ToolCall, ToolOutput};

use crate::transcript::inline::Command;

const NO_REQUEST: &str = "(No request was recorded.)";
const NO_ANSWER: &str = "(No answer was recorded.)";
const NO_RESULT: &str = "(No result was recorded.)";
/// A recorded tool may share its name with one of the session's own, which would then answer for it.
const TOOL_PREFIX: &str = "host_";
const MAX_TOOL_NAME: usize = 64;

#[derive(Debug, Default)]
pub(super) struct Script {
    pub(super) instructions: String,
    pub(super) tools: BTreeSet<String>,
    pub(super) turns: Vec<Turn>,
}

#[derive(Debug)]
pub(super) struct Turn {
    pub(super) request: Vec<Part>,
    /// Every step but the last has tool calls.
    pub(super) steps: Vec<Step>,
}

/// One reply of the model.
#[derive(Debug, Default)]
pub(super) struct Step {
    pub(super) reply: Vec<Item>,
    calls: Vec<Call>,
}

#[derive(Debug)]
struct Call {
    id: String,
    result: Option<ToolOutput>,
}

impl Script {
    pub(super) fn new(items: Vec<Item>) -> Self {
        let mut builder = ScriptBuilder::default();
        for item in items {
            builder.take(&item);
        }
        let steps = builder.script.turns.iter_mut().flat_map(|turn| &mut turn.steps);
        steps.filter(|step| step.is_empty()).for_each(|step| step.reply.push(Item::assistant(NO_ANSWER)));
        builder.script
    }

    /// Puts `scripts` end to end. Later instructions go in with the request that they came before, once.
    pub(super) fn join(scripts: impl IntoIterator<Item = Self>) -> Self {
        let mut joined = Self::default();
        let mut instructions_seen = HashSet::from([String::new()]);
        for Self { instructions, tools, mut turns } in scripts {
            let Some(first) = turns.first_mut() else { continue };
            let is_new = instructions_seen.insert(instructions.clone());
            if joined.turns.is_empty() {
                joined.instructions = instructions;
            } else if is_new {
                first.request.insert(0, Part::Text(instructions));
            }
            joined.tools.extend(tools);
            joined.turns.extend(turns);
        }
        joined
    }

    pub(super) fn replies(&self) -> usize {
        self.turns.iter().map(|turn| turn.steps.len()).sum()
    }
}

impl Step {
    /// One for each call, in the order of the calls.
    pub(super) fn results(&self) -> impl Iterator<Item = ToolOutput> {
        self.calls.iter().map(|call| call.result.clone().unwrap_or_else(|| NO_RESULT.into()))
    }

    /// A session would fail its turn for such a reply.
    fn is_empty(&self) -> bool {
        let has_words =
            |item: &Item| matches!(item.content(), Content::Message { .. }) && !item.text().trim().is_empty();
        self.calls.is_empty() && !self.reply.iter().any(has_words)
    }

    /// Takes the command out of the reply's text, so that a call can hold it instead.
    fn take_command(&mut self) -> Option<String> {
        let said = self.reply.last_mut().filter(|item| matches!(item.content(), Content::Message { .. }))?;
        let mut text = said.text().into_owned();
        let Command { body, span, .. } = Command::find(&text)?;
        let command = body.to_owned();
        text.replace_range(span, "");
        *said = Item::assistant(text);
        Some(command)
    }
}

#[derive(Default)]
struct ScriptBuilder {
    script: Script,
    /// A result has come since the model last spoke.
    answered: bool,
    /// The step of the last turn that last used each call id.
    called_in: HashMap<String, usize>,
    /// Agents send their context again after a compaction. A session does that itself, so repeats are
    /// dropped.
    context_seen: HashSet<String>,
    /// Context that came in the middle of the conversation. It goes in with the next request or result.
    late_context: Vec<Part>,
}

impl ScriptBuilder {
    fn take(&mut self, item: &Item) {
        match item.content() {
            Content::Message { role: Role::System, .. } => self.add_context(item.text().into_owned()),
            Content::Message { role: Role::User, parts, .. } => self.begin_turn(parts),
            Content::ToolOutput { call_id, name, output, .. } => self.add_result(call_id, name, output),
            _ => self.add_to_reply(item),
        }
    }

    /// A reply without calls would end the turn, so whatever the model says after one is part of it.
    fn add_to_reply(&mut self, item: &Item) {
        if mem::take(&mut self.answered) && !self.last_step().calls.is_empty() {
            self.steps().push(Step::default());
        }
        match item.as_tool_call() {
            Some(call) => self.add_call(call, None),
            None => self.last_step().reply.push(with_foreign_issuer(item)),
        }
    }

    fn add_context(&mut self, text: String) {
        if !self.context_seen.insert(text.clone()) {
            return;
        }
        let Script { instructions, turns, .. } = &mut self.script;
        if !turns.is_empty() {
            self.late_context.push(Part::Text(text));
        } else if instructions.is_empty() {
            *instructions = text;
        } else {
            instructions.extend(["\n\n", &text]);
        }
    }

    fn begin_turn(&mut self, parts: &[Part]) {
        let mut request = self.with_late_context(parts);
        if request.iter().all(|part| matches!(part, Part::Text(text) if text.trim().is_empty())) {
            request = vec![Part::Text(NO_REQUEST.to_owned())];
        }
        self.called_in = HashMap::new();
        self.script.turns.push(Turn { request, steps: Vec::new() });
    }

    fn add_call(&mut self, call: &ToolCall, result: Option<ToolOutput>) {
        let name = host_tool(call.name());
        let step = self.last_step();
        step.reply.push(Item::tool_call(ToolCall::new(call.id(), &name, call.arguments())));
        step.calls.push(Call { id: call.id().to_owned(), result });
        self.script.tools.insert(name);
        let step = self.steps().len() - 1;
        self.called_in.insert(call.id().to_owned(), step);
    }

    /// Ids are reused, so a result answers the nearest call with its id. If none awaits it, one is made.
    fn add_result(&mut self, id: &str, tool: &str, output: &ToolOutput) {
        let result = Some(self.with_late_context(output.parts()).into());
        self.answered = true;
        // A result without an id can only be for the last reply.
        let step = match self.called_in.get(id).copied() {
            _ if id.is_empty() => self.steps().last_mut(),
            called_in => called_in.and_then(|step| self.steps().get_mut(step)),
        };
        let mut calls = step.into_iter().flat_map(|step| &mut step.calls);
        if let Some(call) = calls.find(|call| call.result.is_none() && (id.is_empty() || call.id == id)) {
            call.result = result;
            return;
        }
        let arguments = match self.last_step().take_command() {
            Some(command) => json!({"command": command}),
            None => json!({}),
        };
        self.add_call(&ToolCall::new(id, tool, arguments.to_string()), result);
    }

    fn with_late_context(&mut self, parts: &[Part]) -> Vec<Part> {
        [parts, &mem::take(&mut self.late_context)].concat()
    }

    /// The steps of the last turn. A recording may start after its first request.
    fn steps(&mut self) -> &mut Vec<Step> {
        let turns = &mut self.script.turns;
        if turns.is_empty() {
            turns.push(Turn { request: vec![Part::Text(NO_REQUEST.to_owned())], steps: Vec::new() });
        }
        let last = turns.len() - 1;
        &mut turns[last].steps
    }

    fn last_step(&mut self) -> &mut Step {
        let steps = self.steps();
        if steps.is_empty() {
            steps.push(Step::default());
        }
        let last = steps.len() - 1;
        &mut steps[last]
    }
}

/// Signed and encrypted reasoning takes its room as recorded, but only its own conversation's server
/// would accept it. Under another issuer's name it is sent to none.
fn with_foreign_issuer(item: &Item) -> Item {
    match item.native() {
        Some(native) => item.clone().with_native(Native::new("recording", native.json())),
        None => item.clone(),
    }
}

/// A name that a session accepts for a tool of its host.
fn host_tool(recorded: &str) -> String {
    let portable = recorded.chars().map(|letter| if letter.is_ascii_alphanumeric() { letter } else { '_' });
    TOOL_PREFIX.chars().chain(portable).take(MAX_TOOL_NAME).collect()
}

#[cfg(test)]
mod tests;
