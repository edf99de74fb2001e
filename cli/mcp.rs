//! The history and notes tools, framed as an MCP server. What they do is the SDK's.

use anyhow::{Context, Result};
use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock, Implementation, ListToolsResult,
    PaginatedRequestParams, ServerCapabilities, ServerConfig, Tool, ToolAnnotations,
};
use rmcp::service::{RequestContext, ServerInitializeError};
use rmcp::{ErrorData, RoleServer, ServerHandler, ServiceExt};
use serde_json::Value;
use tokio::io::{AsyncRead, AsyncWrite};
use transom_sdk::mirror::Access;
use transom_sdk::{ToolCall, ToolOutput, ToolSpec};

/// Codex calls it as each window opens, though it is not listed.
const THREAD_HINT: &str = "thread_hint";

/// Where calls go. `thread` is what Codex names in each call; other clients name none.
pub(crate) trait Sessions: Send + Sync + 'static {
    fn call(&self, thread: Option<&str>, call: &ToolCall) -> impl Future<Output = Result<ToolOutput>> + Send;

    /// Codex shows the model even an error, so there is none: a failure gives no text.
    fn hint(&self, _thread: Option<&str>) -> impl Future<Output = Option<String>> + Send {
        async { None }
    }
}

/// Serves one client until it leaves.
pub(crate) async fn serve(
    tools: Vec<ToolSpec>,
    sessions: impl Sessions,
    pipes: (impl AsyncRead + Send + Unpin + 'static, impl AsyncWrite + Send + Unpin + 'static),
) -> Result<()> {
    match (Server { tools, sessions }).serve(pipes).await {
        Err(ServerInitializeError::ConnectionClosed(_)) => Ok(()),
        started => Ok(started.context("the client does not speak MCP")?.waiting().await.map(drop)?),
    }
}

struct Server<S> {
    tools: Vec<ToolSpec>,
    sessions: S,
}

impl<S: Sessions> ServerHandler for Server<S> {
    fn get_info(&self) -> ServerConfig {
        let program = Implementation::new("transom", env!("CARGO_PKG_VERSION"));
        ServerConfig::new(ServerCapabilities::builder().enable_tools().build()).with_server_info(program)
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        Ok(ListToolsResult::with_all_items(self.tools.iter().map(listed).collect()))
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let meta = |key| context.meta.get(key).and_then(Value::as_str);
        if request.name == THREAD_HINT {
            let hint = self.sessions.hint(meta("threadId")).await;
            return Ok(CallToolResult::success(hint.into_iter().map(ContentBlock::text).collect()).into());
        }
        if !self.tools.iter().any(|tool| tool.name() == request.name) {
            return Err(ErrorData::invalid_params(format!("there is no tool `{}`", request.name), None));
        }
        let arguments = Value::Object(request.arguments.unwrap_or_default()).to_string();
        let call = ToolCall::new(meta("callId").unwrap_or_default(), request.name, arguments);
        let output = self.sessions.call(meta("threadId"), &call).await;
        let output = output.unwrap_or_else(|error| ToolOutput::error(format!("{error:#}")));
        let result = if output.is_error() { CallToolResult::error } else { CallToolResult::success };
        Ok(result(vec![ContentBlock::text(output.text())]).into())
    }
}

/// Without annotations, clients ask before each call.
fn listed(spec: &ToolSpec) -> Tool {
    let access = Access::of(spec.name());
    let annotations = ToolAnnotations::new()
        .read_only(access == Access::Reads)
        .destructive(access == Access::Replaces)
        .open_world(false);
    let schema = spec.parameters().as_object().cloned().unwrap_or_default();
    Tool::new(spec.name().to_owned(), spec.description().to_owned(), schema).annotate(annotations)
}
