//! The commands, a file each. A file holds its own arguments and its own `run`.

mod apply;
mod chat;
mod check;
mod codex;
mod completions;
mod console;
mod demo;
mod eval;
mod explain;
mod export;
mod feedback;
mod flag;
mod fleet;
mod forget;
mod gateway;
mod log;
mod mcp;
mod metrics;
mod opt;
mod replay;
mod revert;
mod rollout;
mod run;
mod serve;
mod session;
mod sidecar;
mod token;

use anyhow::Result;

use crate::args::Global;

#[derive(clap::Subcommand)]
pub(crate) enum Command {
    /// Run the control plane
    Serve(serve::Args),
    /// Print a link that opens the console, signed in with your token
    Console,
    /// Watch one rollout succeed and two be rolled back, on simulated traffic
    Demo(demo::Args),
    /// Find every mistake in a definitions file
    Check(check::Args),
    /// Make a definitions file the next revision
    Apply(apply::Args),
    /// Bring back the definitions of an earlier revision, as a new one
    Revert(revert::Args),
    /// Print the definitions in force, as a file that applies as no change
    Export,
    /// List flags, and use their kill switches
    #[command(subcommand)]
    Flag(flag::Command),
    /// Say what value a user gets for a flag, and why
    Explain(explain::Args),
    /// Start, steer and watch rollouts
    #[command(subcommand)]
    Rollout(rollout::Command),
    /// List the metrics that a rollout can guard or aim at
    Metrics(metrics::Args),
    /// Give a session a score, at any time after it ran
    Feedback(feedback::Args),
    /// Show each change and each decision, newest first
    Log(log::Args),
    /// Count the agents that have reported lately, by version and revision
    Fleet(fleet::Args),
    /// Manage the tokens that agents and people use
    #[command(subcommand)]
    Token(token::Command),
    /// Remove one user's rows from the control plane, and say what is left
    Forget(forget::Args),
    /// Choose fresh windows, or refuse them, for yourself
    #[command(subcommand)]
    Opt(opt::Command),
    /// Run any agent under the flags, through a gateway of its own
    Run(run::Args),
    /// Serve a gateway, through which any agent joins a rollout by changing one URL
    Gateway(gateway::Args),
    /// Play a recorded transcript under each strategy, and compare what they cost
    Replay(replay::Args),
    /// Measure what your model remembers under each strategy
    Eval(eval::Args),
    /// Talk to a model through the SDK, under the flags
    Chat(chat::Args),
    /// Serve the SDK's loop to an agent in any language, as JSON-RPC on stdin and stdout
    Sidecar(sidecar::Args),
    /// Import, read and search the sessions on this machine
    #[command(subcommand)]
    Session(session::Command),
    /// Serve a session's history and notes tools over MCP, on stdio
    Mcp(mcp::Args),
    /// Run your installed Codex CLI under the flags
    Codex(codex::Args),
    /// Print a script that completes these commands in your shell
    Completions(completions::Args),
}

impl Command {
    pub(crate) async fn run(self, global: &Global) -> Result<()> {
        match self {
            Self::Serve(args) => serve::run(args, global).await,
            Self::Console => console::run(global).await,
            Self::Demo(args) => demo::run(args, global).await,
            Self::Check(args) => check::run(&args, global),
            Self::Apply(args) => apply::run(args, global).await,
            Self::Revert(args) => revert::run(args, global).await,
            Self::Export => export::run(global).await,
            Self::Flag(command) => flag::run(command, global).await,
            Self::Explain(args) => explain::run(args, global).await,
            Self::Rollout(command) => rollout::run(command, global).await,
            Self::Metrics(args) => metrics::run(args, global).await,
            Self::Feedback(args) => feedback::run(args, global).await,
            Self::Log(args) => log::run(args, global).await,
            Self::Fleet(args) => fleet::run(args, global).await,
            Self::Token(command) => token::run(command, global).await,
            Self::Forget(args) => forget::run(args, global).await,
            Self::Run(args) => run::run(args, global).await,
            Self::Gateway(args) => gateway::run(args, global).await,
            Self::Chat(args) => chat::run(args, global).await,
            Self::Sidecar(args) => sidecar::run(args, global).await,
            Self::Replay(args) => replay::run(args, global).await,
            Self::Eval(args) => eval::run(args, global).await,
            Self::Session(command) => session::run(command, global).await,
            Self::Mcp(args) => mcp::run(args).await,
            Self::Codex(args) => codex::run(args, global).await,
            Self::Opt(command) => opt::run(command, global).await,
            Self::Completions(args) => completions::run(&args, global),
        }
    }
}
