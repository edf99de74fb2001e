//! The variables and options that send one agent to a private gateway, and where that gateway sends it on.
//!
//! Nothing here does IO. An agent's config files are given by the caller, and are never written.

mod addresses;
mod claude_code;
mod codex;
mod opencode;

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::net::SocketAddr;
use std::path::Path;

pub use addresses::Addresses;
use addresses::{ANTHROPIC_BASE_URL, OPENAI_BASE_URL};
pub use claude_code::ClaudeCode;
pub use codex::Codex;
pub use opencode::Opencode;

/// Has Claude Code say which requests are turns, and which are titles or compactions.
const CLAUDE_CODE_HINTS: &str = "CLAUDE_CODE_GATEWAY_HINT_HEADERS";
const NO_PROXY: [&str; 2] = ["NO_PROXY", "no_proxy"];
const LOOPBACK: [&str; 2] = ["127.0.0.1", "localhost"];

/// Environment variables, none of which is empty.
pub type Variables = BTreeMap<String, String>;

/// The program that is to be run, with what its config says.
#[derive(Debug)]
pub enum Agent {
    /// `claude`
    ClaudeCode(ClaudeCode),
    /// `codex`
    Codex(Codex),
    /// `opencode`
    Opencode(Opencode),
    /// Anything that follows the variables of the vendors' libraries.
    Other,
}

/// How to start an agent.
#[derive(Debug, PartialEq)]
pub struct Launch {
    /// The user's arguments, with any of ours.
    pub arguments: Vec<OsString>,
    /// To be set on top of the user's own.
    pub variables: Variables,
}

/// A program's name, without its folder and extension.
pub fn program_name(program: &OsStr) -> &str {
    Path::new(program).file_stem().and_then(OsStr::to_str).unwrap_or_default()
}

impl Agent {
    /// The providers that the agent's own config names.
    pub fn addresses(&self) -> Addresses {
        match self {
            Self::ClaudeCode(claude_code) => claude_code.addresses(),
            Self::Codex(codex) => Addresses { openai: codex.base_url.clone(), anthropic: None },
            Self::Opencode(opencode) => opencode.addresses(),
            Self::Other => Addresses::default(),
        }
    }

    /// Sends the agent to the gateway at this address. A known agent gets only what it reads itself, so that
    /// the programs that it runs do not have their keys sent to its provider.
    pub fn launch(&self, gateway: SocketAddr, words: &[OsString], variables: &Variables) -> Launch {
        let mut launch = Launch { arguments: words.to_vec(), variables: no_proxy(variables) };
        let url = format!("http://{gateway}");
        match self {
            Self::ClaudeCode(claude_code) => claude_code.redirect(&mut launch, &url),
            Self::Codex(codex) => codex.redirect(&mut launch, &url),
            Self::Opencode(opencode) => opencode.redirect(&mut launch, &url),
            Self::Other => {
                launch.set(OPENAI_BASE_URL, format!("{url}/v1"));
                launch.set(ANTHROPIC_BASE_URL, url);
                launch.set(CLAUDE_CODE_HINTS, "1");
            }
        }
        launch
    }
}

impl Launch {
    fn set(&mut self, variable: &str, value: impl Into<String>) {
        self.variables.insert(variable.to_owned(), value.into());
    }
}

/// Programs differ on which spelling wins, so one that is not set takes the other's list.
fn no_proxy(variables: &Variables) -> Variables {
    let either = NO_PROXY.iter().find_map(|name| variables.get(*name));
    let with_loopback = |name: &str| {
        let listed = variables.get(name).or(either).map_or("", String::as_str);
        let mut hosts = Vec::from_iter(listed.split(',').map(str::trim).filter(|host| !host.is_empty()));
        for host in LOOPBACK {
            // A star means every host only if it stands alone.
            if hosts != ["*"] && !hosts.contains(&host) {
                hosts.push(host);
            }
        }
        (name.to_owned(), hosts.join(","))
    };
    NO_PROXY.into_iter().map(with_loopback).collect()
}

/// The value of the last of these options, whether it follows a space or `=`.
fn option(words: &[OsString], names: &[&str]) -> Option<String> {
    let mut words = words.iter().map(|word| word.to_string_lossy()).take_while(|word| word != "--");
    let mut found = None;
    while let Some(word) = words.next() {
        match word.split_once('=') {
            Some((name, value)) if names.contains(&name) => found = Some(value.to_owned()),
            None if names.contains(&&*word) => found = words.next().map(String::from),
            _ => {}
        }
    }
    found
}

#[cfg(test)]
mod tests {
    use super::*;

    pub(super) fn words(line: &str) -> Vec<OsString> {
        line.split_whitespace().map(OsString::from).collect()
    }

    pub(super) fn variables(pairs: &[(&str, &str)]) -> Variables {
        pairs.iter().map(|(name, value)| (name.to_string(), value.to_string())).collect()
    }

    pub(super) fn files(files: &[(&str, &str)]) -> impl Fn(&Path) -> Option<String> + use<> {
        let files = variables(files);
        move |path| files.get(path.to_str()?).cloned()
    }

    pub(super) fn launched(agent: &Agent, line: &str) -> Launch {
        let mut launch = agent.launch(([127, 0, 0, 1], 9).into(), &words(line), &Variables::new());
        launch.variables.retain(|name, _| !NO_PROXY.contains(&name.as_str()));
        launch
    }

    #[test]
    fn any_program_gets_both_vendors_variables_and_its_arguments_as_typed() {
        let expected = variables(&[
            ("ANTHROPIC_BASE_URL", "http://127.0.0.1:9"),
            ("CLAUDE_CODE_GATEWAY_HINT_HEADERS", "1"),
            ("OPENAI_BASE_URL", "http://127.0.0.1:9/v1"),
        ]);
        let launch = launched(&Agent::Other, "agent.py -c x");
        assert_eq!(launch, Launch { arguments: words("agent.py -c x"), variables: expected });
    }

    #[test]
    fn loopback_joins_the_hosts_that_go_through_no_proxy() {
        let cases =
            [("", "127.0.0.1,localhost"), (".corp, localhost", ".corp,localhost,127.0.0.1"), ("*", "*")];
        for (theirs, ours) in cases {
            let both = variables(&[("NO_PROXY", ours), ("no_proxy", ours)]);
            assert_eq!(no_proxy(&variables(&[("no_proxy", theirs)])), both);
        }
    }

    #[test]
    fn a_program_is_known_by_its_name_wherever_it_is() {
        assert_eq!(program_name("/opt/bin/claude.exe".as_ref()), "claude");
        assert_eq!(program_name("".as_ref()), "");
    }
}
