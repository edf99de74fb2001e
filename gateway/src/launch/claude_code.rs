//! Claude Code, which follows a variable unless its own settings name another address.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use super::addresses::{ANTHROPIC_BASE_URL, with_v1};
use super::{Addresses, CLAUDE_CODE_HINTS, Launch, Variables, option};
use crate::settings::SetupError;

const SETTINGS_OPTION: &str = "--settings";
const PROJECT_FILES: [&str; 2] = [".claude/settings.json", ".claude/settings.local.json"];

/// What Claude Code's settings say.
#[derive(Debug)]
pub struct ClaudeCode {
    base_url: Option<String>,
}

impl ClaudeCode {
    /// Fails if its address is set where ours cannot safely take its place. `read` gives a file's text.
    pub fn read(
        words: &[OsString],
        variables: &Variables,
        folder: &Path,
        read: impl Fn(&Path) -> Option<String>,
    ) -> Result<Self, SetupError> {
        let in_home = || Some(Path::new(variables.get("HOME")?).join(".claude"));
        let own = variables.get("CLAUDE_CONFIG_DIR").map(PathBuf::from).or_else(in_home);
        let own = own.map(|own| own.join("settings.json"));
        let in_file = |file: &Path| base_url_in(&read(file)?);
        let base_url = own.as_deref().and_then(in_file);

        // Claude Code sends no key to a project's address until the user trusts that project.
        for file in PROJECT_FILES.map(|name| folder.join(name)) {
            if Some(&file) != own.as_ref() && in_file(&file).is_some() {
                return Err(SetupError(format!("{} sets {ANTHROPIC_BASE_URL}", file.display())));
            }
        }
        if let Some(given) = option(words, &[SETTINGS_OPTION])
            && (base_url.is_some() || base_url_in(&given).is_some() || in_file(&folder.join(given)).is_some())
        {
            let cure = format!("set {ANTHROPIC_BASE_URL} in the environment, and not in its settings");
            return Err(SetupError(format!("with {SETTINGS_OPTION}, {cure}")));
        }
        Ok(Self { base_url })
    }

    pub(super) fn addresses(&self) -> Addresses {
        Addresses { openai: None, anthropic: self.base_url.as_deref().map(with_v1) }
    }

    pub(super) fn redirect(&self, launch: &mut Launch, gateway: &str) {
        launch.set(ANTHROPIC_BASE_URL, gateway);
        launch.set(CLAUDE_CODE_HINTS, "1");
        if self.base_url.is_some() {
            let settings = json!({"env": {ANTHROPIC_BASE_URL: gateway}});
            launch.arguments.splice(..0, [SETTINGS_OPTION.into(), settings.to_string().into()]);
        }
    }
}

fn base_url_in(settings: &str) -> Option<String> {
    let settings: Value = settings.parse().ok()?;
    settings["env"][ANTHROPIC_BASE_URL].as_str().filter(|url| !url.is_empty()).map(str::to_owned)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::launch::Agent;
    use crate::launch::tests::{files, launched, variables, words};

    const THEIRS: &str = r#"{"env": {"ANTHROPIC_BASE_URL": "https://corp"}}"#;

    fn read(line: &str, folder: &str, file: &str) -> Result<Agent, SetupError> {
        let (home, file) = (variables(&[("HOME", "/home")]), files(&[(file, THEIRS)]));
        ClaudeCode::read(&words(line), &home, folder.as_ref(), file).map(Agent::ClaudeCode)
    }

    #[test]
    fn variables_are_enough_where_its_settings_name_no_address() {
        let launch = launched(&read("--settings x.json", "/work", "/other").unwrap(), "--settings x.json");

        let expected = variables(&[(ANTHROPIC_BASE_URL, "http://127.0.0.1:9"), (CLAUDE_CODE_HINTS, "1")]);
        assert_eq!(launch, Launch { arguments: words("--settings x.json"), variables: expected });
    }

    #[test]
    fn the_address_in_the_users_settings_becomes_the_gateways_provider() {
        let agent = read("", "/home", "/home/.claude/settings.json").unwrap();

        assert_eq!(agent.addresses().anthropic.unwrap(), "https://corp/v1");
        let expected = r#"--settings {"env":{"ANTHROPIC_BASE_URL":"http://127.0.0.1:9"}} -p hi"#;
        assert_eq!(launched(&agent, "-p hi").arguments, words(expected));
    }

    #[test]
    fn an_address_from_a_project_or_an_option_is_left_to_claude_code() {
        assert!(read("", "/project", "/project/.claude/settings.local.json").is_err());
        assert!(read("--settings=x.json", "/project", "/project/x.json").is_err());
        assert!(read("--settings {}", "/project", "/home/.claude/settings.json").is_err());
    }
}
