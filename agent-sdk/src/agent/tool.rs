//! The host's tools, for the managed loop to run.

use futures_util::future::BoxFuture;

use crate::item::{ToolCall, ToolOutput, ToolSpec};

/// A tool that [`Session::turn`](crate::Session::turn) runs for the model.
pub trait Tool: Send + Sync + 'static {
    /// What the model is told about it.
    fn spec(&self) -> ToolSpec;

    /// Runs one call. A failure is an output too, [`ToolOutput::error`], which the model reads.
    fn call(&self, call: &ToolCall) -> impl Future<Output = ToolOutput> + Send;
}

pub(crate) trait BoxedTool: Send + Sync {
    fn call<'a>(&'a self, call: &'a ToolCall) -> BoxFuture<'a, ToolOutput>;
}

impl<T: Tool> BoxedTool for T {
    fn call<'a>(&'a self, call: &'a ToolCall) -> BoxFuture<'a, ToolOutput> {
        Box::pin(Tool::call(self, call))
    }
}
