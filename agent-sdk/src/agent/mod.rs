//! What a host tells the SDK about its agent.

mod hooks;
mod tool;

use std::fmt;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use crate::error::{Error, ErrorKind, Result};
use crate::item::ToolSpec;
use crate::model::{BuiltIn, Model};
use crate::provider::{BoxedProvider, Provider};
use crate::window::setup::{Outline, Proxied};
use hooks::BoxedHooks;
pub use hooks::{Compaction, CompactionStatus, Hooks, SessionEvent, Verdict};
use tool::BoxedTool;
pub use tool::Tool;

/// A model, its instructions and its tools. Cheap to clone, and shared by any number of sessions.
#[derive(Clone)]
pub struct Agent(pub(crate) Arc<AgentParts>);

#[derive(Clone)]
pub(crate) struct AgentParts {
    pub model: Model,
    pub instructions: String,
    pub pinned: Vec<String>,
    pub project_files: Vec<PathBuf>,
    pub tools: Vec<(ToolSpec, Option<Arc<dyn BoxedTool>>)>,
    pub hooks: Vec<Arc<dyn BoxedHooks>>,
    pub provider: Option<Arc<dyn BoxedProvider>>,
    #[cfg_attr(not(feature = "otel"), allow(dead_code))]
    pub provider_name: Option<String>,
    pub max_model_calls: u32,
    pub retries: u32,
    pub turn_timeout: Duration,
    pub compaction_timeout: Duration,
    pub proxied: Option<Proxied>,
}

impl Agent {
    /// An agent with no instructions and no tools of its own.
    pub fn new(model: Model) -> Self {
        Self(Arc::new(AgentParts {
            model,
            instructions: String::new(),
            pinned: Vec::new(),
            project_files: Vec::new(),
            tools: Vec::new(),
            hooks: Vec::new(),
            provider: None,
            provider_name: None,
            max_model_calls: 1_000,
            retries: 2,
            turn_timeout: Duration::from_mins(15),
            compaction_timeout: Duration::from_mins(5),
            proxied: None,
        }))
    }

    fn with(mut self, change: impl FnOnce(&mut AgentParts)) -> Self {
        change(Arc::make_mut(&mut self.0));
        self
    }

    /// The system prompt. Like pinned rules and project files, it is never summarised, and a change
    /// reaches a running session at its next turn.
    #[must_use]
    pub fn instructions(self, text: impl Into<String>) -> Self {
        self.with(|agent| agent.instructions = text.into())
    }

    /// Adds a rule that every window holds word for word.
    #[must_use]
    pub fn pin(self, rule: impl Into<String>) -> Self {
        self.with(|agent| agent.pinned.push(rule.into()))
    }

    /// Adds a file such as `AGENTS.md`, read anew for each turn and window. It need not exist.
    #[must_use]
    pub fn project_file(self, path: impl Into<PathBuf>) -> Self {
        self.with(|agent| agent.project_files.push(path.into()))
    }

    /// Adds a tool for [`Session::turn`](crate::Session::turn) to run.
    #[must_use]
    pub fn tool(self, tool: impl Tool) -> Self {
        self.with(|agent| agent.tools.push((tool.spec(), Some(Arc::new(tool)))))
    }

    /// Adds a tool that the host runs in its own loop.
    #[must_use]
    pub fn tool_spec(self, spec: ToolSpec) -> Self {
        self.with(|agent| agent.tools.push((spec, None)))
    }

    /// Adds hooks. They run in the order added, and any of them can veto.
    #[must_use]
    pub fn hooks(self, hooks: impl Hooks) -> Self {
        self.with(|agent| agent.hooks.push(Arc::new(hooks)))
    }

    /// Sets what [`Session::turn`](crate::Session::turn) sends its requests to.
    #[must_use]
    pub fn provider(self, provider: impl Provider) -> Self {
        self.with(|agent| agent.provider = Some(Arc::new(provider)))
    }

    /// Says who serves the model, such as `anthropic` or `aws.bedrock`, for OpenTelemetry's
    /// `gen_ai.provider.name`. The default is [`Provider::name`], or else `unknown`.
    #[must_use]
    pub fn provider_name(self, name: impl Into<String>) -> Self {
        self.with(|agent| agent.provider_name = Some(name.into()))
    }

    /// Fails a turn after this many model calls. The default is 1,000.
    #[must_use]
    pub fn max_model_calls(self, calls: u32) -> Self {
        self.with(|agent| agent.max_model_calls = calls)
    }

    /// How often a request is made again after a transient error. The default is 2.
    #[must_use]
    pub fn retries(self, retries: u32) -> Self {
        self.with(|agent| agent.retries = retries)
    }

    /// How long one model call of a turn may take. The default is 15 minutes.
    #[must_use]
    pub fn turn_timeout(self, timeout: Duration) -> Self {
        self.with(|agent| agent.turn_timeout = timeout)
    }

    /// How long one model call of a compaction may take. The default is 5 minutes.
    #[must_use]
    pub fn compaction_timeout(self, timeout: Duration) -> Self {
        self.with(|agent| agent.compaction_timeout = timeout)
    }
}

impl AgentParts {
    pub(crate) fn specs(&self) -> impl Iterator<Item = &ToolSpec> {
        self.tools.iter().map(|(spec, _)| spec)
    }

    pub(crate) fn endpoint(&self) -> String {
        self.provider.as_ref().map(|provider| provider.endpoint()).unwrap_or_default()
    }

    pub(crate) fn outline(&self) -> Outline {
        Outline {
            model: self.model.clone(),
            endpoint: self.endpoint(),
            sections: self.sections(),
            tools: self.specs().cloned().collect(),
            proxied: self.proxied,
        }
    }

    pub(crate) fn sections(&self) -> Vec<String> {
        [&self.instructions].into_iter().chain(&self.pinned).cloned().collect()
    }

    pub(crate) fn check(&self) -> Result<()> {
        let checked = self.model.check().and_then(|()| self.check_tools());
        checked.map_err(|message| Error::new(ErrorKind::Config, message))
    }

    fn check_tools(&self) -> Result<(), String> {
        for (index, name) in self.specs().map(ToolSpec::name).enumerate() {
            let portable = name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_-".contains(&byte));
            if !portable || !(1..=64).contains(&name.len()) {
                return Err(format!("the tool name `{name}` must be 1 to 64 letters, digits, `_` or `-`"));
            }
            if BuiltIn::named(name).is_some() {
                return Err(format!("`{name}` is a built-in tool; give yours another name"));
            }
            if self.specs().take(index).any(|earlier| earlier.name() == name) {
                return Err(format!("two tools are named `{name}`"));
            }
        }
        Ok(())
    }
}

impl fmt::Debug for Agent {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let tools: Vec<_> = self.0.specs().map(ToolSpec::name).collect();
        formatter
            .debug_struct("Agent")
            .field("model", &self.0.model)
            .field("tools", &tools)
            .finish_non_exhaustive()
    }
}
