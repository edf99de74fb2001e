//! `transom export`

use anyhow::Result;
use transom_control_plane::wire::Exported;

use crate::args::Global;
use crate::output;
use crate::remote::Remote;

pub(crate) async fn run(global: &Global) -> Result<()> {
    let exported: Exported = Remote::connect(global)?.get(&["definitions"]).await?;
    if global.output.json {
        return global.output.result(&exported, |_| String::new());
    }
    // The revision goes in a comment, so that it stays with the file that is edited.
    let Exported { revision, toml, .. } = exported;
    let heading =
        format!("# Exported at revision {revision}: apply edits with --expect-revision {revision}.");
    // `Output::result` drops control characters, and a file must keep them.
    output::print(&format!("{heading}\n\n{toml}"))
}
