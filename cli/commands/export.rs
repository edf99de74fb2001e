//! `transom export`

use anyhow::Result;
use transom_control_plane::wire::Exported;

use crate::args::Global;
use crate::remote::Remote;

pub(crate) async fn run(global: &Global) -> Result<()> {
    let exported: Exported = Remote::connect(global)?.get(&["definitions"]).await?;
    // A comment, so that the number stays with the file that is edited.
    global.output.result(&exported, |Exported { revision, toml, .. }| {
        format!("# Exported at revision {revision}: apply edits with --expect-revision {revision}.\n\n{toml}")
    })
}
