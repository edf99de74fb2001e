//! What the stories share: a scripted host, a fake control plane, and a way to wait.

mod checks;
mod disk;
mod host;
mod plane;
mod recorder;
mod script;
mod strategies;

use std::process::Command;
use std::sync::mpsc;
use std::time::Duration;

pub use disk::*;
pub use host::*;
pub use plane::*;
pub use recorder::*;
pub use script::*;
pub use strategies::*;

/// Only a failing test waits this long.
const PATIENCE: Duration = Duration::from_secs(30);

/// Waits until `condition` holds.
pub async fn eventually(what: &str, mut condition: impl FnMut() -> bool) {
    let mut checks = tokio::time::interval(Duration::from_millis(5));
    let wait = async {
        while !condition() {
            checks.tick().await;
        }
    };
    tokio::time::timeout(PATIENCE, wait).await.unwrap_or_else(|_| panic!("gave up waiting until {what}"));
}

/// While this lives, no timer fires unless the test advances the clock, however long real IO takes.
pub struct StoppedClock {
    _release: mpsc::Sender<()>,
}

impl StoppedClock {
    pub fn new() -> Self {
        tokio::time::pause();
        // A paused clock jumps to the next timer whenever the runtime is idle, but not during a blocking task.
        let (_release, released) = mpsc::channel();
        tokio::task::spawn_blocking(move || released.recv_timeout(PATIENCE));
        Self { _release }
    }
}

impl Drop for StoppedClock {
    fn drop(&mut self) {
        tokio::time::resume();
    }
}

/// Runs `test` in a child process whose only `TRANSOM_*` variables are `variables`.
/// True in that child. In the parent it is false, once the child has passed.
pub fn in_child_process(test: &str, variables: &[(&str, &str)]) -> bool {
    const MARK: &str = "SDK_STORY_IN_CHILD";
    if std::env::var_os(MARK).is_some() {
        return true;
    }
    let mut child = Command::new(std::env::current_exe().unwrap());
    for (name, _) in std::env::vars_os() {
        if name.to_string_lossy().to_uppercase().starts_with("TRANSOM_") {
            child.env_remove(name);
        }
    }
    let output =
        child.args(["--exact", test]).env(MARK, "1").envs(variables.iter().copied()).output().unwrap();
    let said = String::from_utf8_lossy(&output.stdout);
    assert!(said.contains("ok. 1 passed"), "{said}");
    false
}

/// A home folder with this `config.toml`.
pub fn home_with(config: &str) -> tempfile::TempDir {
    let home = tempfile::tempdir().unwrap();
    std::fs::write(home.path().join("config.toml"), config).unwrap();
    home
}
