//! `transom console`

use anyhow::Result;
use serde_json::{Value, json};
use transom_sdk::Config;

use crate::args::Global;
use crate::output;
use crate::remote::{Endpoint, Remote};

pub(crate) async fn run(global: &Global) -> Result<()> {
    let endpoint = Endpoint::resolve(global.url.as_deref(), &Config::load()?)?;
    let link = endpoint.console_link();
    // A link that would not work is better refused here, where the message can say whose token it is.
    let caller: Value = Remote::new(endpoint)?.get(&["whoami"]).await?;
    global.output.result(&json!({ "console": link }), |_| link.to_string())?;
    let role = caller["role"].as_str().unwrap_or_default();
    output::note(format_args!("The link holds your {role} token, so share the pages and not this."));
    Ok(())
}
