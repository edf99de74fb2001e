//! A person's machine, on which a real agent runs with an empty environment and a scratch home.

use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;
use std::process::Command;
use std::{env, fs};

use super::agents::{Agent, Compact};
use super::tap::Tap;
use crate::support::Home;

/// Stands in for the agent under its name. It puts a tap where `run` has put the gateway, and becomes the agent.
const TAPPED: &str = r#"#!/bin/bash
given="$* $OPENAI_BASE_URL $ANTHROPIC_BASE_URL $OPENCODE_CONFIG_CONTENT"
gateway=$(grep -o 'http://127.0.0.1:[0-9]*' <<<"$given" | grep -vx "$MODEL" | head -1)
echo "$gateway" >"$HOME/gateway"
for name in OPENAI_BASE_URL ANTHROPIC_BASE_URL OPENCODE_CONFIG_CONTENT; do
  export "$name=${!name//$gateway/$TAP}"
done
exec "$(basename "$0")" "${@//$gateway/$TAP}"
"#;
/// In seconds. Only a failing test waits this long.
const LONGEST_LAUNCH: &str = "180";

pub(super) struct Machine<'a> {
    agent: &'a Agent,
    home: Home,
    /// Between the agent and its gateway.
    pub(super) before: Tap,
    /// Between the gateway and the model.
    pub(super) after: Tap,
}

impl<'a> Machine<'a> {
    pub(super) fn new(agent: &'a Agent, home: Home, model_url: &str) -> Self {
        let routes = fs::read_to_string("/proc/net/route").unwrap();
        assert!(routes.lines().count() <= 1, "real agents get loopback alone; use .ci/gateway");

        let (gateway, model_url) = (home.path("gateway"), model_url.to_owned());
        let before = Tap::to(move || fs::read_to_string(&gateway).unwrap());
        let after = Tap::to(move || model_url.clone());
        for (name, text) in &agent.files {
            home.write(name, text.replace("MODEL_URL", &format!("{}/v1", after.url)));
        }
        let tapped = format!("tapped/{}", agent.program);
        home.write(&tapped, TAPPED);
        fs::set_permissions(home.path(&tapped), fs::Permissions::from_mode(0o755)).unwrap();
        Self { agent, home, before, after }
    }

    /// Writes a file where the agent works.
    pub(super) fn write(&self, name: &str, text: &str) -> PathBuf {
        self.home.write(&format!("work/{name}"), text);
        self.home.path(&format!("work/{name}"))
    }

    pub(super) fn begin(&self, prompt: &str) -> String {
        answer(self.command(&self.agent.begin).arg(prompt))
    }

    pub(super) fn resume(&self, prompt: &str) -> String {
        answer(self.command(&self.agent.resume).arg(prompt))
    }

    pub(super) fn compact_and_resume(&self, prompt: &str) -> String {
        let mut command = self.command(&self.agent.resume);
        match &self.agent.compact {
            Compact::Command(compact) => drop(self.resume(compact)),
            Compact::Arguments(words) => drop(command.args(words.split(' '))),
            Compact::Variable(name, value) => drop(command.env(name, value)),
        }
        answer(command.arg(prompt))
    }

    fn command(&self, words: &str) -> Command {
        let mut command = Command::new("timeout");
        command
            .args([LONGEST_LAUNCH, env!("CARGO_BIN_EXE_transom"), "run"])
            .args(["--context-window", &self.agent.window.to_string(), "--"])
            .arg(self.home.path(&format!("tapped/{}", self.agent.program)))
            .args(words.split(' '))
            .current_dir(self.home.path("work"))
            .env_clear()
            .env("PATH", env::var_os("PATH").unwrap())
            .envs(["HOME", "TRANSOM_HOME"].map(|name| (name, self.home.path(""))))
            .envs(["OPENAI_API_KEY", "ANTHROPIC_API_KEY"].map(|name| (name, "made-up-key")))
            .envs([
                ("OPENAI_BASE_URL", format!("{}/v1", self.after.url)),
                ("ANTHROPIC_BASE_URL", self.after.url.clone()),
            ])
            .envs([("TAP", &self.before.url), ("MODEL", &self.after.url)])
            .envs(self.agent.variables.iter().cloned());
        command
    }
}

/// The last line that it prints.
#[track_caller]
fn answer(command: &mut Command) -> String {
    let output = command.output().unwrap();
    let (stdout, stderr) = (String::from_utf8_lossy(&output.stdout), String::from_utf8_lossy(&output.stderr));
    let warnings = Vec::from_iter(
        stderr.lines().filter(|line| line.starts_with(" WARN") || line.contains("without Transom")),
    );
    let end = &stderr[stderr.floor_char_boundary(stderr.len().saturating_sub(2_000))..];
    assert!(
        output.status.success() && warnings.is_empty(),
        "{}\n{stdout}\n{warnings:?}\n{end}",
        output.status
    );
    stdout.trim().lines().last().unwrap_or_default().to_owned()
}
