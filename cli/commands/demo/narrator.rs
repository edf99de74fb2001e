//! What the demo says: prose, or with `--json` one event a line.

use anyhow::Result;
use serde::Serialize;
use transom_control_plane::wire::{AuditEntry, Report, RolloutStatus};

use crate::commands::{log, rollout};
use crate::output::{Output, indented};

#[derive(Serialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub(super) enum Event<'a> {
    Started {
        #[serde(flatten)]
        ways_in: &'a Access<'a>,
        traffic: &'a str,
    },
    Story {
        rollout: &'a str,
        premise: &'a str,
    },
    Change(&'a AuditEntry),
    Progress {
        rollout: &'a str,
        percent: f64,
        treated: u64,
        control: u64,
        reason: &'a str,
        why: &'a str,
    },
    Ending {
        rollout: &'a str,
        ending: &'a str,
    },
    Report(&'a Report),
    Finished {
        #[serde(flatten)]
        ways_in: &'a Access<'a>,
        keeps_running: bool,
    },
}

/// How to reach the demo's control plane. The tokens stop working when the demo ends.
#[derive(Serialize)]
pub(super) struct Access<'a> {
    pub(super) url: &'a str,
    pub(super) token: &'a str,
    pub(super) console: String,
    pub(super) viewer_console: String,
}

impl<'a> Event<'a> {
    pub(super) fn progress(status: &'a RolloutStatus) -> Self {
        Self::Progress {
            rollout: &status.name,
            percent: status.percent,
            treated: status.arms.treatment.units,
            control: status.arms.control.units,
            reason: &status.reason,
            why: &status.why,
        }
    }

    fn prose(&self) -> String {
        match self {
            Self::Started { ways_in, traffic } => format!(
                "A real control plane is listening on {}, with its data in a scratch folder.\n\
                 The traffic is {traffic}: real SDK sessions, in which a pretend model reviews pretend files.\n\n{}",
                ways_in.url,
                invitation(ways_in)
            ),
            Self::Story { rollout, premise } => format!("\n== {rollout} ==\n{premise}"),
            Self::Change(entry) => format!("\n{}", indented(&log::describe(entry), 2)),
            Self::Progress { percent, treated, control, why, .. } => {
                format!("  ... at {percent}%, {treated} sessions treated and {control} in control. {why}")
            }
            Self::Ending { ending, .. } => format!("\n{ending}"),
            Self::Report(report) => format!(
                "\n`transom rollout report {}` says what it gained:\n\n{}",
                report.name,
                indented(&rollout::report::text(report), 2)
            ),
            Self::Finished { keeps_running: false, .. } => "\nAll three stories ended as told.".to_owned(),
            Self::Finished { ways_in, .. } => format!(
                "\nAll three stories ended as told. The server and its simulated traffic run on until Ctrl-C.\n\n{}",
                invitation(ways_in)
            ),
        }
    }
}

fn invitation(Access { url, token, console, .. }: &Access<'_>) -> String {
    let commands = format!(
        "export TRANSOM_URL={url}\n\
         export TRANSOM_TOKEN={token}\n\
         transom rollout status fresh-windows\n\
         transom log"
    );
    format!(
        "Watch it in the console:\n\n  {console}\n\nor in another terminal:\n\n{}",
        indented(&commands, 2)
    )
}

#[derive(Clone, Copy)]
pub(super) struct Narrator(pub(super) Output);

impl Narrator {
    pub(super) fn say(self, event: &Event<'_>) -> Result<()> {
        self.0.result(event, Event::prose)
    }
}
