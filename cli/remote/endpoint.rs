//! Which control plane a command talks to, and with which token.

use std::env;

use anyhow::{Context, Result, bail};
use toml_edit::DocumentMut;
use transom_control_plane::http::is_loopback;
use transom_lab::text_file;
use transom_sdk::Config;
use url::Url;

use super::SavedToken;

const DEFAULT_URL: &str = "http://127.0.0.1:7070";

/// Looks up an environment variable.
type Variables<'a> = &'a dyn Fn(&str) -> Option<String>;

/// A control plane, and the token to show it. Not `Debug`, to keep the token out of logs.
pub(crate) struct Endpoint {
    pub(crate) url: Url,
    pub(crate) token: Option<Token>,
}

pub(crate) struct Token {
    pub(crate) secret: String,
    /// Where it was found, for when it is refused.
    pub(super) source: String,
}

impl Endpoint {
    /// The URL is `url`, else `TRANSOM_URL`, the config's, or this machine's default port. The token is
    /// `TRANSOM_TOKEN`, else `TRANSOM_ADMIN_TOKEN`, the one that `serve` saved for that port, or the
    /// config's.
    pub(crate) fn resolve(url: Option<&str>, config: &Config) -> Result<Self> {
        Self::resolve_with(url, config, &|name| env::var(name).ok())
    }

    /// A control plane of this process's own, which no variable or config file has a say in.
    pub(crate) fn own(url: &str, secret: &str) -> Result<Self> {
        Ok(Self { url: parse_url(url)?, token: Token::new(secret, "this process") })
    }

    /// `key` is `code` or `token`. It is in the fragment, which a browser sends to no server and no proxy.
    pub(crate) fn console_link(url: &str, key: &str, secret: &str) -> String {
        format!("{}/#{key}={secret}", url.trim_end_matches('/'))
    }

    fn resolve_with(url: Option<&str>, config: &Config, variables: Variables<'_>) -> Result<Self> {
        let text = url.or(config.url()).unwrap_or(DEFAULT_URL);
        let url = parse_url(text).with_context(|| url_source(text, config, variables))?;

        let variable = |name: &str| Token::new(&variables(name)?, name);
        let mut token = variable("TRANSOM_TOKEN").or_else(|| variable("TRANSOM_ADMIN_TOKEN"));
        if token.is_none() {
            token = saved_token_for(&url, config)?;
        }
        let token = token.or_else(|| Token::new(config.token()?, "the config file"));
        Ok(Self { url, token })
    }
}

impl Token {
    fn new(secret: &str, source: impl ToString) -> Option<Self> {
        let secret = secret.trim().to_owned();
        (!secret.is_empty()).then(|| Self { secret, source: source.to_string() })
    }
}

fn saved_token_for(url: &Url, config: &Config) -> Result<Option<Token>> {
    let Some(port) = url.port_or_known_default().filter(|_| is_loopback(url)) else {
        return Ok(None);
    };
    let saved = SavedToken::in_folder(config.data_dir());
    let secret = saved.secret_for(port)?;
    Ok(secret.and_then(|secret| Token::new(&secret, saved.path().display())))
}

/// A URL that is refused is not repeated, as it may hold a password.
fn parse_url(text: &str) -> Result<Url> {
    let url = Url::parse(text).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
    let url =
        url.with_context(|| format!("the control plane's URL is not valid; write it like {DEFAULT_URL}"))?;
    if !url.username().is_empty() || url.password().is_some() {
        bail!("the control plane's URL cannot hold a user or password; put the token in TRANSOM_TOKEN");
    }
    Ok(url)
}

/// Where `text` was written. A `Config` does not keep which of its layers a setting came from.
fn url_source(text: &str, config: &Config, variables: Variables<'_>) -> String {
    if config.url() != Some(text) {
        return "on the command line".to_owned();
    }
    if variables("TRANSOM_URL").is_some_and(|url| !url.trim().is_empty()) {
        return "in TRANSOM_URL".to_owned();
    }
    let own = text_file::read(config.file()).ok().and_then(|text| text.parse::<DocumentMut>().ok());
    if own.is_some_and(|own| own.contains_key("url")) {
        format!("in {}", config.file().display())
    } else {
        "in the machine-wide config file".to_owned()
    }
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;

    #[test]
    fn the_saved_token_goes_only_to_its_own_ports_on_this_machine_and_yields_to_variables() {
        let home = tempfile::tempdir().unwrap();
        let saved = SavedToken::in_folder(home.path());
        fs::write(saved.path(), "saved\n").unwrap();
        saved.record(([127, 0, 0, 1], 80).into(), None).unwrap();
        let config = Config::load_from(home.path()).unwrap();
        let offered = |url, set: &[&str]| {
            let variables = |name: &str| set.contains(&name).then(|| name.to_owned());
            let endpoint = Endpoint::resolve_with(Some(url), &config, &variables).unwrap();
            endpoint.token.map(|token| token.secret).unwrap_or_default()
        };

        for url in ["http://127.0.0.1:80", "http://LOCALHOST", "http://[::1]/prefix"] {
            assert_eq!(offered(url, &[]), "saved", "{url}");
        }
        for url in
            ["http://127.0.0.1:81", "https://localhost", "http://localhost.example", "http://192.0.2.1"]
        {
            assert_ne!(offered(url, &[]), "saved", "{url}");
        }
        assert_eq!(offered("http://localhost", &["TRANSOM_ADMIN_TOKEN"]), "TRANSOM_ADMIN_TOKEN");
        assert_eq!(offered("http://localhost", &["TRANSOM_ADMIN_TOKEN", "TRANSOM_TOKEN"]), "TRANSOM_TOKEN");
    }
}
