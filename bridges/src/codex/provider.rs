//! Where Codex would send its requests, for a gateway to stand in between.

use std::env;
use std::ffi::{OsStr, OsString};

use anyhow::{Context, Result, ensure};

use super::arguments::Arguments;
use super::config::CodexConfig;
use super::program::Program;

const BUILT_IN: &str = "openai";
/// Where the built-in provider goes for a user who has signed in with ChatGPT.
const CHATGPT: &str = "https://chatgpt.com/backend-api/codex";

/// The model provider that Codex is set to use.
pub struct Provider {
    /// The config key of its base URL.
    pub key: String,
    /// `None` for OpenAI's API.
    pub base_url: Option<String>,
}

impl Provider {
    /// Reads Codex's config as `program` would with the arguments `words`. Fails if its address cannot be changed.
    pub async fn of(program: &OsStr, words: &[OsString]) -> Result<Self> {
        let arguments = Arguments::parse(words);
        let config = CodexConfig::read(&arguments)?;
        ensure!(!arguments.has("--oss"), "`--oss` has its own address; configure a provider instead");
        let name = config.text("model_provider").unwrap_or_else(|| BUILT_IN.to_owned());
        if name != BUILT_IN {
            let key = format!("model_providers.{name}.base_url");
            let base_url = config.text(&key).with_context(|| format!("Codex's config has no `{key}`"))?;
            return Ok(Self { key, base_url: Some(base_url) });
        }

        let key = "openai_base_url".to_owned();
        let mut base_url = config.text(&key);
        let is_set = |name| env::var_os(name).is_some_and(|value| !value.is_empty());
        let is_settled = base_url.is_some() || is_set("CODEX_API_KEY") || is_set("OPENAI_BASE_URL");
        if !is_settled && Program::named(program).uses_chatgpt().await {
            base_url = Some(CHATGPT.to_owned());
        }
        Ok(Self { key, base_url })
    }
}
