//! Reads a `postgres://` URL. No error quotes a value from it, since it may hold a password.

use std::net::IpAddr;
use std::str::FromStr;
use std::time::Duration;

use sqlx::ConnectOptions;
use sqlx::postgres::{PgConnectOptions, PgSslMode};
use url::Url;

use crate::store::engine::OpenError;

/// The parameters that are accepted. The driver would log any other with its value and go on, so a misspelt
/// `sslmode` would verify nothing.
const PARAMETERS: [&str; 14] = [
    "sslmode",
    "sslrootcert",
    "sslcert",
    "sslkey",
    "channel_binding",
    "connect_timeout",
    "host",
    "hostaddr",
    "port",
    "dbname",
    "user",
    "password",
    "application_name",
    "options",
];

pub(super) struct Address {
    pub(super) options: PgConnectOptions,
    pub(super) connect_timeout: Option<Duration>,
    /// Taken out of `options`, which a pooler would refuse or drop. It has no backslash.
    pub(super) search_path: Option<String>,
    /// The driver has none, so `options` verify the server's certificate instead.
    pub(super) wants_channel_binding: bool,
}

impl Address {
    pub(super) fn parse(text: &str) -> Result<Self, OpenError> {
        let url = Url::parse(text).map_err(|_| OpenError::BadUrl)?;
        // An unescaped `/`, `?` or `#` in the password moves part of it to where it would be shown.
        if url.path().contains('@') || url.fragment().is_some() {
            return Err(OpenError::BadUrl);
        }
        check_names(&url)?;

        let (mut connect_timeout, mut search_path, mut wants_channel_binding) = (None, None, false);
        let mut for_driver = url.clone();
        for_driver.set_query(None);
        for (name, value) in url.query_pairs() {
            match &*name {
                "connect_timeout" => connect_timeout = read_timeout(&value)?,
                "channel_binding" => wants_channel_binding = is_required(&value)?,
                "options" => {
                    let others = take_search_path(&value, &mut search_path);
                    if !others.is_empty() {
                        for_driver.query_pairs_mut().append_pair(&name, &others);
                    }
                }
                _ => {
                    check_value(&name, &value)?;
                    for_driver.query_pairs_mut().append_pair(&name, &value);
                }
            }
        }

        let options = PgConnectOptions::from_url(&for_driver).map_err(|_| OpenError::BadUrl)?;
        let mut options = options.extra_float_digits(None).disable_statement_logging();
        if options.get_application_name().is_none() {
            options = options.application_name("transom");
        }
        if wants_channel_binding {
            options = verifying(options)?;
        }
        Ok(Self { options, connect_timeout, search_path, wants_channel_binding })
    }

    /// Without its credentials.
    pub(super) fn name(&self) -> String {
        let options = &self.options;
        let name = options.get_database().unwrap_or(options.get_username());
        let host = options.get_socket().map_or(options.get_host().into(), |folder| folder.to_string_lossy());
        format!("the database {name} at {host}:{}", options.get_port())
    }

    pub(super) fn unreachable(&self, source: sqlx::Error) -> OpenError {
        let (database, source) = (self.name(), source.into());
        if self.wants_channel_binding {
            OpenError::UnreachableWhenVerified { database, source }
        } else {
            OpenError::Unreachable { database, source }
        }
    }
}

/// Names an unknown parameter, unless it could be a piece of a password with an unescaped `?` or `&`.
fn check_names(url: &Url) -> Result<(), OpenError> {
    let mut follows_password = false;
    for (name, _) in url.query_pairs() {
        if PARAMETERS.contains(&&*name) {
            follows_password |= name == "password";
            continue;
        }
        if url.query().is_some_and(|query| query.contains('@')) {
            return Err(OpenError::BadUrl);
        }
        let which = if follows_password {
            "a parameter after `password`".to_owned()
        } else {
            format!("`{}`", name.escape_debug())
        };
        return Err(OpenError::UnknownParameter { which, known: PARAMETERS.join(", ") });
    }
    Ok(())
}

/// The driver's own error would quote the value, and not name the parameter.
fn check_value(name: &str, value: &str) -> Result<(), OpenError> {
    let modes = "disable, allow, prefer, require, verify-ca or verify-full";
    match name {
        "sslmode" => read::<PgSslMode>(value, "sslmode", modes).map(drop),
        "hostaddr" => read::<IpAddr>(value, "hostaddr", "an IP address").map(drop),
        "port" => read::<u16>(value, "port", "a number up to 65535").map(drop),
        _ => Ok(()),
    }
}

fn read<T: FromStr>(value: &str, name: &'static str, expected: &'static str) -> Result<T, OpenError> {
    value.parse().map_err(|_| OpenError::BadValue { name, expected })
}

/// As in libpq, zero or less sets no timeout.
fn read_timeout(value: &str) -> Result<Option<Duration>, OpenError> {
    let seconds: i32 = read(value, "connect_timeout", "a whole number of seconds")?;
    Ok((seconds > 0).then(|| Duration::from_secs(seconds.unsigned_abs().into())))
}

fn is_required(channel_binding: &str) -> Result<bool, OpenError> {
    match channel_binding {
        "require" => Ok(true),
        "prefer" | "disable" => Ok(false),
        _ => Err(OpenError::BadValue { name: "channel_binding", expected: "disable, prefer or require" }),
    }
}

/// Channel binding is asked for to keep out a machine in the middle, and so does a verified certificate.
fn verifying(options: PgConnectOptions) -> Result<PgConnectOptions, OpenError> {
    if matches!(options.get_ssl_mode(), PgSslMode::Disable) {
        let expected = "disable or prefer, as long as `sslmode` is disable";
        return Err(OpenError::BadValue { name: "channel_binding", expected });
    }
    Ok(options.ssl_mode(PgSslMode::VerifyFull))
}

/// Returns the other options. Any with a backslash, which escapes a space, are left whole for the server.
fn take_search_path(options: &str, search_path: &mut Option<String>) -> String {
    if options.contains('\\') {
        return options.to_owned();
    }
    let mut others = Vec::new();
    for word in options.split_ascii_whitespace() {
        match word.split_once('=') {
            Some(("-csearch_path" | "--search_path", path)) => *search_path = Some(path.to_owned()),
            Some(("search_path", path)) if others.last() == Some(&"-c") => {
                others.pop();
                *search_path = Some(path.to_owned());
            }
            _ => others.push(word),
        }
    }
    others.join(" ")
}

#[cfg(test)]
mod tests;
