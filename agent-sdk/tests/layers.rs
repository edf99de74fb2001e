//! The SDK's modules are layers, and each imports only those below it.

use std::fs;
use std::path::{Path, PathBuf};

/// From the ground up, each with whether it is pure: no IO, clock or runtime.
const LAYERS: [(&str, bool); 24] = [
    ("error", true),
    ("secret", true),
    ("text", true),
    ("item", true),
    ("request", true),
    ("search", true),
    ("model", true),
    ("window", true),
    ("compaction", true),
    ("engine", true),
    ("clock", false),
    ("http", false),
    ("config", false),
    ("provider", false),
    ("agent", false),
    ("store", false),
    ("history", false),
    ("tools", false),
    ("archive", false),
    ("journal", false),
    ("remote", false),
    ("otel", false),
    ("session", false),
    ("mirror", false),
];
/// It may import them all, and none may import it.
const TOP: &str = "client";
const IMPURE: [&str; 8] =
    ["tokio", "reqwest", "rusqlite", "std::fs", "std::env", "std::thread", "::now()", "fastrand"];

/// What is wrong with a line of the file at `path`, which is relative to `src`.
fn offence(path: &Path, line: &str) -> Option<String> {
    let code = line.split("//").next().unwrap();
    let layer = Path::new(path.iter().next().unwrap()).file_stem().unwrap().to_str().unwrap();
    let is_astray = |(driver, folder): (&str, &str)| code.contains(driver) && !path.starts_with(folder);
    if [("rusqlite", "store/sqlite"), ("tokio_postgres", "store/postgres")].into_iter().any(is_astray) {
        return Some("has SQL outside the store".to_owned());
    }
    let Some(height) = LAYERS.iter().position(|(name, _)| *name == layer) else {
        return (![TOP, "lib"].contains(&layer)).then(|| "is in no layer".to_owned());
    };
    let depth = path.iter().count() - usize::from(path.ends_with("mod.rs"));
    let is_in_a_test_module = code.starts_with(' ');
    if code.contains(&"super::".repeat(depth + usize::from(is_in_a_test_module))) {
        return Some("leaves its layer by `super`".to_owned());
    }
    for import in code.split("crate::").skip(1) {
        let name = import.split(|c: char| !c.is_alphanumeric() && c != '_').next().unwrap();
        if !LAYERS[..=height].iter().any(|(below, _)| *below == name) {
            return Some(format!("imports `{name}`, which is not below it"));
        }
    }
    let impurity = IMPURE.into_iter().find(|name| LAYERS[height].1 && code.contains(name));
    impurity.map(|name| format!("is pure, and uses `{name}`"))
}

fn sources(folder: &Path) -> Vec<PathBuf> {
    let paths = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let files = paths.flat_map(|path| if path.is_dir() { sources(&path) } else { vec![path] });
    files.filter(|path| path.extension().is_some_and(|extension| extension == "rs")).collect()
}

#[test]
fn no_import_runs_upward() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let mut offences = Vec::new();
    for file in sources(&root) {
        let path = file.strip_prefix(&root).unwrap();
        for (line, number) in fs::read_to_string(&file).unwrap().lines().zip(1..) {
            offences.extend(offence(path, line).map(|what| format!("{}:{number} {what}", path.display())));
        }
    }
    assert!(offences.is_empty(), "{}", offences.join("\n"));
}

#[test]
fn each_way_of_reaching_upward_is_caught() {
    for (path, line) in [
        ("window/state.rs", "use crate::session::Session;"),
        ("window/state.rs", "use crate::Session;"),
        ("window/state.rs", "use crate::{item, store};"),
        ("window/mod.rs", "use super::store::Store;"),
        ("window/state.rs", "use super::super::store::Store;"),
        ("store/sqlite/log.rs", "    let now = crate::client::now();"),
        ("engine/next.rs", "use tokio::time::sleep;"),
        ("tools/notes.rs", "use rusqlite::Connection;"),
        ("gadget.rs", ""),
    ] {
        assert!(offence(Path::new(path), line).is_some(), "{path}: {line}");
    }
}
