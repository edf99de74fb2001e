//! What a host sees of a session, and where it can step in.

use futures_util::future::BoxFuture;
use serde::Serialize;
use transom_events::{CompactionOutcome, Strategy, Trigger};

use crate::item::{ToolCall, ToolOutput};
use transom_events::Turn as TurnReport;

/// Callbacks for either loop. A compaction, by any strategy and for any reason, runs
/// `pre_compact`, *started*, *completed* or *failed*, then `post_compact`.
pub trait Hooks: Send + Sync + 'static {
    /// Runs before a compaction. A vetoed one is offered again before the next model call, except
    /// that vetoing [`Trigger::Overflow`] fails the turn as "context full".
    fn pre_compact(&self, _compaction: &Compaction) -> impl Future<Output = Verdict> + Send {
        async { Verdict::Proceed }
    }

    /// Runs after a compaction has completed or failed.
    fn post_compact(&self, _compaction: &Compaction) -> impl Future<Output = ()> + Send {
        async {}
    }

    /// Sees each event as it happens. It must not block.
    fn on_event(&self, _event: &SessionEvent) {}
}

pub(crate) trait BoxedHooks: Send + Sync {
    fn pre_compact<'a>(&'a self, compaction: &'a Compaction) -> BoxFuture<'a, Verdict>;
    fn post_compact<'a>(&'a self, compaction: &'a Compaction) -> BoxFuture<'a, ()>;
    fn on_event(&self, event: &SessionEvent);
}

impl<T: Hooks> BoxedHooks for T {
    fn pre_compact<'a>(&'a self, compaction: &'a Compaction) -> BoxFuture<'a, Verdict> {
        Box::pin(Hooks::pre_compact(self, compaction))
    }

    fn post_compact<'a>(&'a self, compaction: &'a Compaction) -> BoxFuture<'a, ()> {
        Box::pin(Hooks::post_compact(self, compaction))
    }

    fn on_event(&self, event: &SessionEvent) {
        Hooks::on_event(self, event);
    }
}

/// The answer of [`Hooks::pre_compact`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Verdict {
    /// Compact.
    Proceed,
    /// Leave the window as it is.
    Veto,
}

/// Something that happened in a session. As JSON, `type` holds the variant's name in snake case.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(tag = "type", rename_all = "snake_case")]
#[non_exhaustive]
pub enum SessionEvent {
    /// The model wrote some text. Only [`Session::turn`](crate::Session::turn) gives these.
    #[non_exhaustive]
    Text {
        /// The new text.
        delta: String,
    },
    /// The model called a tool, the host's or a built-in one.
    #[non_exhaustive]
    ToolStarted {
        /// The call.
        call: ToolCall,
    },
    /// A tool answered.
    #[non_exhaustive]
    ToolFinished {
        /// The call.
        call: ToolCall,
        /// The whole answer, of which the model may see less.
        output: ToolOutput,
    },
    /// A compaction started, completed or failed.
    ContextCompaction(Compaction),
    /// The turn is over.
    TurnEnded(TurnReport),
    /// Something was ignored, corrected or tried again.
    #[non_exhaustive]
    Warning {
        /// One sentence for a person.
        message: String,
    },
}

/// One compaction, at some point in its life.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Compaction {
    /// How far it has come.
    pub status: CompactionStatus,
    /// The session's id.
    pub session: String,
    /// The window that it ends, counted from 1.
    pub window: u32,
    /// The strategy that the flags chose.
    pub strategy: Strategy,
    /// What started it.
    pub trigger: Trigger,
    /// The prompt's size before.
    pub tokens_before: u64,
    /// The prompt's size after, once it has completed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tokens_after: Option<u64>,
    /// How it ended, once it has.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub outcome: Option<CompactionOutcome>,
    /// Why it failed or fell back.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub problem: Option<String>,
}

/// How far a [`Compaction`] has come.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum CompactionStatus {
    /// It is about to run.
    Started,
    /// A new window is stored, and the next request fits it.
    Completed,
    /// The old window stands.
    Failed,
}
