//! `transom revert`

use anyhow::Result;
use transom_control_plane::wire::Revert;

use crate::args::{Change, Global};
use crate::difference::{self, Safeguards};
use crate::remote::Remote;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// The revision to go back to, from `transom log definitions`
    revision: u64,
    #[command(flatten)]
    safeguards: Safeguards,
    #[command(flatten)]
    change: Change,
}

pub(crate) async fn run(args: Args, global: &Global) -> Result<()> {
    let Safeguards { dry_run, expect_revision } = args.safeguards;
    let request = Revert { revision: args.revision, expect_revision, why: args.change.why };
    let route: &[&str] =
        if dry_run { &["definitions", "revert", "preview"] } else { &["definitions", "revert"] };
    let applied = Remote::connect(global)?.post(route, &request).await?;
    difference::report(&applied, dry_run, global.output)
}
