//! `transom run`

#[cfg(unix)]
mod private_gateway;

use std::ffi::OsString;

use anyhow::Result;

use crate::args::Global;
use crate::gateway_options::GatewayOptions;

#[derive(clap::Args)]
#[command(after_help = "The base URL in Codex's or opencode's own config comes before the variables.")]
pub(crate) struct Args {
    #[command(flatten)]
    options: GatewayOptions,
    /// The agent, such as claude, codex, opencode or python
    #[arg(value_name = "COMMAND", required = true, trailing_var_arg = true)]
    command: Vec<OsString>,
}

#[cfg(unix)]
pub(crate) async fn run(args: Args, global: &Global) -> Result<()> {
    use std::os::unix::process::CommandExt;
    use std::process::Command;

    use anyhow::{Context, Error};

    use self::private_gateway::PrivateGateway;
    use crate::logging::{self, LogStyle};
    use crate::{output, signals};

    logging::start("warn", LogStyle::Interactive);
    // Run as it comes, the agent would call its vendor in place of the provider that was meant.
    args.options.check()?;
    let (program, words) = args.command.split_first().context("name the command to run")?;
    let cannot_run = || format!("cannot run `{}`", program.display());
    match PrivateGateway::bind(&args.options, global, program, words).await {
        Ok(gateway) => {
            crate::remote::warn_of_config()?;
            logging::hold();
            let ending = gateway.run(program).await;
            logging::release();
            signals::end_as(ending.with_context(cannot_run)?)
        }
        Err(error) => {
            output::warn(format_args!("`{}` runs without Transom: {error:#}", program.display()));
            // `exec` returns only if the agent cannot be started.
            Err(Error::from(Command::new(program).args(words).exec()).context(cannot_run()))
        }
    }
}

#[cfg(not(unix))]
pub(crate) async fn run(_: Args, _: &Global) -> Result<()> {
    anyhow::bail!("`transom run` needs Linux or macOS; on Windows, run it in WSL, or use `transom gateway`")
}
