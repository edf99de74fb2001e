//! The real binary, in a scratch home.

use std::path::Path;
use std::process::Command;

use anyhow::{Result, ensure};
use serde_json::Value;
use tempfile::TempDir;

pub(crate) struct Home(TempDir);

impl Home {
    pub(crate) fn new() -> Result<Self> {
        Ok(Self(TempDir::new()?))
    }

    pub(crate) fn path(&self) -> &Path {
        self.0.path()
    }

    pub(crate) fn command(&self, arguments: &[&str]) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_transom"));
        command.arg("--json").args(arguments).env("TRANSOM_HOME", self.path());
        command
    }

    pub(crate) fn run(&self, arguments: &[&str]) -> Result<Value> {
        let output = self.command(arguments).output()?;
        ensure!(
            output.status.success(),
            "transom {arguments:?}: {}",
            String::from_utf8_lossy(&output.stderr)
        );
        Ok(serde_json::from_slice(&output.stdout)?)
    }

    /// The ids of the sessions that `file` becomes.
    pub(crate) fn import(&self, file: &Path) -> Result<Vec<String>> {
        let imported = self.run(&["session", "import", &file.to_string_lossy()])?;
        Ok(list(&imported["sessions"]).iter().map(|session| text(&session["id"]).to_owned()).collect())
    }

    /// The positions of the best `limit` hits.
    pub(crate) fn search(&self, session: &str, query: &str, limit: usize) -> Result<Vec<u64>> {
        let found = self.run(&["session", "search", "--limit", &limit.to_string(), "--", session, query])?;
        Ok(list(&found["hits"]).iter().filter_map(|hit| hit["item"].as_u64()).collect())
    }
}

pub(crate) fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

pub(crate) fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}
