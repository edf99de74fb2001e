//! The options that `gateway` and `run` share.

use std::env;

use anyhow::Result;
use transom_gateway::launch::{Addresses, Variables};
use transom_gateway::{ContextWindow, Settings};

#[derive(clap::Args)]
pub(crate) struct GatewayOptions {
    /// Where OpenAI's APIs are served, ending in /v1; else OPENAI_BASE_URL, or OpenAI
    #[arg(long, value_name = "URL")]
    openai: Option<String>,
    /// Where Anthropic's API is served, ending in /v1; else ANTHROPIC_BASE_URL, or Anthropic
    #[arg(long, value_name = "URL")]
    anthropic: Option<String>,
    /// The tokens in the window of this model, or of every model; else its published size. May be repeated
    #[arg(long, value_name = "[MODEL=]N")]
    context_window: Vec<ContextWindow>,
}

impl GatewayOptions {
    /// Fails if an option itself is wrong.
    #[cfg(unix)]
    pub(crate) fn check(&self) -> Result<()> {
        self.settings(&Addresses::default(), &Variables::new()).map(drop)
    }

    /// `own` are the addresses in an agent's own config, which come between the options and the variables.
    pub(crate) fn settings(&self, own: &Addresses, variables: &Variables) -> Result<Settings> {
        let given = Addresses { openai: self.openai.clone(), anthropic: self.anthropic.clone() };
        let mut settings = given.or(own).settings(variables)?;
        settings.context_windows.clone_from(&self.context_window);
        Ok(settings)
    }
}

/// This process's variables, but for any that is empty or not Unicode.
pub(crate) fn variables() -> Variables {
    let readable = env::vars_os()
        .filter_map(|(name, value)| Some((name.into_string().ok()?, value.into_string().ok()?)));
    readable.filter(|(_, value)| !value.trim().is_empty()).collect()
}
