//! One `sh` in an empty home folder, which keeps its variables and jobs from step to step.

use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::os::unix::fs::{PermissionsExt, symlink};
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::time::Duration;
use std::{env, thread};

use rustix::process::{Pid, Signal, kill_process_group, test_kill_process_group};
use tempfile::TempDir;

/// All that a guide may use without saying so, besides `transom` and the shell itself.
const UTILITIES: [&str; 5] = ["cat", "grep", "mktemp", "rm", "sleep"];
/// Only a step that hangs waits this long.
const PATIENCE: Duration = Duration::from_secs(300);

pub(super) struct Shell {
    scratch: TempDir,
    process: Child,
    steps_done: Receiver<()>,
}

impl Shell {
    pub(super) fn start() -> Self {
        let scratch = TempDir::new().unwrap();
        let (home, bin) = (scratch.path().join("home"), scratch.path().join("bin"));
        fs::create_dir(&home).unwrap();
        fs::create_dir(&bin).unwrap();
        symlink(env!("CARGO_BIN_EXE_transom"), bin.join("transom")).unwrap();
        for name in UTILITIES {
            symlink(on_path(name), bin.join(name)).unwrap();
        }

        let mut process = Command::new(on_path("sh"))
            .arg("-e")
            .current_dir(&home)
            .env_clear()
            .envs([("HOME", &home), ("TMPDIR", &home), ("PATH", &bin)])
            // Should the page forget to name its server, commands must not try the usual port.
            .env("TRANSOM_URL", format!("http://{}", super::reader::ANY_FREE_ADDRESS))
            .process_group(0)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        let lines = BufReader::new(process.stdout.take().unwrap()).lines();
        let (done, steps_done) = mpsc::channel();
        thread::spawn(move || lines.map_while(Result::ok).try_for_each(|_| done.send(())));
        Self { scratch, process, steps_done }
    }

    pub(super) fn home(&self) -> PathBuf {
        self.scratch.path().join("home")
    }

    /// Puts one of this machine's programs on the path.
    pub(super) fn install(&self, program: &str) {
        symlink(on_path(program), self.scratch.path().join("bin").join(program)).unwrap();
    }

    pub(super) fn install_script(&self, name: &str, commands: &str) {
        let path = self.scratch.path().join("bin").join(name);
        fs::write(&path, format!("#!/bin/sh\n{commands}\n")).unwrap();
        fs::set_permissions(path, fs::Permissions::from_mode(0o755)).unwrap();
    }

    /// What the commands print on stdout and stderr. Each of them must succeed.
    pub(super) fn run(&mut self, commands: &str) -> String {
        let (script, output) = (self.scratch.path().join("step"), self.scratch.path().join("output"));
        fs::write(&script, commands).unwrap();
        let input = self.process.stdin.as_mut().unwrap();
        writeln!(input, ". '{}' </dev/null >'{}' 2>&1; echo done", script.display(), output.display())
            .unwrap();

        let ended = self.steps_done.recv_timeout(PATIENCE);
        let output = fs::read_to_string(output).unwrap();
        assert!(ended.is_ok(), "these failed or hung:\n{commands}\n{output}");
        output
    }

    pub(super) fn exit_leaves_no_process(&mut self) -> bool {
        self.process.wait().unwrap();
        test_kill_process_group(Pid::from_child(&self.process)).is_err()
    }
}

impl Drop for Shell {
    fn drop(&mut self) {
        let _ = kill_process_group(Pid::from_child(&self.process), Signal::KILL);
        let _ = self.process.wait();
    }
}

fn on_path(program: &str) -> PathBuf {
    let path = env::var_os("PATH").unwrap();
    env::split_paths(&path).map(|folder| folder.join(program)).find(|file| file.exists()).unwrap()
}
