//! Reads a batch as the control plane receives it, and checks each event.

use std::borrow::Cow;

use serde::Deserialize;

use crate::batch::{AgentInfo, Batch, MAX_BATCH_BYTES, MAX_BATCH_EVENTS, MAX_ID_BYTES, Receipt, Rejection};
use crate::{Assignment, Event, EventKind, MetricValue, Strategy};

const MAX_ASSIGNMENTS: usize = 32;

/// A batch after checking. Every id in it is non-empty, short and free of control characters.
#[derive(Clone, Debug, PartialEq)]
pub struct ReceivedBatch {
    /// See [`Batch::batch_id`].
    pub batch_id: String,
    /// The sender. Its id may be empty.
    pub agent: Option<AgentInfo>,
    /// The events that passed.
    pub events: Vec<Event>,
    /// The events that did not.
    pub rejected: Vec<Rejection>,
}

impl ReceivedBatch {
    /// Reads a request's body. A bad event is rejected alone; only a bad envelope is an error.
    pub fn parse(body: &[u8]) -> Result<Self, BatchError> {
        if body.len() > MAX_BATCH_BYTES {
            return Err(BatchError::TooLarge);
        }
        let batch: Batch<'_> =
            serde_json::from_slice(body).map_err(|error| BatchError::Malformed(error.to_string()))?;
        if batch.events.len() > MAX_BATCH_EVENTS {
            return Err(BatchError::TooManyEvents(batch.events.len()));
        }
        check_envelope(&batch).map_err(BatchError::Malformed)?;

        let mut events = Vec::with_capacity(batch.events.len());
        let mut rejected = Vec::new();
        for (index, json) in batch.events.iter().enumerate() {
            match parse_event(json.get()) {
                Ok(event) => events.push(event),
                Err(error) => rejected.push(Rejection { index, error }),
            }
        }
        Ok(Self { batch_id: batch.batch_id, agent: batch.agent, events, rejected })
    }

    /// Rejects each event in which `check` finds a fault.
    pub fn reject(&mut self, check: impl Fn(&Event) -> Result<(), String>) {
        let (mut index, mut earlier) = (0, std::mem::take(&mut self.rejected).into_iter().peekable());
        self.events.retain(|event| {
            while let Some(rejection) = earlier.next_if(|rejection| rejection.index == index) {
                self.rejected.push(rejection);
                index += 1;
            }
            let fault = check(event).err().map(|error| Rejection { index, error });
            index += 1;
            fault.map(|rejection| self.rejected.push(rejection)).is_none()
        });
        self.rejected.extend(earlier);
    }

    /// The reply to this batch. A duplicate repeats the first reply, in case that one was lost.
    pub fn receipt(&self, duplicate: bool) -> Receipt {
        Receipt { accepted: self.events.len(), rejected: self.rejected.clone(), duplicate }
    }
}

/// Why a whole batch was refused.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum BatchError {
    /// Over [`MAX_BATCH_BYTES`].
    #[error("a batch holds at most 4 MiB after gunzip; send smaller batches")]
    TooLarge,
    /// Over [`MAX_BATCH_EVENTS`].
    #[error("a batch holds at most 1,000 events and this one has {0}; send smaller batches")]
    TooManyEvents(usize),
    /// Not a batch.
    #[error("expected a JSON object with `batch_id` and `events`: {0}")]
    Malformed(String),
}

/// The fields that every event has.
#[derive(Deserialize)]
#[serde(expecting = "an event")]
struct Header<'a> {
    #[serde(rename = "type", borrow)]
    kind: Cow<'a, str>,
    at: String,
    user: String,
    session: String,
    window: u32,
    strategy: Strategy,
    assignments: Vec<Assignment>,
    #[serde(default)]
    deployment: Option<String>,
    #[serde(default)]
    model: Option<String>,
    #[serde(default)]
    agent: Option<String>,
}

/// Reads the text twice, for the header and then the type's own fields. serde's `flatten` would do it
/// in one, but only by building a tree of every value first.
fn parse_event(json: &str) -> Result<Event, String> {
    let header: Header<'_> = read(json)?;
    let kind = match header.kind.as_ref() {
        "exposure" => EventKind::Exposure,
        "turn" => EventKind::Turn(read(json)?),
        "compaction" => EventKind::Compaction(read(json)?),
        "recall" => EventKind::Recall(read(json)?),
        "window_switch" => EventKind::WindowSwitch(read(json)?),
        "retrieval" => EventKind::Retrieval(read(json)?),
        "outcome" => EventKind::Outcome(read(json)?),
        "metric" => EventKind::Metric(read(json)?),
        _ => {
            return Err(
                "`type` must be exposure, turn, compaction, window_switch, retrieval, outcome or metric"
                    .into(),
            );
        }
    };
    let Header { at, user, session, window, strategy, assignments, deployment, model, agent, .. } = header;
    let event = Event { kind, at, user, session, window, strategy, assignments, deployment, model, agent };
    check_event(&event)?;
    Ok(event)
}

fn read<'a, T: Deserialize<'a>>(json: &'a str) -> Result<T, String> {
    serde_json::from_str(json)
        .map_err(|error| error.to_string().replace("expected u32", "expected a whole number below 2^32"))
}

fn check_envelope(batch: &Batch<'_>) -> Result<(), String> {
    check_id("batch_id", &batch.batch_id)?;
    let Some(agent) = &batch.agent else { return Ok(()) };
    check_name("agent.id", &agent.id)?;
    check_name("agent.version", agent.version.as_deref().unwrap_or_default())
}

fn check_event(event: &Event) -> Result<(), String> {
    check_name("at", &event.at)?;
    check_id("user", &event.user)?;
    check_id("session", &event.session)?;
    check_name("model", event.model.as_deref().unwrap_or_default())?;
    check_name("agent", event.agent.as_deref().unwrap_or_default())?;
    check_name("deployment", event.deployment.as_deref().unwrap_or_default())?;
    if event.window == 0 {
        return Err("`window` counts from 1".into());
    }
    check_assignments(&event.assignments)?;
    match &event.kind {
        EventKind::Turn(turn) if turn.cached_tokens > turn.input_tokens => {
            Err("`cached_tokens` is over `input_tokens`, which must include them".into())
        }
        EventKind::Retrieval(retrieval) => check_name("tool", &retrieval.tool),
        kind => kind.as_feedback().map_or(Ok(()), |feedback| feedback.check_ids(&event.session)),
    }
}

impl MetricValue {
    /// Checks its names, and the id of the session that it is about.
    pub fn check_ids(&self, session: &str) -> Result<(), String> {
        check_id("session", session)?;
        check_id("metric", &self.metric)?;
        self.id.as_deref().map_or(Ok(()), |id| check_id("id", id))
    }
}

fn check_assignments(assignments: &[Assignment]) -> Result<(), String> {
    if assignments.len() > MAX_ASSIGNMENTS {
        return Err(format!("an event has at most {MAX_ASSIGNMENTS} assignments"));
    }
    for (index, assignment) in assignments.iter().enumerate() {
        check_id("rollout", &assignment.rollout)?;
        if assignment.attempt == 0 || assignment.stage == 0 {
            return Err("`attempt` and `stage` count from 1".into());
        }
        if assignments.iter().take(index).any(|earlier| earlier.rollout == assignment.rollout) {
            return Err("an event has one assignment for each rollout".into());
        }
    }
    Ok(())
}

fn check_id(field: &str, id: &str) -> Result<(), String> {
    if id.is_empty() {
        return Err(format!("`{field}` is empty"));
    }
    check_name(field, id)
}

fn check_name(field: &str, name: &str) -> Result<(), String> {
    if name.len() > MAX_ID_BYTES {
        return Err(format!("`{field}` is over the limit of {MAX_ID_BYTES} bytes"));
    }
    // PostgreSQL refuses a NUL in text, which would fail every batch committed with this one.
    if name.bytes().any(|byte| byte.is_ascii_control()) {
        return Err(format!("`{field}` holds a control character"));
    }
    Ok(())
}
