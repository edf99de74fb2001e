//! An agent's process. It shares our stdio and process group, and gets the signals that are sent to us.

use std::io;
use std::os::unix::process::ExitStatusExt;
use std::process::ExitStatus;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use anyhow::{Context, Result};
use rustix::process::{Pid, Signal, kill_process};
use signal_hook::consts::{SIGHUP, SIGINT, SIGQUIT, SIGTERM};
use signal_hook::iterator::exfiltrator::WithOrigin;
use signal_hook::iterator::{Handle, SignalsInfo};
use tokio::process::{Child, Command};

type Signals = SignalsInfo<WithOrigin>;

/// An agent that has been started.
pub struct Running {
    child: Child,
    id: u32,
    /// `None` if signals cannot be watched, and so act as they do by default.
    signals: Option<Handle>,
    was_signalled: Arc<AtomicBool>,
}

/// An agent that has gone.
pub struct Exit {
    status: ExitStatus,
    was_signalled: bool,
}

/// How a process ends.
#[derive(Clone, Copy)]
pub enum Ending {
    /// With this exit code.
    Exited(i32),
    /// By this signal.
    Signalled(i32),
}

impl Running {
    /// From now on, no signal that is passed to the agent ends this process.
    pub fn start(command: &mut Command) -> io::Result<Self> {
        let signals = Signals::new([SIGINT, SIGQUIT, SIGTERM]);
        let child = command.spawn()?;
        let id = child.id().unwrap_or_default();
        let was_signalled = Arc::<AtomicBool>::default();
        let signals =
            signals.ok().and_then(|signals| forward_signals(signals, id, was_signalled.clone()).ok());
        Ok(Self { child, id, signals, was_signalled })
    }

    pub(crate) fn id(&self) -> u32 {
        self.id
    }

    /// Waits until the agent has gone.
    pub async fn wait(mut self) -> Result<Exit> {
        let status = self.child.wait().await.context("cannot wait for the agent")?;
        self.signals.iter().for_each(Handle::close);
        Ok(Exit { status, was_signalled: self.was_signalled.load(Ordering::Relaxed) })
    }
}

fn forward_signals(mut signals: Signals, child: u32, was_signalled: Arc<AtomicBool>) -> Result<Handle> {
    let child = Pid::from_raw(child.try_into()?).context("the agent has no process id")?;
    // SIGHUP is caught only after the agent starts, so that under `nohup` the agent inherits it as ignored.
    signals.add_signal(SIGHUP)?;
    let handle = signals.handle();
    std::thread::Builder::new().spawn(move || {
        for origin in &mut signals {
            was_signalled.store(true, Ordering::Relaxed);
            // The terminal has sent Ctrl-C to the agent too, which may take a second one as "quit now".
            let is_from_the_keyboard = matches!(origin.signal, SIGINT | SIGQUIT) && origin.process.is_none();
            if let Some(signal) = Signal::from_named_raw(origin.signal).filter(|_| !is_from_the_keyboard) {
                let _ = kill_process(child, signal);
            }
        }
    })?;
    Ok(handle)
}

impl Exit {
    /// Whether a turn that is still open has failed, and was not cancelled.
    pub(crate) fn crashed(&self) -> bool {
        let was_stopped =
            self.was_signalled || matches!(self.status.signal(), Some(SIGHUP | SIGINT | SIGTERM));
        !self.status.success() && !was_stopped
    }

    /// How the agent ended, and so how its caller should.
    pub fn ending(&self) -> Ending {
        match self.status.signal() {
            Some(signal) => Ending::Signalled(signal),
            None => Ending::Exited(self.status.code().unwrap_or_default()),
        }
    }
}
