//! The SDK's client, for the commands that run as agents.

use anyhow::Result;
use transom_sdk::{Client, ClientBuilder, Config};

use super::Endpoint;
use crate::args::Global;
use crate::output;

/// With no control plane named anywhere, the agent runs alone on built-in flags.
pub(crate) async fn agent_client(global: &Global, version: Option<&str>) -> Result<Client> {
    let config = Config::load()?;
    if global.url.is_none() && config.url().is_none() && !global.output.json {
        output::note("[no control plane is set, so the flags are the built-in ones; --url names one]");
    }
    quiet_agent_client(global, version).await
}

/// For a command that opens no session of its own, which is what would otherwise give these warnings.
pub(crate) fn warn_of_config() -> Result<()> {
    Config::load()?.warnings().iter().for_each(output::warn);
    Ok(())
}

/// As [`agent_client`], for a command whose stderr is another program's.
pub(crate) async fn quiet_agent_client(global: &Global, version: Option<&str>) -> Result<Client> {
    let config = Config::load()?;
    let mut builder = version.into_iter().fold(Client::builder(), ClientBuilder::version);
    if let Some(url) = global.url.as_deref().or(config.url()) {
        builder = builder.url(url);
        // The agent's own token has the fewest rights, so the operator's is used only when there is none.
        if config.token().is_none()
            && let Some(token) = Endpoint::resolve(Some(url), &config)?.token
        {
            builder = builder.token(token.secret);
        }
    }
    Ok(builder.build().await?)
}
