//! The parameters of `open`: an agent, its model server, and whose session it is.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::Duration;

use serde::Deserialize;
use serde_json::json;
use transom_sdk::flags::Value;
use transom_sdk::{
    Agent, Api, Client, Deltas, Hooks, Item, Model, Provider, ProviderError, Reply, Request, SessionBuilder,
    ToolSpec,
};
use url::Url;

use super::call::Params;
use super::error::RpcError;
use super::rpc::Json;

pub(super) struct OpenParams {
    pub(super) server: ModelServer,
    agent: Agent,
    pub(super) resume: bool,
    history: Vec<Item>,
    fork: Option<Fork>,
    pub(super) user: Option<String>,
    attributes: BTreeMap<String, Value>,
    flags: BTreeMap<String, Value>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Fork {
    session: String,
    item: u64,
}

/// Other fields, such as `cache_control`, are refused because they would not reach the model.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Tool {
    name: String,
    description: String,
    /// As written, so that its keys keep their order.
    parameters: Json,
    strict: Option<bool>,
}

impl OpenParams {
    pub(super) fn read(params: &mut Params<'_>) -> Result<Self, RpcError> {
        let server = ModelServer::read(params)?;
        Ok(Self {
            agent: agent(model(params, server.api)?, params)?.provider(server.clone()),
            resume: params.or_default("resume")?,
            history: history(params, server.api)?,
            server,
            fork: params.optional("fork")?,
            user: params.optional("user")?,
            attributes: params.or_default("attributes")?,
            flags: params.or_default("flags")?,
        })
    }

    pub(super) fn is_fork(&self) -> bool {
        self.fork.is_some()
    }

    pub(super) fn session(self, client: &Client, hooks: impl Hooks) -> SessionBuilder {
        let mut session = client.session(&self.agent.hooks(hooks)).history(self.history);
        if self.resume {
            session = session.resume();
        }
        if let Some(fork) = self.fork {
            session = session.fork(fork.session, fork.item);
        }
        if let Some(user) = self.user {
            session = session.user(user);
        }
        for (name, value) in self.attributes {
            session = session.attribute(name, value);
        }
        for (key, value) in self.flags {
            session = session.flag(key, value);
        }
        session
    }
}

fn history(params: &mut Params<'_>, api: Api) -> Result<Vec<Item>, RpcError> {
    let mut items = Vec::new();
    for (index, message) in params.or_default::<Vec<serde_json::Value>>("history")?.iter().enumerate() {
        let unread =
            || RpcError::invalid_params(&format!("`history[{index}]` is not a message of this `api`"));
        items.extend(api.items(message).ok_or_else(unread)?);
    }
    Ok(items)
}

fn model(params: &mut Params<'_>, api: Api) -> Result<Model, RpcError> {
    let mut model = Model::new(params.required::<String>("model")?, params.required("context_window")?);
    if let Some(tokens) = params.optional("max_output_tokens")? {
        model = model.max_output_tokens(tokens);
    }
    match params.optional("provider_compaction")? {
        Some(_) if api == Api::Chat => {
            Err(RpcError::invalid_params("Chat Completions has no provider compaction"))
        }
        Some(how) => Ok(model.provider_compaction(how)),
        None => Ok(model),
    }
}

fn agent(model: Model, params: &mut Params<'_>) -> Result<Agent, RpcError> {
    let mut agent = Agent::new(model).instructions(params.or_default::<String>("instructions")?);
    agent = params.or_default::<Vec<String>>("pinned")?.into_iter().fold(agent, Agent::pin);
    agent = params.or_default::<Vec<PathBuf>>("project_files")?.into_iter().fold(agent, Agent::project_file);
    for Tool { name, description, parameters, strict } in params.or_default::<Vec<Tool>>("tools")? {
        let spec = ToolSpec::from_json(name, description, parameters.get())
            .map_err(|error| RpcError::invalid_params(&format!("`tools`: {error}")))?;
        agent = agent.tool_spec(spec.strict(strict.unwrap_or_default()));
    }
    if let Some(calls) = params.optional("max_model_calls")? {
        agent = agent.max_model_calls(calls);
    }
    if let Some(retries) = params.optional("retries")? {
        agent = agent.retries(retries);
    }
    if let Some(milliseconds) = params.optional("turn_timeout_ms")? {
        agent = agent.turn_timeout(Duration::from_millis(milliseconds));
    }
    if let Some(milliseconds) = params.optional("compaction_timeout_ms")? {
        agent = agent.compaction_timeout(Duration::from_millis(milliseconds));
    }
    Ok(agent)
}

/// Where the host sends its requests. The sidecar never connects to it.
#[derive(Clone)]
pub(super) struct ModelServer {
    pub(super) api: Api,
    /// `None` means the API's own server: OpenAI's or Anthropic's.
    url: Option<Url>,
}

impl ModelServer {
    fn read(params: &mut Params<'_>) -> Result<Self, RpcError> {
        let parse = |text: String| {
            let url = Url::parse(&text).ok().filter(Url::has_host);
            url.ok_or_else(|| {
                RpcError::invalid_params("`base_url` is a URL such as http://127.0.0.1:8080/v1")
            })
        };
        Ok(Self { api: params.required("api")?, url: params.optional("base_url")?.map(parse).transpose()? })
    }

    /// The same for each way to write one server's URL, and without any password or query.
    fn canonical_url(&self) -> String {
        let Some(url) = &self.url else {
            let owner = if self.api == Api::Anthropic { "api.anthropic.com" } else { "api.openai.com" };
            return format!("https://{owner}/v1");
        };
        // Anthropic's clients leave the version out of their base URL.
        let path = Some(url.path().trim_end_matches('/')).filter(|path| !path.is_empty());
        url.origin().ascii_serialization() + path.unwrap_or("/v1")
    }

    pub(super) fn encode(&self, request: &Request) -> String {
        match self.url.as_ref().and_then(Url::host_str) {
            Some(host) => self.api.encode_for(request, host),
            None => self.api.encode(request),
        }
    }
}

/// Only a provider can tell a session that it has been resumed on another server.
impl Provider for ModelServer {
    async fn complete(&self, _: &Request, _: &Deltas<'_>) -> Result<Reply, ProviderError> {
        Err(ProviderError::fatal("a sidecar's host makes the model calls"))
    }

    /// The endpoint is stored, so its form must not change. `HttpProvider` uses the same form.
    fn endpoint(&self) -> String {
        format!("{} {}", json!(self.api).as_str().unwrap_or_default(), self.canonical_url())
    }

    fn name(&self) -> Option<&str> {
        Some(if self.api == Api::Anthropic { "anthropic" } else { "openai" })
    }
}
