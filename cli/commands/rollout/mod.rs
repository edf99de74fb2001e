//! `transom rollout`

pub(super) mod metrics;
pub(super) mod report;
mod status;

use anyhow::Result;
use transom_control_plane::wire::{Promote, ReportQuery, SplitBy, StatusQuery, Why};

use self::status::{details, list, standing};
use crate::args::{Change, Global};
use crate::remote::Remote;

#[derive(clap::Subcommand)]
pub(crate) enum Command {
    /// Serve a rollout's first stage; after a rollback, as a new attempt
    Start(Steer),
    /// Stop its clock; it goes on serving its stage, and guardrails still act
    Pause(Steer),
    /// Restart its clock
    Resume(Steer),
    /// Stop serving its values
    Rollback(Steer),
    /// Approve its stage, and move on to the next
    Promote {
        #[command(flatten)]
        steer: Steer,
        /// Move on even though it holds for another reason, such as baking
        #[arg(long)]
        force: bool,
    },
    /// Show where a rollout stands, why, and on what evidence, or a line for every rollout
    Status {
        /// The rollout
        name: Option<String>,
        /// Also split its metrics
        #[arg(long, requires = "name")]
        by: Option<By>,
        /// An earlier attempt, from 1, as it ran
        #[arg(long, value_name = "N", requires = "name")]
        attempt: Option<u32>,
    },
    /// Say what a rollout has gained and lost, and what it has saved in dollars
    Report {
        /// The rollout
        name: String,
        /// An earlier attempt, from 1; else the newest
        #[arg(long, value_name = "N")]
        attempt: Option<u32>,
    },
}

#[derive(Clone, Copy, clap::ValueEnum)]
pub(crate) enum By {
    /// By the model that each event names
    Model,
    /// By the version of the agent that reported it
    Version,
    /// By the kind of agent, such as claude-code
    Agent,
}

impl From<By> for SplitBy {
    fn from(by: By) -> Self {
        match by {
            By::Model => Self::Model,
            By::Version => Self::Version,
            By::Agent => Self::Agent,
        }
    }
}

#[derive(clap::Args)]
pub(crate) struct Steer {
    /// The rollout
    name: String,
    #[command(flatten)]
    change: Change,
}

pub(crate) async fn run(command: Command, global: &Global) -> Result<()> {
    let (remote, output) = (Remote::connect(global)?, global.output);
    let (action, Steer { name, change }) = match command {
        Command::Start(steer) => ("start", steer),
        Command::Pause(steer) => ("pause", steer),
        Command::Resume(steer) => ("resume", steer),
        Command::Rollback(steer) => ("rollback", steer),
        Command::Promote { steer, force } => {
            let request = Promote { force, why: steer.change.why, ..Promote::default() };
            return output
                .result(&remote.post(&["rollouts", &steer.name, "promote"], &request).await?, standing);
        }
        Command::Status { name: Some(name), by, attempt } => {
            let by = by.map(SplitBy::from);
            let status = remote.query(&["rollouts", &name], &StatusQuery { by, attempt }).await?;
            return output.result(&status, |status| details(status, by));
        }
        Command::Report { name, attempt } => {
            let found = remote.query(&["rollouts", &name, "report"], &ReportQuery { attempt }).await?;
            return output.result(&found, report::text);
        }
        Command::Status { name: None, .. } => return output.result(&remote.get(&["rollouts"]).await?, list),
    };
    output.result(&remote.post(&["rollouts", &name, action], &Why { why: change.why }).await?, standing)
}
