//! Where a replay's flags come from: fixed for one strategy, or a control plane's.

use anyhow::{Context, Result};
use transom_events::Strategy;
use transom_flags::{Definitions, FlagSet};
use transom_sdk::{Client, Config};

use crate::remote::{Endpoint, Remote};

/// The strategies that can be asked for.
pub(super) const STRATEGIES: &[Strategy] =
    &[Strategy::Summary, Strategy::Provider, Strategy::Incremental, Strategy::FreshWindow];

const FRESH_WINDOWS: &str = "
    flags.token_budget.default = true
    flags.use_history_notes_history.default = true
";

/// A client on the shipped flags, but for those that choose `strategy`. It talks to nobody.
pub(super) async fn fixed_on(strategy: Strategy) -> Result<Client> {
    let definitions: Definitions = match strategy {
        Strategy::FreshWindow => FRESH_WINDOWS.parse()?,
        mode => format!("flags.summary_mode.default = '{mode}'").parse()?,
    };
    let (snapshot, lists) = definitions.snapshot().build();
    Ok(Client::builder().in_memory().flags(FlagSet::compile(&snapshot, &lists)).build().await?)
}

/// A client that follows the control plane at `url` and reports to it. The user's overrides do not apply.
pub(super) async fn reporting_to(url: &str) -> Result<Client> {
    let endpoint = Endpoint::resolve(Some(url), &Config::load()?)?;
    let mut builder = Client::builder().in_memory().replayed().url(endpoint.url.as_str());
    if let Some(token) = &endpoint.token {
        builder = builder.token(&token.secret);
    }
    // An agent would start without the server's flags, and so put its first sessions in no arm.
    let remote = Remote::new(endpoint)?.named_by("--report-to");
    let flags = remote.flag_set().await.context("cannot get the control plane's flags")?;
    Ok(builder.flags(flags).build().await?)
}
