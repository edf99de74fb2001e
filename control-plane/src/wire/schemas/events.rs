use serde::Serialize;
use utoipa::ToSchema;

/// Events from one agent: at most 4 MiB after gunzip. Unknown fields are ignored.
#[derive(ToSchema)]
pub(crate) struct Batch {
    /// A batch counts once, however often this id arrives from any agent.
    #[schema(min_length = 1, max_length = 128)]
    batch_id: String,
    agent: Option<Agent>,
    /// One that does not fit the schema is rejected alone.
    #[schema(max_items = 1000)]
    events: Vec<Event>,
}

/// The program that sent a batch.
#[derive(ToSchema)]
struct Agent {
    /// Tells one installation from another.
    #[schema(max_length = 128, required = false)]
    id: String,
    #[schema(max_length = 128)]
    version: Option<String>,
    /// The revision of the flags that it follows.
    revision: Option<u64>,
    /// Its sessions are replayed transcripts, which hold a rollout's gate.
    replayed: Option<bool>,
}

/// One thing that happened in a session. Counts are below 2^32, and 0 if left out.
#[derive(Serialize, ToSchema)]
struct Event {
    #[serde(flatten)]
    kind: EventKind,
    /// By the agent's clock, in RFC 3339. It decides nothing.
    #[schema(max_length = 128)]
    at: String,
    /// An opaque stand-in for the user's id.
    #[schema(min_length = 1, max_length = 128)]
    user: String,
    #[schema(min_length = 1, max_length = 128)]
    session: String,
    /// The context window.
    #[schema(minimum = 1)]
    window: u32,
    /// The strategy in force, such as `summary` or `fresh_window`.
    strategy: String,
    /// Those that the window opened with.
    #[schema(max_items = 32)]
    assignments: Vec<Assignment>,
    /// The deployment whose flags made `assignments`. Any other ignores them.
    #[schema(max_length = 128)]
    deployment: Option<String>,
    #[schema(max_length = 128)]
    model: Option<String>,
}

/// An event's `type`, with that type's own fields.
#[derive(Serialize, ToSchema)]
#[serde(tag = "type", rename_all = "snake_case")]
enum EventKind {
    /// A session opened, or its assignments changed.
    Exposure,
    Turn(Turn),
    Compaction(Compaction),
    WindowSwitch(WindowSwitch),
    Retrieval(Retrieval),
    /// The host's own verdict on a task.
    Outcome {
        success: bool,
    },
}

/// One user request and all the work that it caused.
#[derive(Default, Serialize, ToSchema)]
#[serde(default)]
struct Turn {
    failed: bool,
    /// Stopped before it had an answer. A turn that also failed counts only as failed.
    cancelled: bool,
    duration_ms: u32,
    model_calls: u32,
    tool_calls: u32,
    repeated_calls: u32,
    overflows: u32,
    /// Cached tokens included.
    input_tokens: u32,
    cached_tokens: u32,
    cache_write_tokens: u32,
    output_tokens: u32,
}

/// One attempt to replace a full window, by any strategy.
#[derive(Default, Serialize, ToSchema)]
#[serde(default)]
struct Compaction {
    /// `auto`, `manual`, `model` or `overflow`.
    trigger: String,
    /// `ok`, `fallback`, `failed` or `vetoed`.
    outcome: String,
    tokens_before: u32,
    tokens_after: u32,
    summary_tokens: u32,
    duration_ms: u32,
    /// Left out where it cannot be known.
    identifiers_lost: Option<u32>,
}

/// The opening of a fresh window, reported in addition to its compaction.
#[derive(Default, Serialize, ToSchema)]
#[serde(default)]
struct WindowSwitch {
    /// As for a compaction.
    trigger: String,
    notes_written: u32,
    carried_tokens: u32,
}

/// One search or read of history or notes.
#[derive(Default, Serialize, ToSchema)]
#[serde(default)]
struct Retrieval {
    #[schema(max_length = 128)]
    tool: String,
    miss: bool,
    hits: u32,
    tokens: u32,
    truncated: bool,
    first_in_window: bool,
    duration_ms: u32,
}

/// A unit's place in one rollout.
#[derive(Serialize, ToSchema)]
pub(crate) struct Assignment {
    #[schema(min_length = 1, max_length = 128)]
    rollout: String,
    #[schema(minimum = 1)]
    attempt: u32,
    #[schema(minimum = 1)]
    stage: u32,
    arm: Arm,
    /// Why it is excluded, such as `opted_out`, `opted_in`, `unsupported` or `no_effect`.
    #[schema(nullable = false)]
    reason: Option<String>,
}

/// An assignment's fields, all four or none.
#[derive(ToSchema)]
pub(crate) struct OptionalAssignment {
    #[schema(required = false)]
    rollout: String,
    #[schema(required = false)]
    attempt: u32,
    #[schema(required = false)]
    stage: u32,
    #[schema(required = false)]
    arm: Arm,
}

/// A unit's side in a rollout. An excluded unit is not compared.
#[derive(Serialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Arm {
    Treatment,
    Control,
    Excluded,
}

/// The reply to a stored batch.
#[derive(ToSchema)]
pub(crate) struct Receipt {
    /// How many events passed the checks.
    accepted: usize,
    rejected: Vec<Rejection>,
    /// The batch had been stored before, so nothing was counted now.
    duplicate: bool,
}

/// An event that was left out of its batch.
#[derive(ToSchema)]
struct Rejection {
    /// Its position in `events`, from 0.
    index: usize,
    /// What is wrong with it.
    error: String,
}
