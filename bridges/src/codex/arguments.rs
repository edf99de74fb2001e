//! What the bridge needs to know of Codex's command line. The arguments are always passed on unchanged.

use std::ffi::OsString;

/// Options that take a value: the name that we know each by, and its short form.
const WITH_A_VALUE: [(&str, &str); 22] = [
    ("--add-dir", ""),
    ("--ask-for-approval", "-a"),
    ("--base", ""),
    ("--cd", "-C"),
    ("--color", ""),
    ("--commit", ""),
    ("--config", "-c"),
    ("--cyber-access-program", ""),
    ("--disable", ""),
    ("--enable", ""),
    ("--env", ""),
    ("--image", "-i"),
    ("--local-provider", ""),
    ("--model", "-m"),
    ("--output-last-message", "-o"),
    ("--output-schema", ""),
    ("--profile", "-p"),
    ("--remote", ""),
    ("--remote-auth-token-env", ""),
    ("--sandbox", "-s"),
    ("--thread-source", ""),
    ("--title", ""),
];
/// Any other first word is a prompt, or a command that runs an agent.
const OTHER_COMMANDS: &str = "a app-server apply archive cloud completion debug delete doctor exec-server \
                              features help login logout mcp mcp-server migrate-nfs-db migrate-rollouts plugin \
                              queue remote-control sandbox unarchive update";
/// With these there is no session file on this machine, and so no history and no report.
const WITHOUT_A_FILE: [&str; 7] = ["--cloud", "--ephemeral", "--remote", "--help", "-h", "--version", "-V"];

#[derive(Debug, Default)]
pub(super) struct Arguments {
    /// Commands, ids and the prompt, up to any `--`.
    words: Vec<String>,
    /// Each with its value, which is empty for a switch.
    options: Vec<(String, String)>,
}

#[derive(Debug, PartialEq)]
pub(super) enum Resuming<'a> {
    Thread(&'a str),
    Last { anywhere: bool, interactive_only: bool },
}

impl Arguments {
    pub(super) fn parse(words: &[OsString]) -> Self {
        let mut parsed = Self::default();
        let mut words = words.iter().map(|word| word.to_string_lossy()).take_while(|word| word != "--");
        while let Some(word) = words.next() {
            match with_a_value(&word) {
                Some((name, Some(value))) => parsed.options.push((name.to_owned(), value.to_owned())),
                Some((name, None)) => {
                    parsed.options.push((name.into(), words.next().unwrap_or_default().into()))
                }
                None if word.starts_with('-') => parsed.options.push((word.into(), String::new())),
                None => parsed.words.push(word.into()),
            }
        }
        parsed
    }

    pub(super) fn runs_an_agent_here(&self) -> bool {
        let is_other = |word: &String| OTHER_COMMANDS.split(' ').any(|command| command == word);
        !self.words.first().is_some_and(is_other) && !WITHOUT_A_FILE.iter().any(|name| self.has(name))
    }

    /// `None` also for the picker and a thread's name, whose thread is not known until it is open.
    pub(super) fn resuming(&self) -> Option<Resuming<'_>> {
        let words: Vec<&str> = self.words.iter().map(String::as_str).collect();
        let (is_exec, rest) = match words.as_slice() {
            ["exec" | "e", "resume", rest @ ..] => (true, rest),
            ["resume", rest @ ..] => (false, rest),
            _ => return None,
        };
        if self.has("--last") {
            let interactive_only = !is_exec && !self.has("--include-non-interactive");
            return Some(Resuming::Last { anywhere: self.has("--all"), interactive_only });
        }
        rest.first().map(|thread| Resuming::Thread(thread))
    }

    pub(super) fn value(&self, name: &str) -> Option<&str> {
        self.options.iter().rfind(|(option, _)| option == name).map(|(_, value)| value.as_str())
    }

    /// The config keys that the arguments set, in order, each with its value as typed.
    pub(super) fn settings(&self) -> impl Iterator<Item = (String, &str)> {
        self.options.iter().filter_map(|(option, value)| match option.as_str() {
            "--config" => value.split_once('=').map(|(key, value)| (key.trim().to_owned(), value.trim())),
            "--enable" => Some((format!("features.{value}"), "true")),
            "--disable" => Some((format!("features.{value}"), "false")),
            "--model" => Some(("model".to_owned(), value.as_str())),
            _ => None,
        })
    }

    /// Whether the arguments set this key, one inside it, or a table that holds it.
    pub(super) fn overrides(&self, key: &str) -> bool {
        self.settings().any(|(set, _)| set.split('.').zip(key.split('.')).all(|(one, other)| one == other))
    }

    pub(super) fn has(&self, name: &str) -> bool {
        self.value(name).is_some()
    }
}

/// The option that `word` is, and its value if that is attached.
fn with_a_value(word: &str) -> Option<(&'static str, Option<&str>)> {
    WITH_A_VALUE.iter().find_map(|&(long, short)| {
        let after_short = word.strip_prefix(short).filter(|_| !short.is_empty());
        let after_long = word.strip_prefix(long).filter(|rest| rest.is_empty() || rest.starts_with('='));
        let rest = after_long.or(after_short)?;
        Some((long, (!rest.is_empty()).then(|| rest.strip_prefix('=').unwrap_or(rest))))
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::codex::config::CodexConfig;
    use crate::codex::keys::TOKEN_BUDGET;

    fn parse(line: &str) -> Arguments {
        Arguments::parse(&Vec::from_iter(line.split_whitespace().map(OsString::from)))
    }

    #[test]
    fn a_command_is_told_from_a_prompt_and_from_an_options_value() {
        for line in ["", "fix", "exec login", "-m login", "-p mcp resume", "-- login", "exec -- --help"] {
            assert!(parse(line).runs_an_agent_here(), "{line}");
        }
        for line in ["login", "-c a=b mcp list", "exec --ephemeral hi", "--remote=ws://h", "exec -h"] {
            assert!(!parse(line).runs_an_agent_here(), "{line}");
        }
    }

    #[test]
    fn the_users_own_choice_is_seen_however_it_is_spelt() {
        let spellings = [
            "--enable token_budget",
            "exec --enable=token_budget",
            "-c features.token_budget=true",
            "-cfeatures.token_budget.enabled=true",
            "--disable token_budget exec --config=features.token_budget.enabled=true",
        ];
        for line in spellings {
            let config = CodexConfig::default().with_settings_of(&parse(line));
            assert_eq!((config.token_budget(), parse(line).overrides(TOKEN_BUDGET)), (Some(true), true));
        }
        assert!(parse("-c features={}").overrides(TOKEN_BUDGET));
        assert!(!parse("--enable token_budgets -c features.apps=false").overrides(TOKEN_BUDGET));
    }

    #[test]
    fn a_resume_names_its_thread_or_asks_for_the_last() {
        assert_eq!(parse("exec -m m resume t-1 more").resuming(), Some(Resuming::Thread("t-1")));
        let last = Resuming::Last { anywhere: false, interactive_only: true };
        assert_eq!(parse("resume --last more").resuming(), Some(last));
        let with_a_program = parse("exec --cyber-access-program p resume t-1");
        assert_eq!(with_a_program.resuming(), Some(Resuming::Thread("t-1")));
        assert_eq!(parse("resume").resuming(), None);
        assert_eq!(parse("fork t-1").resuming(), None);
    }
}
