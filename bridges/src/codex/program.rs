//! The user's Codex, as a process. It shares our stdio and process group.

use std::env;
use std::ffi::{OsStr, OsString};
use std::io;
use std::os::unix::process::ExitStatusExt;
use std::process::{ExitStatus, Output, Stdio};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use anyhow::{Context, Error, Result, bail, ensure};
use rustix::process::{Pid, Signal, kill_process};
use signal_hook::consts::{SIGHUP, SIGINT, SIGQUIT, SIGTERM};
use signal_hook::iterator::exfiltrator::WithOrigin;
use signal_hook::iterator::{Handle, SignalsInfo};
use tokio::process::{Child, Command};
use tokio::time::timeout;

use super::Outcome;

/// Set while Codex is asked a question, in case `codex` is a script that runs `transom codex`.
const ASKING: &str = "_TRANSOM_IS_ASKING_CODEX";
pub(super) const IS_TRANSOM: i32 = 125;
const QUERY_TIMEOUT: Duration = Duration::from_secs(10);

type Signals = SignalsInfo<WithOrigin>;

/// The user's Codex.
pub struct Program(OsString);

pub(super) struct Running {
    child: Child,
    id: u32,
    /// `None` if signals cannot be watched, and so act as they do by default.
    signals: Option<Handle>,
    was_signalled: Arc<AtomicBool>,
}

/// How the Codex process ended.
pub(super) struct Exit {
    status: ExitStatus,
    was_signalled: bool,
}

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

    /// The program's name or path.
    pub fn name(&self) -> &OsStr {
        &self.0
    }

    pub(super) fn start(&self, keys: &[String], words: &[OsString]) -> io::Result<Running> {
        let signals = Signals::new([SIGINT, SIGQUIT, SIGTERM]);
        let child = self.command(keys).args(words).spawn()?;
        let id = child.id().unwrap_or_default();
        let was_signalled = Arc::<AtomicBool>::default();
        let signals =
            signals.ok().and_then(|signals| forward_signals(signals, id, was_signalled.clone()).ok());
        Ok(Running { child, id, signals, was_signalled })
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

fn forward_signals(mut signals: Signals, child: u32, was_signalled: Arc<AtomicBool>) -> Result<Handle> {
    let child = Pid::from_raw(child.try_into()?).context("Codex has no process id")?;
    // SIGHUP is caught only after Codex starts, so that under `nohup` Codex inherits it as ignored.
    signals.add_signal(SIGHUP)?;
    let handle = signals.handle();
    std::thread::Builder::new().spawn(move || {
        for origin in &mut signals {
            was_signalled.store(true, Ordering::Relaxed);
            // The terminal has sent Ctrl-C to Codex too, which takes a second one as "quit now".
            let is_from_the_keyboard = matches!(origin.signal, SIGINT | SIGQUIT) && origin.process.is_none();
            if let Some(signal) = Signal::from_named_raw(origin.signal).filter(|_| !is_from_the_keyboard) {
                let _ = kill_process(child, signal);
            }
        }
    })?;
    Ok(handle)
}

impl Running {
    pub(super) fn id(&self) -> u32 {
        self.id
    }

    pub(super) async fn wait(mut self) -> Result<Exit> {
        let status = self.child.wait().await.context("cannot wait for Codex")?;
        self.signals.iter().for_each(Handle::close);
        Ok(Exit { status, was_signalled: self.was_signalled.load(Ordering::Relaxed) })
    }
}

impl Exit {
    /// Whether a turn that is still open has failed, and was not cancelled.
    pub(super) fn crashed(&self) -> bool {
        let was_stopped =
            self.was_signalled || matches!(self.status.signal(), Some(SIGHUP | SIGINT | SIGTERM));
        !self.status.success() && !was_stopped
    }

    pub(super) fn outcome(&self) -> Outcome {
        match self.status.signal() {
            Some(signal) => Outcome::Signalled(signal),
            None => Outcome::Exited(self.status.code().unwrap_or_default()),
        }
    }
}
