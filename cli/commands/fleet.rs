//! `transom fleet`

use std::time::Duration;

use anyhow::Result;
use transom_control_plane::wire::{Fleet, FleetGroup, FleetQuery};

use crate::args::Global;
use crate::output;
use crate::remote::Remote;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// How far to look back, from 1m to 7d
    #[arg(long, value_name = "DURATION", default_value = "1h", value_parser = humantime::parse_duration)]
    within: Duration,
}

pub(crate) async fn run(args: Args, global: &Global) -> Result<()> {
    let query = FleetQuery { within_s: Some(args.within.as_secs()) };
    let fleet: Fleet = Remote::connect(global)?.query(&["fleet"], &query).await?;
    global.output.result(&fleet, describe)
}

fn describe(fleet: &Fleet) -> String {
    let span = humantime::format_duration(Duration::from_secs(fleet.within_s));
    if fleet.agents == 0 {
        return format!("No agent has reported in the last {span}. One appears with its first events.");
    }
    let row = |group: &FleetGroup| {
        let version = group.version.as_deref().unwrap_or("unknown").to_owned();
        [version, group.standing.clone(), group.agents.to_string(), group.last_seen_at.clone()]
    };
    let table = output::table(["VERSION", "REVISION", "AGENTS", "LAST REPORT"], fleet.groups.iter().map(row));
    let agents = output::counted(fleet.agents as usize, "agent");
    let unlisted = fleet.unlisted.as_ref().map(|unlisted| format!("\n{unlisted}")).unwrap_or_default();
    format!("{agents} reported in the last {span}. The revision is {}.\n\n{table}{unlisted}", fleet.revision)
}
