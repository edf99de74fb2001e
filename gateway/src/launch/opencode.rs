//! opencode, whose built-in providers follow the vendors' variables unless its config gives them an address.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use super::addresses::{ANTHROPIC_BASE_URL, OPENAI_BASE_URL};
use super::{Addresses, Launch, Variables, option};
use crate::settings::SetupError;

/// A config that opencode merges over all of its files.
const CONTENT: &str = "OPENCODE_CONFIG_CONTENT";
const FILES: [&str; 2] = ["opencode.json", "opencode.jsonc"];
const OPENAI: &str = "openai";
const ANTHROPIC: &str = "anthropic";

/// What opencode's config says.
#[derive(Debug)]
pub struct Opencode {
    /// The user's own `OPENCODE_CONFIG_CONTENT`.
    content: Value,
    /// The providers that the config gives an address.
    providers: Vec<Provider>,
    /// The provider of the model that opencode starts with, if the user has named one.
    chosen: Option<String>,
}

#[derive(Debug)]
struct Provider {
    name: String,
    /// The built-in provider whose API it speaks.
    vendor: &'static str,
    base_url: String,
}

impl Opencode {
    /// Fails if the chosen model's provider has an address that only opencode knows. `read` gives a file's text.
    pub fn read(
        words: &[OsString],
        variables: &Variables,
        folder: &Path,
        read: impl Fn(&Path) -> Option<String>,
    ) -> Result<Self, SetupError> {
        let content = variables.get(CONTENT).map_or(Some(json!({})), |text| parse(text));
        let content = content.ok_or_else(|| SetupError(format!("{CONTENT} is not a JSON object")))?;
        let mut config = json!({});
        for file in config_files(variables, folder) {
            merge(&mut config, read(&file).and_then(|text| parse(&text)).unwrap_or_else(|| json!({})));
        }
        merge(&mut config, content.clone());

        let listed = config["provider"].as_object().into_iter().flatten();
        let providers =
            Vec::from_iter(listed.filter_map(|(name, entry)| Provider::read(name, entry, variables)));
        let model = option(words, &["--model", "-m"]).or_else(|| config["model"].as_str().map(str::to_owned));
        let chosen = model.and_then(|model| Some(filled_in(&model, variables).split_once('/')?.0.to_owned()));
        if let Some(name) = chosen.as_deref().filter(|name| ![OPENAI, ANTHROPIC].contains(name))
            && providers.iter().all(|provider| provider.name != name)
        {
            return Err(SetupError(format!("its config has no `provider.{name}.options.baseURL`")));
        }
        Ok(Self { content, providers, chosen })
    }

    pub(super) fn addresses(&self) -> Addresses {
        let address = |vendor| self.address(vendor).map(str::to_owned);
        Addresses { openai: address(OPENAI), anthropic: address(ANTHROPIC) }
    }

    /// A gateway has one provider for each vendor's API: the chosen one, or the vendor's own, or the only one.
    fn address(&self, vendor: &str) -> Option<&str> {
        let speakers = Vec::from_iter(self.providers.iter().filter(|provider| provider.vendor == vendor));
        let named = |name: &str| speakers.iter().find(|provider| provider.name == name);
        let only = speakers.first().filter(|_| speakers.len() == 1 && self.chosen.is_none());
        let provider = self.chosen.as_deref().and_then(named).or_else(|| named(vendor)).or(only)?;
        Some(&provider.base_url)
    }

    /// A provider that is named in a config counts as set up, so one that is not gets a variable instead.
    pub(super) fn redirect(&self, launch: &mut Launch, gateway: &str) {
        let (mut content, v1) = (self.content.clone(), format!("{gateway}/v1"));
        for provider in &self.providers {
            if self.address(provider.vendor) == Some(&provider.base_url) {
                merge(&mut content, json!({"provider": {&provider.name: {"options": {"baseURL": v1}}}}));
            }
        }
        if content != self.content {
            launch.set(CONTENT, content.to_string());
        }
        if self.address(OPENAI).is_none() {
            launch.set(OPENAI_BASE_URL, v1);
        }
        if self.address(ANTHROPIC).is_none() {
            launch.set(ANTHROPIC_BASE_URL, gateway);
        }
    }
}

impl Provider {
    fn read(name: &str, entry: &Value, variables: &Variables) -> Option<Self> {
        let base_url = filled_in(entry["options"]["baseURL"].as_str()?, variables);
        let is_anthropics = entry["npm"].as_str().unwrap_or(name).ends_with(ANTHROPIC);
        let vendor = if is_anthropics { ANTHROPIC } else { OPENAI };
        (!base_url.is_empty()).then(|| Self { name: name.to_owned(), vendor, base_url })
    }
}

/// In the order that opencode merges them.
fn config_files(variables: &Variables, folder: &Path) -> Vec<PathBuf> {
    let path = |name: &str| variables.get(name).map(PathBuf::from);
    let usual = path("XDG_CONFIG_HOME").or_else(|| Some(path("HOME")?.join(".config")));
    let mut project = Vec::from_iter(folder.ancestors().map(Path::to_owned));
    project.reverse();
    let hidden = Vec::from_iter(project.iter().map(|folder| folder.join(".opencode")));

    let in_folder = |folder: PathBuf| FILES.map(|name| folder.join(name));
    let mut files = Vec::from_iter(usual.map(|usual| usual.join("opencode")).into_iter().flat_map(in_folder));
    files.extend(path("OPENCODE_CONFIG"));
    if !variables.contains_key("OPENCODE_DISABLE_PROJECT_CONFIG") {
        files.extend(project.into_iter().chain(hidden).flat_map(in_folder));
    }
    files.extend(path("OPENCODE_CONFIG_DIR").into_iter().flat_map(in_folder));
    files
}

fn parse(text: &str) -> Option<Value> {
    json5::from_str(text).ok().filter(Value::is_object)
}

fn merge(config: &mut Value, later: Value) {
    match (config, later) {
        (Value::Object(config), Value::Object(later)) => {
            for (key, value) in later {
                merge(config.entry(key).or_insert(Value::Null), value);
            }
        }
        (config, later) => *config = later,
    }
}

/// Replaces each `{env:NAME}`, as opencode does.
fn filled_in(text: &str, variables: &Variables) -> String {
    let (mut filled, mut rest) = (String::new(), text);
    while let Some((before, after)) = rest.split_once("{env:")
        && let Some((name, after)) = after.split_once('}')
    {
        filled.extend([before, variables.get(name).map_or("", String::as_str)]);
        rest = after;
    }
    filled + rest
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::launch::Agent;
    use crate::launch::tests::{files, launched, variables, words};

    const TWO_PROVIDERS: &str = r#"{
        // Comments are allowed.
        "model": "corp/big",
        "provider": {
            "corp": {"npm": "@ai-sdk/openai-compatible", "options": {"baseURL": "{env:CORP}/v1"}},
            "local": {"npm": "@ai-sdk/openai-compatible", "options": {"baseURL": "http://local/v1"}},
        },
    }"#;

    fn read(line: &str, content: &str) -> Result<Agent, SetupError> {
        let set = variables(&[("HOME", "/home"), ("CORP", "https://corp"), (CONTENT, content)]);
        let file = files(&[("/home/.config/opencode/opencode.jsonc", TWO_PROVIDERS)]);
        Opencode::read(&words(line), &set, "/work".as_ref(), file).map(Agent::Opencode)
    }

    #[test]
    fn only_the_chosen_provider_is_redirected_and_the_users_content_is_kept() {
        let agent =
            read("", r#"{"share": "disabled", "provider": {"corp": {"options": {"headers": {"a": "b"}}}}}"#);
        let agent = agent.unwrap();

        assert_eq!(agent.addresses(), Addresses { openai: Some("https://corp/v1".into()), anthropic: None });
        let set = launched(&agent, "").variables;
        let options = json!({"baseURL": "http://127.0.0.1:9/v1", "headers": {"a": "b"}});
        let expected = json!({"share": "disabled", "provider": {"corp": {"options": options}}});
        assert_eq!(set[CONTENT].parse::<Value>().unwrap(), expected);
        assert_eq!(Vec::from_iter(set.keys()), [ANTHROPIC_BASE_URL, CONTENT]);
    }

    #[test]
    fn the_model_on_the_command_line_chooses_the_provider() {
        assert_eq!(read("run -m local/small", "{}").unwrap().addresses().openai.unwrap(), "http://local/v1");

        let built_in = read("--model=openai/gpt-5.4", "{}").unwrap();
        assert_eq!(built_in.addresses(), Addresses::default());
        assert_eq!(
            Vec::from_iter(launched(&built_in, "").variables.keys()),
            [ANTHROPIC_BASE_URL, OPENAI_BASE_URL]
        );
    }

    #[test]
    fn an_unknown_address_or_broken_content_is_left_to_opencode() {
        assert!(read("-m groq/llama", "{}").is_err());
        assert!(read("", "[").is_err());
    }
}
