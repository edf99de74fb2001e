//! `transom serve`

mod layers;
mod options;

use std::env;
use std::io::{self, IsTerminal};
use std::net::{Ipv4Addr, Ipv6Addr, SocketAddr};
use std::path::PathBuf;

use anyhow::{Context, Result};
use serde_json::json;
use transom_control_plane::{Server, Settings};
use transom_sdk::Config;

use self::layers::Layers;
use self::options::Options;
use crate::args::Global;
use crate::logging::{self, LogStyle};
use crate::remote::{Endpoint, SavedToken};
use crate::{otel, output, signals};

const OPTIONS_FILE: &str = "serve.toml";

#[derive(clap::Args)]
#[command(
    after_help = "An option such as --check-every can also be set as TRANSOM_CHECK_EVERY, or as check_every \
                        in the file. A flag beats a variable, which beats the file."
)]
pub(crate) struct Args {
    /// A TOML file of options; else TRANSOM_SERVE_CONFIG, or serve.toml in the config folder
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
    #[command(flatten)]
    options: Options,
}

pub(crate) async fn run(args: Args, global: &Global) -> Result<()> {
    let config = Config::load();
    let file = args.config.or_else(|| options_file(config.as_ref().ok()));
    let layers = Layers::read(file.as_deref(), &args.options);
    logging::start(logging::DEFAULT_FILTER, LogStyle::Service(layers.log_format()));
    let config = config?;
    let token_place = layers.place_of("admin_token");
    let settings = layers.merge()?.settings(config.data_dir())?;
    #[cfg(unix)]
    crate::open_files::raise_limit();
    let _export = otel::start("transom").inspect(|_| transom_control_plane::enable_opentelemetry());

    // Signals are watched before the address is printed, since whoever reads it may send one at once.
    let stop = signals::stop().context("cannot watch for signals")?;
    let saved = SavedToken::in_folder(config.data_dir());
    let (server, token_source, secret) = match token_place {
        Some(place) => (Server::bind(settings).await?, place, None),
        None => {
            let server = bind_with_saved_token(settings, &saved).await?;
            (server, saved.path().display().to_string(), saved.secret().unwrap_or_default())
        }
    };
    let url = format!("http://{}", server.local_addr());
    if let Err(error) = global.output.result(&json!({ "url": url }), |_| format!("Listening on {url}")) {
        output::warn(format_args!("listening on {url}, but {error:#}"));
    }
    output::note(format_args!("The admin token is in {token_source}."));
    // A code goes only to a terminal: anything else may be a log.
    let code = match secret.filter(|_| io::stderr().is_terminal()) {
        Some(secret) => server.sign_in_code(secret.trim()).await.ok(),
        None => None,
    };
    output::note(way_in(server.local_addr(), code.as_deref()));
    Ok(server.run(stop).await?)
}

fn way_in(mut address: SocketAddr, code: Option<&str>) -> String {
    if address.ip().is_unspecified() {
        address.set_ip(if address.is_ipv4() {
            Ipv4Addr::LOCALHOST.into()
        } else {
            Ipv6Addr::LOCALHOST.into()
        });
    }
    let url = format!("http://{address}");
    match code {
        Some(code) => format!("The console: {}", Endpoint::console_link(&url, "code", code)),
        None => {
            format!("The console is at {url}/. For a link that signs you in: transom console --url {url}")
        }
    }
}

fn options_file(config: Option<&Config>) -> Option<PathBuf> {
    let named = env::var_os("TRANSOM_SERVE_CONFIG").filter(|path| !path.is_empty());
    let usual = config.map(|config| config.file().with_file_name(OPTIONS_FILE));
    named.map(PathBuf::from).or(usual.filter(|path| path.exists()))
}

async fn bind_with_saved_token(settings: Settings, saved: &SavedToken) -> Result<Server> {
    // If the file cannot be read, `bind` says so, and how to fix it.
    let secret_before = saved.secret().unwrap_or_default();
    let server = Server::bind(settings.admin_token_file(saved.path())).await?;
    if let Err(error) = saved.record(server.local_addr(), secret_before.as_deref()) {
        output::warn(format_args!("commands will need the admin token in TRANSOM_TOKEN: {error:#}"));
    }
    Ok(server)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_link_of_a_server_on_every_address_is_to_loopback() {
        let address = "0.0.0.0:7070".parse().unwrap();
        assert_eq!(way_in(address, Some("c0de")), "The console: http://127.0.0.1:7070/#code=c0de");
    }
}
