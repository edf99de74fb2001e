//! Which of a project's config files Codex reads: those in the folders that the user trusts.

use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};

use serde::Deserialize;

/// An entry of `projects`, in the user's config.
#[derive(Deserialize)]
pub(super) struct Project {
    trust_level: Option<String>,
}

/// From the root of the repository down to `folder`. A folder with no entry of its own takes the root's.
pub(super) fn trusted_configs(folder: &Path, projects: &HashMap<PathBuf, Project>) -> Vec<PathBuf> {
    let level = |folder: &Path| projects.get(folder)?.trust_level.as_deref();
    let root = folder.ancestors().find(|up| up.join(".git").exists()).unwrap_or(folder);
    let inherited = level(root).or_else(|| level(&main_checkout(root)?));

    let folders = folder.ancestors().take_while(|up| up.starts_with(root));
    let trusted = folders.filter(|up| level(up).or(inherited) == Some("trusted"));
    let mut configs = Vec::from_iter(trusted.map(|up| up.join(".codex/config.toml")));
    configs.reverse();
    configs
}

/// A linked worktree's `.git` is a file that says `gitdir: MAIN/.git/worktrees/NAME`.
fn main_checkout(root: &Path) -> Option<PathBuf> {
    let link = fs::read_to_string(root.join(".git")).ok()?;
    let own = root.join(link.strip_prefix("gitdir:")?.trim());
    let worktrees = own.parent().filter(|parent| parent.ends_with("worktrees"))?;
    worktrees.parent()?.parent()?.canonicalize().ok()
}
