//! What `serve` can be told. A field of [`Options`] is at once a flag, a variable and a key of the file.

use std::net::SocketAddr;
use std::path::Path;
use std::str::FromStr;
use std::time::Duration;

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};
use transom_control_plane::Settings;
use url::Url;

use crate::logging::LogFormat;

const DATABASE_FILE: &str = "control-plane.db";

// Each field is read from text. A secret is a `String`, since the errors of other types repeat the value.
#[derive(Default, clap::Args, Serialize, Deserialize)]
pub(super) struct Options {
    /// The address to listen on, else 127.0.0.1:7070; port 0 picks a free one
    #[arg(long, value_name = "ADDR")]
    listen: Option<SocketAddr>,
    /// A SQLite file's path, or a postgres:// URL; else control-plane.db in the data folder
    #[arg(long, value_name = "URL")]
    database: Option<String>,
    /// How often to check each rollout's reports, else every minute
    #[arg(long, value_name = "DURATION")]
    check_every: Option<Period>,
    /// Where to post on a rollback, an approval needed, a stall, a completion and a kill
    #[arg(long, value_name = "URL")]
    webhook: Option<String>,
    /// The address at which people open the console, for the webhook's links; else the one listened on
    #[arg(long, value_name = "URL")]
    public_url: Option<Url>,
    /// How long each user's or session's counters outlive their attempt, else 30d
    #[arg(long, value_name = "DURATION")]
    retain: Option<Period>,
    /// How long a client may take over a request, else 30s
    #[arg(long, value_name = "DURATION")]
    client_timeout: Option<Period>,
    /// How to write the log, else as text
    #[arg(long, value_name = "FORMAT")]
    log_format: Option<LogFormat>,
    /// Not a flag, since other users of the machine can read a command line.
    #[arg(skip)]
    admin_token: Option<String>,
}

impl Options {
    pub(super) fn settings(self, data_dir: &Path) -> Result<Settings> {
        let in_data_dir = || data_dir.join(DATABASE_FILE).to_str().map(str::to_owned);
        let database = self.database.or_else(in_data_dir);
        let mut settings =
            Settings::new(database.context("the data folder's name is not UTF-8; pass --database")?);
        if let Some(address) = self.listen {
            settings = settings.listen(address);
        }
        if let Some(Period(interval)) = self.check_every {
            settings = settings.check_every(interval);
        }
        if let Some(Period(duration)) = self.retain {
            settings = settings.retain(duration);
        }
        if let Some(Period(timeout)) = self.client_timeout {
            settings = settings.client_timeout(timeout);
        }
        if let Some(url) = self.webhook {
            settings = settings.webhook(url);
        }
        if let Some(url) = self.public_url {
            settings = settings.public_url(url);
        }
        if let Some(token) = self.admin_token {
            settings = settings.admin_token(token);
        }
        Ok(settings)
    }

    /// The key of a secret that the server would refuse, and why. The server cannot say where it was set.
    pub(super) fn bad_secret(&self) -> Option<(&'static str, &'static str)> {
        let is_http = |url: &str| Url::parse(url).is_ok_and(|url| matches!(url.scheme(), "http" | "https"));
        if self.webhook.as_deref().is_some_and(|url| !is_http(url)) {
            return Some(("webhook", "the webhook must be a whole http or https URL"));
        }
        let is_plain = self.admin_token.as_deref()?.bytes().all(|byte| byte.is_ascii_graphic());
        (!is_plain).then_some(("admin_token", "the admin token must be printable ASCII without spaces"))
    }
}

/// A time above zero, such as `30s` or `90d`.
#[derive(Clone, Copy, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
struct Period(Duration);

impl FromStr for Period {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let duration = humantime::parse_duration(text).ok().filter(|duration| !duration.is_zero());
        duration.map(Self).ok_or("expected a time above zero with its unit, such as 30s or 5m")
    }
}

impl TryFrom<String> for Period {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        text.parse()
    }
}

impl From<Period> for String {
    fn from(Period(duration): Period) -> Self {
        humantime::format_duration(duration).to_string()
    }
}
