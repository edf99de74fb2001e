//! The options of every command that calls a model.

use anyhow::{Context, Result};
use serde_json::Value;
use transom_sdk::{Api, HttpProvider};
use url::Url;

/// The command that flattens these has a `--base-url`.
#[derive(clap::Args)]
#[group(skip)]
pub(crate) struct ModelOptions {
    /// The API that the server speaks; by default `responses` at api.openai.com, and `chat` elsewhere
    #[arg(long, value_enum, requires = "base_url")]
    api: Option<ApiName>,
    /// The most that a reply may take, thinking included; by default an eighth of the window, up to 16384, or for
    /// eval a sixteenth, from 256 to 8192
    #[arg(long, value_name = "N", requires = "base_url", value_parser = clap::value_parser!(u64).range(1..))]
    pub(crate) max_output_tokens: Option<u64>,
    /// Add this field to each request, such as reasoning_effort=none. The value is JSON, or else a string.
    /// May be repeated
    #[arg(long = "body-field", value_name = "NAME=VALUE", value_parser = body_field, requires = "base_url")]
    body_fields: Vec<(String, Value)>,
    /// Add this header to each request; may be repeated
    #[arg(long = "header", value_name = "NAME:VALUE", requires = "base_url")]
    headers: Vec<String>,
}

#[derive(Clone, Copy, Debug, clap::ValueEnum)]
enum ApiName {
    /// Chat Completions: OpenAI, vLLM, Ollama, llama.cpp and most gateways
    Chat,
    /// OpenAI's Responses
    Responses,
    /// Anthropic's Messages
    Anthropic,
}

impl ModelOptions {
    /// What of these can change a reply. Headers are left out, since they may hold secrets.
    pub(crate) fn description(&self) -> String {
        format!("{:?} {:?}", self.api, self.body_fields)
    }

    /// The key comes from the API's usual variable.
    pub(crate) fn provider(&self, base_url: &str) -> Result<HttpProvider> {
        let api = match self.api {
            Some(ApiName::Chat) => Api::Chat,
            Some(ApiName::Responses) => Api::Responses,
            Some(ApiName::Anthropic) => Api::Anthropic,
            None => default_api(base_url),
        };
        let mut provider = HttpProvider::new(api, base_url)?;
        for (name, value) in &self.body_fields {
            provider = provider.body_field(name, value.clone());
        }
        // Split here, because clap would quote a header that it refuses, and a header may hold a secret.
        for header in &self.headers {
            let (name, value) = header.split_once(':').context("--header takes NAME:VALUE")?;
            provider = provider.header(name, value).context("cannot use --header")?;
        }
        Ok(provider)
    }
}

/// OpenAI's newer models reason with tools only on Responses.
fn default_api(base_url: &str) -> Api {
    let url = Url::parse(base_url).ok();
    let host = url.as_ref().and_then(Url::domain).unwrap_or_default();
    if host == "api.openai.com" || host.ends_with(".api.openai.com") { Api::Responses } else { Api::Chat }
}

fn body_field(text: &str) -> Result<(String, Value), &'static str> {
    let (name, value) =
        text.split_once('=').filter(|(name, _)| !name.is_empty()).ok_or("write it as NAME=VALUE")?;
    match serde_json::from_str(value) {
        Ok(json) => Ok((name.to_owned(), json)),
        Err(_) if value.starts_with(['{', '[']) => Err("the value begins as JSON does, but is not JSON"),
        Err(_) => Ok((name.to_owned(), value.into())),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_openais_own_host_defaults_to_responses() {
        let urls = ["https://api.openai.com/v1", "https://eu.api.openai.com/v1", "http://127.0.0.1:8080/v1"];

        assert_eq!(urls.map(default_api), [Api::Responses, Api::Responses, Api::Chat]);
    }
}
