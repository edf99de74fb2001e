//! What is measured, a strategy or a control, and the windows that its sessions run in.

use std::time::Duration;

use anyhow::{Result, ensure};
use transom_sdk::{Agent, Client, Model, ProviderCompaction, Session, Strategy};

use super::Eval;
use super::case::{self, Case};
use crate::Settings;

/// Room above the trigger for a summary's request and reply. With less, it would be cut off or written in parts, as it
/// seldom is in a real window.
const LEAST_HEADROOM: u64 = 640;
/// Speed is not what is measured, and a local model that serves several sessions at once can take many minutes.
const LONGEST_CALL: Duration = Duration::from_hours(1);

pub(super) enum Subject {
    /// The control that never compacts.
    Whole,
    /// The control that is asked with no history.
    Nothing,
    Strategy(Strategy, Settings),
}

impl Subject {
    pub(super) fn name(&self) -> String {
        match self {
            Self::Whole => "whole".to_owned(),
            Self::Nothing => "nothing".to_owned(),
            Self::Strategy(strategy, _) if self.recalls() => format!("{strategy}+auto_recall"),
            Self::Strategy(strategy, _) => strategy.to_string(),
        }
    }

    pub(super) fn recalls(&self) -> bool {
        matches!(self, Self::Strategy(_, settings) if settings.get("auto_recall").is_some_and(|value| *value == true))
    }
}

/// Opens the sessions of one subject in one case.
pub(super) struct Sessions<'a> {
    eval: &'a Eval,
    client: Client,
    /// The window that the work is done in.
    window: u64,
}

impl<'a> Sessions<'a> {
    /// Every strategy gets the same room for conversation, whatever its own tools take.
    pub(super) async fn new(eval: &'a Eval, subject: &Subject, case: &Case) -> Result<Self> {
        let Subject::Strategy(_, settings) = subject else {
            return Ok(Self {
                eval,
                client: Settings::default().client().await?,
                window: eval.context_window * 2,
            });
        };
        for flag in ["compact_at_percent", "compact_at_tokens"] {
            ensure!(
                settings.get(flag).is_none(),
                "{flag} cannot be set here, since every strategy gets the same room; --context-window sets that room"
            );
        }
        let empty = settings.client().await?.session(&agent(eval, eval.context_window)).open().await?;
        let fixed = empty.window_use().tokens;
        // The SDK wants an eighth of the trigger free, and a reply's cap to be at most half of the window.
        let trigger = (fixed + case.room).max(fixed * 5 / 4).max(eval.output_tokens());
        let settings = settings.or("compact_at_percent", 100).or("compact_at_tokens", trigger);
        // A real window reminds the model in its last eighth at most. Here much of the window is tools and headroom.
        let client = settings.or("reminder_threshold_tokens", case.room / 8).client().await?;
        Ok(Self { eval, client, window: trigger + eval.output_tokens().max(LEAST_HEADROOM) })
    }

    pub(super) async fn for_work(&self) -> Result<Session> {
        Ok(self.client.session(&agent(self.eval, self.window)).open().await?)
    }

    /// A fork of `work` that may fill the model's whole window. In the small one, most questions would run into a
    /// reminder or a compaction, as they seldom do in a real window.
    pub(super) async fn for_question(&self, work: &Session) -> Result<Session> {
        let window = self.window.max(self.eval.context_window);
        let session =
            self.client.session(&agent(self.eval, window)).flag("compact_at_tokens", i64::try_from(window)?);
        let windows = self.client.archive(work.id()).await?.windows().await?;
        let session = match windows.last().map_or(0, |window| *window.items().end()) {
            0 => session,
            last_item => session.fork(work.id(), last_item),
        };
        Ok(session.open().await?)
    }
}

fn agent(eval: &Eval, window: u64) -> Agent {
    let model = Model::new(&eval.model, window).max_output_tokens(eval.output_tokens());
    let agent = Agent::new(model.provider_compaction(ProviderCompaction::OnDemand))
        .instructions(case::INSTRUCTIONS)
        .turn_timeout(LONGEST_CALL)
        .compaction_timeout(LONGEST_CALL);
    case::tools().into_iter().fold(agent, Agent::tool_spec)
}
