//! `transom apply`

use std::path::PathBuf;

use anyhow::{Context, Result, bail};
use transom_control_plane::wire::{Applied, Apply};

use crate::args::{Change, Global};
use crate::difference::{self, Safeguards};
use crate::flags_file::FlagsFile;
use crate::remote::Remote;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// The definitions file
    file: PathBuf,
    #[command(flatten)]
    safeguards: Safeguards,
    #[command(flatten)]
    change: Change,
}

pub(crate) async fn run(args: Args, global: &Global) -> Result<()> {
    let file = FlagsFile::read(&args.file)?;
    if file.is_blank() {
        // A failed `transom export > FILE` leaves an empty file behind.
        let path = args.file.display();
        bail!("{path} is empty; if you mean to drop every definition, write `[flags]` in it");
    }
    file.show_diagnostics();
    let definitions = file.definitions().context("nothing was applied")?;

    let Safeguards { dry_run, expect_revision } = args.safeguards;
    let request = Apply { toml: definitions.to_toml(), expect_revision, why: args.change.why };
    let remote = Remote::connect(global)?;
    let mut applied: Applied = if dry_run {
        remote.post(&["definitions", "preview"], &request).await?
    } else {
        remote.put(&["definitions"], &request).await?
    };
    // The server returns the same warnings, but their positions are in the text that it was sent.
    applied.warnings = file.diagnostics().to_vec();
    difference::report(&applied, dry_run, global.output)
}
