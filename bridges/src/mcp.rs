//! The history and notes tools, served over MCP. The SDK implements them.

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
use transom_sdk::{
    Agent, Archive, Client, Config, ErrorKind, Model, SessionBuilder, ToolCall, ToolOutput, ToolSpec,
};

/// Codex calls this tool as each window opens, though the tool is not listed.
const THREAD_HINT: &str = "thread_hint";
/// The model of a session that holds only notes.
const PLACEHOLDER_MODEL: (&str, u64) = ("mcp", 1_000_000);

/// Answers tool calls. `thread` is the thread id that Codex sends with each call; other clients send none.
pub(crate) trait ToolHandler: Send + Sync + 'static {
    fn call(&self, thread: Option<&str>, call: &ToolCall) -> impl Future<Output = Result<ToolOutput>> + Send;

    /// The text that opens a new window. Codex would show an error to the model, so a failure gives `None`.
    fn hint(&self, _thread: Option<&str>) -> impl Future<Output = Option<String>> + Send {
        async { None }
    }
}

/// Serves one client until it leaves.
pub(crate) async fn serve(
    tools: Vec<ToolSpec>,
    handler: impl ToolHandler,
    pipes: (impl AsyncRead + Send + Unpin + 'static, impl AsyncWrite + Send + Unpin + 'static),
) -> Result<()> {
    match (Server { tools, handler }).serve(pipes).await {
        Err(ServerInitializeError::ConnectionClosed(_)) => Ok(()),
        started => Ok(started.context("the client does not speak MCP")?.waiting().await.map(drop)?),
    }
}

/// Serves the local store on stdio, until the client leaves. Every call goes to `session`, if that is given.
///
/// A session that does not exist is created: `before_create` may refuse its id, and `after_create` is told
/// it.
pub async fn serve_stored(
    session: Option<String>,
    before_create: fn(&str) -> Result<()>,
    after_create: fn(&str),
) -> Result<()> {
    let client = Client::builder().offline().build().await?;
    let default_id = format!("mcp-{}", uuid::Uuid::now_v7());
    let owner = Config::load()?.named_user().map(str::to_owned);
    let stored = StoredSessions { client, owner, chosen: session, default_id, before_create, after_create };
    if let Some(id) = &stored.chosen {
        stored.open(id).await?;
    }
    serve(Archive::tool_specs(), stored, rmcp::transport::stdio()).await
}

/// Unless a session was chosen, each thread or process has its own, which its first call creates.
struct StoredSessions {
    client: Client,
    /// The user that the config names.
    owner: Option<String>,
    chosen: Option<String>,
    default_id: String,
    before_create: fn(&str) -> Result<()>,
    after_create: fn(&str),
}

impl StoredSessions {
    async fn open(&self, id: &str) -> Result<Archive> {
        match self.client.archive(id).await {
            Err(error) if error.kind() == ErrorKind::NotFound => {
                (self.before_create)(id)?;
                let model = Model::new(PLACEHOLDER_MODEL.0, PLACEHOLDER_MODEL.1);
                let session = self.client.session(&Agent::new(model)).id(id);
                self.owner.iter().fold(session, SessionBuilder::user).open().await?;
                (self.after_create)(id);
                Ok(self.client.archive(id).await?)
            }
            found => Ok(found?),
        }
    }
}

impl ToolHandler for StoredSessions {
    async fn call(&self, thread: Option<&str>, call: &ToolCall) -> Result<ToolOutput> {
        let thread_id = thread.map(|thread| format!("mcp-{thread}"));
        let id = self.chosen.as_ref().or(thread_id.as_ref()).unwrap_or(&self.default_id);
        Ok(self.open(id).await?.call_tool(call).await?)
    }
}

struct Server<S> {
    tools: Vec<ToolSpec>,
    handler: S,
}

impl<S: ToolHandler> ServerHandler for Server<S> {
    fn get_info(&self) -> ServerConfig {
        let program = Implementation::new("transom", env!("CARGO_PKG_VERSION"));
        ServerConfig::new(ServerCapabilities::builder().enable_tools().build()).with_server_info(program)
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        Ok(ListToolsResult::with_all_items(self.tools.iter().map(mcp_tool).collect()))
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let meta = |key| context.meta.get(key).and_then(Value::as_str);
        if request.name == THREAD_HINT {
            let hint = self.handler.hint(meta("threadId")).await;
            return Ok(CallToolResult::success(hint.into_iter().map(ContentBlock::text).collect()).into());
        }
        if !self.tools.iter().any(|tool| tool.name() == request.name) {
            return Err(ErrorData::invalid_params(format!("there is no tool `{}`", request.name), None));
        }
        let arguments = Value::Object(request.arguments.unwrap_or_default()).to_string();
        let call = ToolCall::new(meta("callId").unwrap_or_default(), request.name, arguments);
        let output = self.handler.call(meta("threadId"), &call).await;
        let output = output.unwrap_or_else(|error| ToolOutput::error(format!("{error:#}")));
        let result = if output.is_error() { CallToolResult::error } else { CallToolResult::success };
        Ok(result(vec![ContentBlock::text(output.text())]).into())
    }
}

/// Without annotations, clients ask before each call.
fn mcp_tool(spec: &ToolSpec) -> Tool {
    let access = Access::of(spec.name());
    let annotations = ToolAnnotations::new()
        .read_only(access == Access::Reads)
        .destructive(access == Access::Replaces)
        .open_world(false);
    let schema = spec.parameters().as_object().cloned().unwrap_or_default();
    Tool::new(spec.name().to_owned(), spec.description().to_owned(), schema).annotate(annotations)
}
