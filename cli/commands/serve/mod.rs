//! `transom serve`

mod layers;
mod options;

use std::env;
use std::path::PathBuf;

use anyhow::{Context, Result};
use serde_json::json;
use transom_control_plane::{Server, Settings};
use transom_sdk::Config;

use self::layers::Layers;
use self::options::Options;
use crate::args::Global;
use crate::logging::{self, Reader};
use crate::remote::SavedToken;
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
    logging::start(logging::DEFAULT_FILTER, Reader::Later(layers.log_format()));
    let config = config?;
    let token_place = layers.place_of("admin_token");
    let settings = layers.merge()?.settings(config.data_dir())?;
    #[cfg(unix)]
    raise_open_file_limit();
    let _export = otel::start("transom").inspect(|_| transom_control_plane::enable_opentelemetry());

    // Before the address is printed: whoever reads it may send a signal at once.
    let stop = signals::stop().context("cannot watch for signals")?;
    let (server, token_source) = match token_place {
        Some(place) => (Server::bind(settings).await?, place),
        None => {
            let saved = SavedToken::in_folder(config.data_dir());
            (bind_with_saved_token(settings, &saved).await?, saved.path().display().to_string())
        }
    };
    let url = format!("http://{}", server.local_addr());
    if let Err(error) = global.output.result(&json!({ "url": url }), |_| format!("Listening on {url}")) {
        output::warn(format_args!("listening on {url}, but {error:#}"));
    }
    output::note(format_args!("The admin token is in {token_source}."));
    Ok(server.run(stop).await?)
}

fn options_file(config: Option<&Config>) -> Option<PathBuf> {
    let named = env::var_os("TRANSOM_SERVE_CONFIG").filter(|path| !path.is_empty());
    let usual = config.map(|config| config.file().with_file_name(OPTIONS_FILE));
    named.map(PathBuf::from).or(usual.filter(|path| path.exists()))
}

/// Each agent's stream is an open file, and the usual soft limit is 1,024.
#[cfg(unix)]
fn raise_open_file_limit() {
    use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};

    /// Stands in for no limit, which macOS reports and yet refuses to set.
    const PLENTY: u64 = 24_576;

    let Rlimit { current, maximum } = getrlimit(Resource::Nofile);
    let wanted = maximum.unwrap_or(PLENTY);
    if let Some(current) = current.filter(|&current| current < wanted)
        && let Err(error) = setrlimit(Resource::Nofile, Rlimit { current: Some(wanted), maximum })
    {
        output::warn(format_args!("the limit of open files stays at {current}: {error}"));
    }
}

async fn bind_with_saved_token(settings: Settings, saved: &SavedToken) -> Result<Server> {
    // If the file cannot be read, `bind` says so, with the cure.
    let secret_before = saved.secret().unwrap_or_default();
    let server = Server::bind(settings.admin_token_file(saved.path())).await?;
    if let Err(error) = saved.record(server.local_addr(), secret_before.as_deref()) {
        output::warn(format_args!("commands will need the admin token in TRANSOM_TOKEN: {error:#}"));
    }
    Ok(server)
}
