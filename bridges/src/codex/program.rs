//! The user's Codex, as a process.

use std::env;
use std::ffi::{OsStr, OsString};
use std::io;
use std::process::{Output, Stdio};
use std::time::Duration;

use anyhow::{Context, Error, Result, bail, ensure};
use tokio::process::Command;
use tokio::time::timeout;

use crate::process::Running;

/// Set while Codex is asked a question, in case `codex` is a script that runs `transom codex`.
const ASKING: &str = "_TRANSOM_IS_ASKING_CODEX";
pub(super) const IS_TRANSOM: i32 = 125;
const QUERY_TIMEOUT: Duration = Duration::from_secs(10);

/// The user's Codex.
pub struct Program(OsString);

impl Program {
    /// `None` if this process is what another `transom codex` took for Codex.
    pub(super) fn from_env() -> Option<Self> {
        let name = env::var_os("TRANSOM_CODEX").filter(|name| !name.is_empty());
        env::var_os(ASKING).is_none().then(|| Self(name.unwrap_or_else(|| "codex".into())))
    }

    /// `None` if Codex reports no version. Fails only if the program is Transom, which would recurse forever.
    pub(super) async fn version(&self) -> Result<Option<String>> {
        let Ok(answer) = self.ask(&[], &["--version"]).await else { return Ok(None) };
        ensure!(
            answer.status.code() != Some(IS_TRANSOM),
            "`{}` runs `transom codex` again; set TRANSOM_CODEX to the real program",
            self.0.display()
        );
        let text = String::from_utf8_lossy(&answer.stdout);
        Ok(text.trim().strip_prefix("codex-cli ").map(str::to_owned))
    }

    /// Checks that Codex accepts these keys, with a command that only loads its config.
    pub(super) async fn try_keys(&self, keys: &[String]) -> Result<()> {
        let answer = self.ask(keys, &["features", "list"]).await?;
        if !answer.status.success() {
            let complaint = String::from_utf8_lossy(&answer.stderr);
            bail!(
                "{}",
                complaint.lines().find(|line| line.starts_with("Error")).unwrap_or("it does not say why")
            );
        }
        Ok(())
    }

    pub(super) fn named(name: &OsStr) -> Self {
        Self(name.to_owned())
    }

    /// Whether the user has signed in with ChatGPT, and not with a key.
    pub(super) async fn uses_chatgpt(&self) -> bool {
        let Ok(answer) = self.ask(&[], &["login", "status"]).await else { return false };
        let said = [answer.stdout, answer.stderr].concat();
        String::from_utf8_lossy(&said).contains("Logged in using ChatGPT")
    }

    /// The program's name or path.
    pub fn name(&self) -> &OsStr {
        &self.0
    }

    pub(super) fn start(&self, keys: &[String], words: &[OsString]) -> io::Result<Running> {
        Running::start(self.command(keys).args(words))
    }

    async fn ask(&self, keys: &[String], question: &[&str]) -> Result<Output> {
        let mut command = self.command(keys);
        command.args(question).env(ASKING, "1").stdin(Stdio::null()).kill_on_drop(true);
        Ok(timeout(QUERY_TIMEOUT, command.output()).await.context("it does not answer")??)
    }

    /// Our keys go first, so that the user's own arguments override them.
    fn command(&self, keys: &[String]) -> Command {
        let mut command = Command::new(&self.0);
        command.args(keys.iter().flat_map(|key| ["-c", key]));
        command
    }

    /// Adds the cure to a failure to start it.
    pub fn cannot_start(&self, error: io::Error) -> Error {
        let name = self.0.display();
        Error::from(error).context(format!("cannot run `{name}`; install Codex, or name it in TRANSOM_CODEX"))
    }
}
