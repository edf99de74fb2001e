//! What was released is never edited.

use std::fs;
use std::io::{self, Write};
use std::path::Path;

use sha2::{Digest, Sha256};

use super::release::Release;

#[test]
fn no_released_migration_has_been_edited() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    // `cargo package` adds this file, and leaves out the other crates' folders.
    if root.join("Cargo.toml.orig").exists() {
        writeln!(io::stderr(), "skipped: the migrations are not in this package").unwrap();
        return;
    }
    for release in Release::all() {
        assert_unchanged(root, &release.read("migrations.sha256"), "add a migration instead");
    }
}

#[test]
fn no_file_that_a_release_wrote_has_been_edited() {
    for release in Release::all() {
        assert_unchanged(
            &release.folder,
            &release.read("files.sha256"),
            "mend the code that reads it instead",
        );
    }
}

/// `checksums` is in the form that `sha256sum` prints.
fn assert_unchanged(folder: &Path, checksums: &str, cure: &str) {
    assert!(!checksums.is_empty());
    for line in checksums.lines() {
        let (released, name) = line.split_once("  ").unwrap();
        let now = hex::encode(Sha256::digest(fs::read(folder.join(name)).expect(name)));
        assert_eq!(now, released, "{name} has changed since it was released; {cure}");
    }
}
