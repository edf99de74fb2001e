//! From the records of a session file to the SDK's steps. Pure.

use serde_json::Value;
use transom_lab::codex::{kept_by_compaction, record_items, strategy_of};
use transom_sdk::mirror::{Compacted, Step, TurnEnd};
use transom_sdk::{Content, Item, Model, Source, Trigger, Usage};

use super::keys::NOTES_SERVER;

/// What Codex logs as a task. Not every task is a turn.
#[derive(Clone, Copy, PartialEq)]
enum Task {
    /// A turn, or only the user's `!command`.
    Attributed,
    /// `/compact`, whose cost goes to the next turn; or any turn of a version that attributes none.
    Unattributed,
}

#[derive(Default)]
pub(super) struct StepReader {
    steps: Vec<Step>,
    /// The thread has said something of its own, so its first window is open.
    pub(super) has_begun: bool,
    /// A subagent's records before this ordinal are copies of its parent's.
    own_from: u64,
    window: Option<u64>,
    /// The task that has started, until it is known to be a turn.
    task: Option<Task>,
    /// A review is under way. It runs in a thread of its own, and is counted there.
    wraps_a_review: bool,
    /// The trigger to report if a compaction comes next.
    trigger: Option<Trigger>,
    last_usage: Usage,
    prompt_tokens: u64,
    /// A compaction that is held back, because later records give its size and duration.
    compacting: Option<Compacted>,
}

impl StepReader {
    pub(super) fn read(&mut self, record: &Value) {
        let payload = &record["payload"];
        if record["ordinal"].as_u64().is_some_and(|ordinal| ordinal < self.own_from) {
            return self.steps.extend(history(record).map(Step::Item));
        }
        match (record["type"].as_str(), payload["type"].as_str()) {
            (Some("session_meta"), _) => self.own_from = number(&payload["subagent_history_start_ordinal"]),
            (Some("turn_context"), _) => self.read_model(payload),
            (Some("response_item"), _) => self.read_items(record),
            (Some("token_usage_record"), _) => self.read_usage(&payload["usage"]),
            (Some("compacted"), _) => self.compact(payload),
            (Some("event_msg"), Some("task_started")) => self.begin_task(payload),
            (Some("event_msg"), Some("task_complete")) => self.end_turn(payload, TurnEnd::Finished),
            (Some("event_msg"), Some("turn_aborted")) => self.end_turn(payload, TurnEnd::Cancelled),
            (Some("event_msg"), Some("token_count")) => {
                self.read_token_count(&payload["info"]["last_token_usage"])
            }
            (Some("event_msg"), Some("item_completed")) => self.read_completed_item(payload),
            _ => {}
        }
    }

    /// The steps since the last call; or `None` if the last of them awaits more records.
    pub(super) fn take(&mut self) -> Option<Vec<Step>> {
        self.compacting.is_none().then(|| std::mem::take(&mut self.steps))
    }

    /// Whether the steps so far end with a turn's end.
    pub(super) fn is_between_turns(&self) -> bool {
        matches!(self.steps.last(), Some(Step::TurnEnded { .. }))
    }

    /// Ends any open turn, once no more records of this run can follow.
    pub(super) fn close(&mut self, end: TurnEnd) {
        self.end_task(end, None);
    }

    /// Drops the steps so far, which have been stored before.
    pub(super) fn discard(&mut self) {
        self.steps.clear();
        self.compacting = None;
    }

    fn push(&mut self, step: Step) {
        self.steps.extend(self.compacting.take().map(Step::Compacted));
        self.steps.push(step);
    }

    fn read_model(&mut self, context: &Value) {
        if let (Some(name), Some(window)) =
            (context["model"].as_str().filter(|name| !name.is_empty()), self.window)
        {
            self.steps.push(Step::Model(Model::new(name, window)));
        }
    }

    fn begin_task(&mut self, start: &Value) {
        self.window = Some(u64::from(count(&start["model_context_window"]))).filter(|&tokens| tokens > 0);
        let task = if start["turn_attribution"].is_null() { Task::Unattributed } else { Task::Attributed };
        self.task = Some(task).filter(|_| !self.wraps_a_review);
    }

    /// Counts the task as a turn. Called on a model call, a compaction or an error, which a `!command`
    /// never has.
    fn confirm_turn(&mut self) {
        if self.task.take_if(|task| *task == Task::Attributed).is_some() {
            self.push(Step::TurnBegan);
        }
    }

    fn end_turn(&mut self, event: &Value, unless_failed: TurnEnd) {
        let end = if event["error"].is_null() { unless_failed } else { TurnEnd::Failed };
        if event["error"]["codex_error_info"] == "context_window_exceeded" {
            self.confirm_turn();
            self.push(Step::Overflowed);
            self.trigger = Some(Trigger::Overflow);
        }
        self.end_task(end, event["duration_ms"].is_u64().then(|| count(&event["duration_ms"])));
    }

    fn end_task(&mut self, end: TurnEnd, duration_ms: Option<u32>) {
        if end == TurnEnd::Failed {
            self.confirm_turn();
        }
        (self.task, self.wraps_a_review) = (None, false);
        self.push(Step::TurnEnded { end, duration_ms });
    }

    fn read_items(&mut self, record: &Value) {
        for item in history(record) {
            if item.source() == Source::User && self.task.take().is_some() {
                self.push(Step::TurnBegan);
            }
            if item.source() == Source::Model {
                self.confirm_turn();
                let asks = item.tool_name() == Some("new_context");
                self.trigger =
                    if asks { Some(Trigger::Model) } else { self.trigger.filter(|&it| it == Trigger::Model) };
            }
            self.has_begun |= item.source() != Source::Instructions;
            self.push(Step::Item(item));
        }
    }

    fn read_usage(&mut self, usage: &Value) {
        self.confirm_turn();
        let tokens = |kind: &str| number(&usage[kind]);
        self.last_usage = Usage::new(tokens("input_tokens"), tokens("output_tokens"))
            .with_cache(tokens("cached_input_tokens"), tokens("cache_write_input_tokens"));
        self.push(Step::Spent(self.last_usage));
    }

    /// Codex repeats these counts, so they are never summed. After an overflow it writes a zero.
    fn read_token_count(&mut self, usage: &Value) {
        let tokens = count(&usage["total_tokens"]);
        if let Some(compacted) = self.compacting.as_mut().filter(|compacted| compacted.tokens_after == 0) {
            compacted.tokens_after = tokens;
        }
        if tokens > 0 {
            self.prompt_tokens = tokens.into();
        }
    }

    fn compact(&mut self, compacted: &Value) {
        self.confirm_turn();
        self.steps.extend(self.compacting.take().map(Step::Compacted));
        let asked = self.trigger.take().unwrap_or(Trigger::Auto);
        let wrote_a_summary = compacted["compaction_response_id"].is_string();
        self.compacting = Some(Compacted {
            strategy: strategy_of(compacted),
            trigger: if self.task == Some(Task::Unattributed) { Trigger::Manual } else { asked },
            tokens_before: saturated(self.prompt_tokens),
            tokens_after: 0,
            summary_tokens: if wrote_a_summary { saturated(self.last_usage.output_tokens) } else { 0 },
            duration_ms: 0,
            kept: kept_by_compaction(compacted),
        });
    }

    fn read_completed_item(&mut self, event: &Value) {
        let item = &event["item"];
        let duration_ms =
            saturated(number(&event["completed_at_ms"]).saturating_sub(number(&event["started_at_ms"])));
        let text = |key: &str| item[key].as_str().unwrap_or_default().to_owned();
        if item["type"] == "ContextCompaction" {
            let compacted = self.compacting.take();
            self.steps
                .extend(compacted.map(|compacted| Step::Compacted(Compacted { duration_ms, ..compacted })));
        } else if item["type"] == "EnteredReviewMode" {
            self.wraps_a_review = true;
        } else if item["type"] == "McpToolCall" && item["server"] == NOTES_SERVER {
            let failed = item["status"] != "completed";
            self.push(Step::ToolAnswered { call_id: text("id"), tool: text("tool"), failed, duration_ms });
        }
    }
}

/// Codex's instructions return in every window, and its reasoning is encrypted, so neither is worth keeping.
fn history(record: &Value) -> impl Iterator<Item = Item> {
    let items = record_items(record).filter(|_| record["payload"]["role"] != "developer");
    items.into_iter().flatten().filter(|item| !matches!(item.content(), Content::Opaque { .. }))
}

fn number(value: &Value) -> u64 {
    value.as_u64().unwrap_or(0)
}

fn count(value: &Value) -> u32 {
    saturated(number(value))
}

fn saturated(amount: u64) -> u32 {
    u32::try_from(amount).unwrap_or(u32::MAX)
}
