//! What the other program did.

use transom_events::{Strategy, Trigger};

use super::TurnEnd;
use crate::item::Item;
use crate::model::Model;
use crate::request::Usage;

/// One thing that happened in a mirrored conversation.
#[derive(Clone, Debug, PartialEq)]
pub enum Step {
    /// The model that it uses from now on.
    Model(Model),
    /// A turn began. The first user's message that follows is its request.
    TurnBegan,
    /// A message, a tool call or a result. A result may leave its tool's name empty.
    Item(Item),
    /// The model answered a call.
    Spent(Usage),
    /// The provider refused a request as too long.
    Overflowed,
    /// A call of a history or notes tool came back, whether or not it reached the mirror.
    ToolAnswered {
        /// The id that [`Mirror::call_tool`](super::Mirror::call_tool) saw, if it saw the call.
        call_id: String,
        /// The tool's name.
        tool: String,
        /// The model got an error.
        failed: bool,
        /// From call to result.
        duration_ms: u32,
    },
    /// A new window replaced the old one.
    Compacted(Compacted),
    /// The open turn ended, if there was one.
    TurnEnded {
        /// How the turn ended.
        end: TurnEnd,
        /// How long the turn took. If `None`, it lasted until now.
        duration_ms: Option<u32>,
    },
}

/// A compaction that made a window.
#[derive(Clone, Debug, PartialEq)]
pub struct Compacted {
    /// The strategy that made the window.
    pub strategy: Strategy,
    /// What started it.
    pub trigger: Trigger,
    /// The prompt's size before.
    pub tokens_before: u32,
    /// The prompt's size after.
    pub tokens_after: u32,
    /// Tokens that the model wrote for it.
    pub summary_tokens: u32,
    /// From start to end.
    pub duration_ms: u32,
    /// What the new window has of the conversation, or `None` if that cannot be read.
    pub kept: Option<String>,
}
