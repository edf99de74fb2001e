//! Which session files are our Codex's: those that it has open for writing. That holds in both arms, and for
//! a resumed thread, `/new` and subagents alike.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use super::session_files::is_session_file;

/// Launchers and version managers stand between us and the native program.
const MAX_LAUNCHERS: usize = 6;

#[derive(Clone, Copy)]
pub(super) enum Inspector {
    Proc,
    /// `pgrep` and `lsof`, where there is no `/proc`.
    Tools,
}

impl Inspector {
    pub(super) fn of_this_system() -> Self {
        if Path::new("/proc/thread-self/children").exists() { Self::Proc } else { Self::Tools }
    }

    /// The time between polls. A thread that opens and closes within it is missed.
    pub(super) fn poll_interval(self) -> Duration {
        Duration::from_millis(match self {
            Self::Proc => 40,
            Self::Tools => 400,
        })
    }

    /// Stops at the first process that has session files open. Any below it is a Codex that the model ran.
    pub(super) fn session_files(self, codex: u32) -> Vec<PathBuf> {
        let mut generation = vec![codex];
        for _ in 0..=MAX_LAUNCHERS {
            let written = generation.iter().flat_map(|&process| self.written_by(process));
            let files: Vec<_> = written.filter(|path| is_session_file(path)).collect();
            if !files.is_empty() {
                return files;
            }
            generation = generation.iter().flat_map(|&process| self.children(process)).collect();
        }
        Vec::new()
    }

    fn children(self, process: u32) -> Vec<u32> {
        let listed = match self {
            Self::Proc => {
                let lists = entries(process, "task")
                    .filter_map(|task| fs::read_to_string(task.join("children")).ok());
                lists.collect()
            }
            Self::Tools => printed_by("pgrep", &["-P", &process.to_string()]),
        };
        listed.split_whitespace().filter_map(|id| id.parse().ok()).collect()
    }

    fn written_by(self, process: u32) -> Vec<PathBuf> {
        match self {
            Self::Proc => {
                // A descriptor's link has the permissions that it was opened with.
                let writes = |link: &PathBuf| {
                    link.symlink_metadata().is_ok_and(|link| link.permissions().mode() & 0o200 != 0)
                };
                entries(process, "fd").filter(writes).filter_map(|link| link.read_link().ok()).collect()
            }
            Self::Tools => {
                let fields = printed_by("lsof", &["-nPw", "-Fan", "-p", &process.to_string()]);
                let pairs = fields.lines().zip(fields.lines().skip(1));
                let written = pairs.filter(|(access, _)| matches!(*access, "aw" | "au"));
                written.filter_map(|(_, name)| name.strip_prefix('n')).map(PathBuf::from).collect()
            }
        }
    }
}

/// The entries of one of a process's folders in `/proc`. Empty once the process has exited.
fn entries(process: u32, folder: &str) -> impl Iterator<Item = PathBuf> {
    fs::read_dir(format!("/proc/{process}/{folder}"))
        .into_iter()
        .flatten()
        .flatten()
        .map(|entry| entry.path())
}

fn printed_by(program: &str, args: &[&str]) -> String {
    let output = Command::new(program).args(args).output();
    output.map(|output| String::from_utf8_lossy(&output.stdout).into_owned()).unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use std::io::Read;
    use std::process::Stdio;

    use super::*;

    fn finds_only_what_the_native_program_writes(inspector: Inspector) {
        let folder = tempfile::tempdir().unwrap();
        fs::write(folder.path().join("rollout-read.jsonl"), "").unwrap();
        let nested = "(exec 5>>rollout-nested.jsonl; echo; read line)";
        let launcher = format!("(exec 3>>rollout-ours.jsonl 4<rollout-read.jsonl; {nested}; true); true");
        let mut command = Command::new("sh");
        command.args(["-c", &launcher]).current_dir(&folder).stdin(Stdio::piped()).stdout(Stdio::piped());
        let mut codex = command.spawn().unwrap();
        codex.stdout.take().unwrap().read_exact(&mut [0]).unwrap();

        let found = inspector.session_files(codex.id());

        codex.wait().unwrap();
        assert_eq!(found, [folder.path().canonicalize().unwrap().join("rollout-ours.jsonl")]);
    }

    #[test]
    fn a_file_that_is_only_read_or_is_a_nested_codexs_is_not_ours() {
        finds_only_what_the_native_program_writes(Inspector::of_this_system());
    }

    #[test]
    #[ignore = "needs lsof and pgrep: run it under .ci/codex"]
    fn codex_is_found_without_proc_too() {
        finds_only_what_the_native_program_writes(Inspector::Tools);
    }
}
