//! `transom console`

use anyhow::Result;
use serde_json::json;
use transom_control_plane::wire::SignInCode;
use transom_sdk::Config;

use crate::args::Global;
use crate::output;
use crate::remote::{Endpoint, Remote};

pub(crate) async fn run(global: &Global) -> Result<()> {
    let endpoint = Endpoint::resolve(global.url.as_deref(), &Config::load()?)?;
    let url = endpoint.url.to_string();
    let made: SignInCode = Remote::new(endpoint)?.post(&["sign-in-codes"], &json!({})).await?;
    let link = Endpoint::console_link(&url, "code", &made.code);
    global.output.result(&json!({ "console": link }), |_| link.clone())?;
    output::note(format_args!("The link signs in once, within {} minutes.", made.expires_in_s / 60));
    Ok(())
}
