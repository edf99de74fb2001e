//! `transom serve`

use std::env;
use std::net::SocketAddr;
use std::time::Duration;

use anyhow::{Context, Result};
use serde_json::json;
use transom_control_plane::{Server, Settings};
use transom_sdk::Config;

use crate::args::Global;
use crate::remote::SavedToken;
use crate::{output, signals};

const DATABASE_FILE: &str = "control-plane.db";

#[derive(clap::Args)]
pub(crate) struct Args {
    /// The address to listen on; port 0 picks a free one
    #[arg(long, value_name = "ADDR", default_value = "127.0.0.1:7070")]
    listen: SocketAddr,
    /// A SQLite file, as a path or a sqlite: URL; else control-plane.db in the data folder
    #[arg(long, value_name = "URL")]
    database: Option<String>,
    /// How often to look at each rollout's reports
    #[arg(long, value_name = "DURATION", default_value = "1m", value_parser = humantime::parse_duration)]
    check_every: Duration,
    /// Where to post on a rollback, an approval needed, a stall, a completion and a kill
    #[arg(long, value_name = "URL", env = "TRANSOM_WEBHOOK", hide_env_values = true)]
    webhook: Option<String>,
}

pub(crate) async fn run(args: Args, global: &Global) -> Result<()> {
    let config = Config::load()?;
    let database = match args.database {
        Some(database) => database,
        None => {
            let path = config.data_dir().join(DATABASE_FILE);
            path.to_str().context("the data folder's name is not UTF-8; pass --database")?.to_owned()
        }
    };
    let mut settings = Settings::new(database).listen(args.listen).check_every(args.check_every);
    if let Some(url) = args.webhook.filter(|url| !url.trim().is_empty()) {
        settings = settings.webhook(url);
    }

    // Before the address is printed: whoever reads it may send a signal at once.
    let stop = signals::stop().context("cannot watch for signals")?;
    let (server, token_source) = match env::var("TRANSOM_ADMIN_TOKEN") {
        Ok(token) if !token.trim().is_empty() => {
            (Server::bind(settings.admin_token(token.trim())).await?, "TRANSOM_ADMIN_TOKEN".to_owned())
        }
        _ => {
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

async fn bind_with_saved_token(settings: Settings, saved: &SavedToken) -> Result<Server> {
    // If the file cannot be read, `bind` says so, with the cure.
    let secret_before = saved.secret().unwrap_or_default();
    let server = Server::bind(settings.admin_token_file(saved.path())).await?;
    if let Err(error) = saved.record(server.local_addr(), secret_before.as_deref()) {
        output::warn(format_args!("commands will need the admin token in TRANSOM_TOKEN: {error:#}"));
    }
    Ok(server)
}
