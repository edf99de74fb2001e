//! `transom gateway`

use std::net::SocketAddr;

use anyhow::{Context, Result};
use serde_json::json;
use tokio::net::TcpListener;
use transom_gateway::Gateway;
use transom_gateway::launch::Addresses;

use crate::args::Global;
use crate::gateway_options::{GatewayOptions, variables};
use crate::logging::{self, LogFormat, LogStyle};
use crate::remote::{agent_client, warn_of_config};
use crate::{otel, output, signals};

#[derive(clap::Args)]
#[command(
    after_help = "If TRANSOM_GATEWAY_TOKEN is set, every request must give it as `x-transom-token`. It must be \
                        set if other machines can reach the address."
)]
pub(crate) struct Args {
    /// The IP address and port to listen on
    #[arg(long, value_name = "ADDR", default_value = "127.0.0.1:7171")]
    listen: SocketAddr,
    #[command(flatten)]
    options: GatewayOptions,
    /// How the log on stderr is written
    #[arg(long, value_name = "FORMAT", value_enum, default_value_t)]
    log_format: LogFormat,
}

pub(crate) async fn run(args: Args, global: &Global) -> Result<()> {
    logging::start(logging::DEFAULT_FILTER, LogStyle::Service(args.log_format));
    let variables = variables();
    let mut settings = args.options.settings(&Addresses::default(), &variables)?;
    settings.token = variables.get("TRANSOM_GATEWAY_TOKEN").map(|token| token.trim().to_owned());
    #[cfg(unix)]
    crate::open_files::raise_limit();
    let _export = otel::start("transom-gateway");

    // Signals are watched before the address is printed, since whoever reads it may send one at once.
    let stop = signals::stop().context("cannot watch for signals")?;
    let listener = TcpListener::bind(args.listen).await;
    let listener = listener
        .with_context(|| format!("cannot listen on {}; choose another with --listen", args.listen))?;
    warn_of_config()?;
    let client = agent_client(global, None).await?;
    let advice = advice(listener.local_addr()?, settings.token.is_some());
    let gateway = Gateway::new(client.clone(), settings, &listener)?;

    let url = format!("http://{}", listener.local_addr()?);
    if let Err(error) = global.output.result(&json!({ "url": url }), |_| format!("Listening on {url}")) {
        output::warn(format_args!("listening on {url}, but {error:#}"));
    }
    output::note(advice);
    let served = gateway.serve(listener, stop).await;
    client.close().await;
    served.context("the gateway has stopped")
}

fn advice(address: SocketAddr, needs_token: bool) -> String {
    let url = match address.ip().is_unspecified() {
        true => format!("http://HOST:{}", address.port()),
        false => format!("http://{address}"),
    };
    let header = if needs_token { ", and the gateway's token in the header x-transom-token" } else { "" };
    format!("Give agents OPENAI_BASE_URL={url}/v1 or ANTHROPIC_BASE_URL={url}{header}")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn agents_are_given_an_address_that_they_can_call_and_the_header_that_they_need() {
        let shared = advice("0.0.0.0:7171".parse().unwrap(), true);
        assert!(shared.contains("=http://HOST:7171/v1") && shared.contains("x-transom-token"), "{shared}");
        assert!(advice("127.0.0.1:7171".parse().unwrap(), false).ends_with("=http://127.0.0.1:7171"));
    }
}
