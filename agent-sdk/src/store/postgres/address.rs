//! A store's URL, in the form that libpq reads. No error quotes it, since it may hold a password.

use std::collections::BTreeMap;
use std::time::Duration;

use reqwest::Url;
use tokio_postgres::Config;
use tokio_postgres::config::Host;
use tokio_postgres_rustls::MakeRustlsConnect;

use super::tls;
use crate::error::{Error, ErrorKind, Result};

const OWN_PARAMETERS: [&str; 5] = ["schema", "sslmode", "sslrootcert", "sslcert", "sslkey"];
const DRIVERS_PARAMETERS: [&str; 18] = [
    "application_name",
    "channel_binding",
    "connect_timeout",
    "dbname",
    "host",
    "hostaddr",
    "keepalives",
    "keepalives_idle",
    "keepalives_interval",
    "keepalives_retries",
    "load_balance_hosts",
    "options",
    "password",
    "port",
    "sslnegotiation",
    "target_session_attrs",
    "tcp_user_timeout",
    "user",
];
const SCHEMA: &str = "transom_sessions";
const LONGEST_SCHEMA: usize = 63;
const CONNECT_TIMEOUT: Duration = Duration::from_secs(5);
/// How long a connection may go unanswered before the system gives it up, as after a failover.
const TCP_TIMEOUT: Duration = Duration::from_secs(10);

pub(super) struct Address {
    pub config: Config,
    pub tls: MakeRustlsConnect,
    /// It has only letters, digits and `_`.
    pub schema: String,
    /// For all of its hosts, with the login.
    pub longest_connect: Duration,
}

pub(super) fn bad(problem: impl std::fmt::Display) -> Error {
    Error::new(ErrorKind::Config, format!("`store`: {problem}"))
}

impl Address {
    pub(super) fn parse(url: &str) -> Result<Self> {
        let (base, query) = url.split_once('?').unwrap_or((url, ""));
        let base = with_plain_scheme(base, query)?;
        let (own, drivers) = parameters(query)?;
        let config = format!("{base}?{}", drivers.join("&")).trim_end_matches('?').parse::<Config>();
        let mut config =
            config.map_err(|error| match std::error::Error::source(&error).map(ToString::to_string) {
                Some(cause) if cause.starts_with("invalid value for option") => bad(cause),
                _ => not_a_url(),
            })?;
        // Errors show these names, and a mistyped separator would put the password in one.
        let names = [config.get_user(), config.get_dbname()];
        let has_no_host = config.get_hosts().is_empty() && config.get_hostaddrs().is_empty();
        if has_no_host || names.iter().flatten().any(|name| name.contains([':', '=', '&', ';'])) {
            return Err(not_a_url());
        }
        if config.get_options().is_some_and(|options| options.contains("search_path")) {
            return Err(bad("name the schema with `?schema=`, and not with `search_path` in `options`"));
        }

        let schema = own.get("schema").map_or(SCHEMA, String::as_str).to_lowercase();
        let is_plain = schema.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
        if !is_plain || !(1..=LONGEST_SCHEMA).contains(&schema.len()) {
            return Err(bad("`schema` may have up to 63 letters, digits and `_`"));
        }
        let tls = tls::set_up(&mut config, &own)?;
        let each_host = set_defaults(&mut config);
        let longest_connect = each_host.saturating_mul(config.get_hosts().len().max(1) as u32);
        Ok(Self { config, tls, schema, longest_connect })
    }

    /// Without its credentials.
    pub(super) fn name(&self) -> String {
        let host = match self.config.get_hosts().first() {
            Some(Host::Tcp(name)) => name.clone(),
            _ => "localhost".to_owned(),
        };
        let database = self.config.get_dbname().or(self.config.get_user()).unwrap_or("postgres");
        format!("the database {database} at {host}:{}", self.config.get_ports().first().unwrap_or(&5432))
    }
}

fn not_a_url() -> Error {
    bad(
        "give a URL such as postgres://user:password@host/database, with any `/`, `?`, `#`, `&` or `@` in the password \
         percent-encoded",
    )
}

/// A password with an unescaped character would spill into parts that are shown.
fn with_plain_scheme(base: &str, query: &str) -> Result<String> {
    let (scheme, rest) = base.split_once("://").ok_or_else(not_a_url)?;
    let (authority, path) = rest.split_once('/').unwrap_or((rest, ""));
    let has_spilled = authority.matches('@').count() > 1
        || path.contains('@')
        || query.split('&').any(|pair| pair.split('=').next().is_some_and(|name| name.contains('@')));
    if has_spilled || !["postgres", "postgresql"].contains(&scheme.to_lowercase().as_str()) {
        return Err(not_a_url());
    }
    Ok(format!("postgres://{rest}"))
}

/// Our own parameters, decoded, and the driver's as they were written.
fn parameters(query: &str) -> Result<(BTreeMap<String, String>, Vec<&str>)> {
    let (mut own, mut drivers) = (BTreeMap::new(), Vec::new());
    for pair in query.split('&').filter(|pair| !pair.is_empty()) {
        let name = pair.split('=').next().unwrap_or_default();
        if OWN_PARAMETERS.contains(&name) {
            own.extend(
                Url::parse(&format!("store:?{pair}")).map_err(|_| not_a_url())?.query_pairs().into_owned(),
            );
        } else if DRIVERS_PARAMETERS.contains(&name) {
            drivers.push(pair);
        } else if query.contains('@') || query.to_lowercase().contains("pass") {
            return Err(not_a_url());
        } else {
            let known = [&OWN_PARAMETERS[..], &DRIVERS_PARAMETERS].concat().join(", ");
            return Err(bad(format_args!("`{name}` is not a known parameter; those are {known}")));
        }
    }
    Ok((own, drivers))
}

/// Gives the time that connecting to one host may take.
fn set_defaults(config: &mut Config) -> Duration {
    let timeout = config.get_connect_timeout().copied().unwrap_or(CONNECT_TIMEOUT);
    config.connect_timeout(timeout);
    if config.get_application_name().is_none() {
        config.application_name("transom");
    }
    if config.get_tcp_user_timeout().is_none() {
        config.tcp_user_timeout(TCP_TIMEOUT);
    }
    if config.get_keepalives_interval().is_none() {
        config
            .keepalives_idle(config.get_keepalives_idle().min(TCP_TIMEOUT))
            .keepalives_interval(TCP_TIMEOUT / 5);
    }
    timeout
}

#[cfg(test)]
mod tests {
    use super::*;

    fn refusal(url: &str) -> String {
        Address::parse(url).err().unwrap().to_string()
    }

    #[test]
    fn the_urls_that_hosted_databases_give_are_read() {
        let url = "POSTGRESQL://u:p%40ss@db.example:6432/app?sslmode=require&channel_binding=require&connect_timeout=9";
        let address = Address::parse(url).unwrap();

        assert_eq!(address.name(), "the database app at db.example:6432");
        assert_eq!(address.config.get_password(), Some(&b"p@ss"[..]));
        assert_eq!((address.schema.as_str(), address.longest_connect.as_secs()), (SCHEMA, 9));
        assert_eq!(Address::parse("postgres://u@a:1,b:2/app?schema=Mine").unwrap().schema, "mine");
    }

    #[test]
    fn a_bad_parameter_is_named() {
        for (query, name) in [
            ("pgbouncer=true", "`pgbouncer`"),
            ("sslmode=verify", "`sslmode`"),
            ("connect_timeout=soon", "`connect_timeout`"),
            ("schema=a%22b", "`schema`"),
            ("options=-csearch_path%3Dmine", "`?schema=`"),
            ("sslmode=verify-full&sslrootcert=/no/such/file", "`sslrootcert`"),
        ] {
            assert!(refusal(&format!("postgres://u@host/app?{query}")).contains(name), "{query}");
        }
    }

    #[test]
    fn no_part_of_a_password_is_shown() {
        for password in ["hunter/two", "hunter?two", "hunter?two=2", "hunter@two", "12?hunter&two"] {
            let message = refusal(&format!("postgres://u:{password}@host/app"));
            assert!(message.contains("percent-encoded") && !message.contains("hunter"), "{message}");
        }
        for rest in [
            "u@host/app&password=hunter2",
            "u@host/app?password=a&hunter2",
            "u@host/app?password:hunter2",
            "u%3Ahunter2@host/app",
            "host/app?user=u;password=hunter2",
        ] {
            assert!(!refusal(&format!("postgres://{rest}")).contains("hunter"), "{rest}");
        }
        assert!(refusal("/var/lib/sessions.db").contains("postgres://"));
    }
}
