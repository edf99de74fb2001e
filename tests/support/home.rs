use std::collections::BTreeMap;
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::{env, fs};

use serde_json::Value;
use tempfile::TempDir;

/// One person's machine: a scratch folder that is both `TRANSOM_HOME` and the working directory.
pub(crate) struct Home {
    folder: TempDir,
    variables: BTreeMap<String, String>,
    program: PathBuf,
    user: Option<u32>,
}

/// A command that has ended.
#[derive(Debug)]
pub(crate) struct Run {
    pub(crate) code: Option<i32>,
    pub(crate) stdout: String,
    pub(crate) stderr: String,
}

impl Home {
    pub(crate) fn new() -> Self {
        let program = env!("CARGO_BIN_EXE_transom").into();
        Self { folder: TempDir::new().unwrap(), variables: BTreeMap::new(), program, user: None }
    }

    /// If the tests run as root, has later commands run as nobody, from a copy that nobody can reach.
    #[cfg(unix)]
    pub(crate) fn give_up_root(&mut self) {
        if rustix::process::geteuid().is_root() {
            let copy = self.path("transom");
            assert!(Command::new("cp").args([&self.program, &copy]).status().unwrap().success());
            (self.program, self.user) = (copy, Some(65_534));
        }
    }

    /// Sets an environment variable for every later command.
    pub(crate) fn set(&mut self, variable: &str, value: &str) {
        self.variables.insert(variable.to_owned(), value.to_owned());
    }

    pub(crate) fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub(crate) fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        let path = self.path(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, contents).unwrap();
    }

    pub(crate) fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    /// `transom` with these words as arguments, blind to the settings of whoever runs the tests.
    pub(crate) fn command(&self, words: &str) -> Command {
        let mut command = Command::new(&self.program);
        #[cfg(unix)]
        if let Some(user) = self.user {
            std::os::unix::process::CommandExt::uid(&mut command, user);
        }
        let is_setting = |name: &str| name.starts_with("TRANSOM_") || name.starts_with("OTEL_");
        for (name, _) in env::vars_os().filter(|(name, _)| is_setting(&name.to_string_lossy())) {
            command.env_remove(name);
        }
        command
            .args(words.split_whitespace())
            .current_dir(self.folder.path())
            .env("TRANSOM_HOME", self.folder.path())
            .env("NO_COLOR", "1")
            .envs(&self.variables)
            .stdin(Stdio::null());
        command
    }

    pub(crate) fn run(&self, words: &str) -> Run {
        let output = self.command(words).output().unwrap();
        Run {
            code: output.status.code(),
            stdout: String::from_utf8(output.stdout).unwrap(),
            stderr: String::from_utf8(output.stderr).unwrap(),
        }
    }

    /// Runs a command that must succeed.
    #[track_caller]
    pub(crate) fn ok(&self, words: &str) -> Run {
        let run = self.run(words);
        assert_eq!(run.code, Some(0), "transom {words}\n{}", run.stderr);
        run
    }

    /// The result of a command that must succeed.
    #[track_caller]
    pub(crate) fn json(&self, words: &str) -> Value {
        serde_json::from_str(&self.ok(&format!("{words} --json")).stdout).unwrap()
    }

    /// The stderr of a command that must fail, and print no result.
    #[track_caller]
    pub(crate) fn fails(&self, words: &str) -> String {
        let run = self.run(words);
        assert_eq!((run.code, run.stdout.as_str()), (Some(1), ""), "transom {words}\n{}", run.stderr);
        run.stderr
    }
}
