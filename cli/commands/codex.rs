//! `transom codex`

use std::ffi::OsString;

use anyhow::Result;

use crate::args::Global;

#[derive(clap::Args)]
#[command(after_help = "TRANSOM_CODEX names the program, if that is not `codex` on the PATH.")]
pub(crate) struct Args {
    /// Codex's own arguments, passed on as typed. Transom's options go before `codex`
    #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
    args: Vec<OsString>,
}

#[cfg(unix)]
pub(crate) async fn run(args: Args, global: &Global) -> Result<()> {
    use std::os::unix::process::CommandExt;
    use std::process::Command;

    use transom_bridges::codex::{self, Outcome};

    match codex::run(&args.args, global.url.as_deref(), crate::output::warn).await? {
        Outcome::Ended(ending) => crate::signals::end_as(ending),
        // `exec` returns only if Codex cannot be started.
        Outcome::Unbridged(codex) => {
            Err(codex.cannot_start(Command::new(codex.name()).args(&args.args).exec()))
        }
    }
}

#[cfg(not(unix))]
pub(crate) async fn run(_: Args, _: &Global) -> Result<()> {
    anyhow::bail!("`transom codex` needs Linux or macOS; on Windows, run it in WSL")
}
