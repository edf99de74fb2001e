//! Catches a session up with the store, the agent and the flags.

use std::sync::Arc;

use transom_events::Trigger;
use transom_flags::{Context, FlagSet};

use super::{Session, project_files};
use crate::agent::Agent;
use crate::compaction::{self, unfold};
use crate::engine::{proxied, reassign};
use crate::error::{Error, ErrorKind, Result};
use crate::window::TurnStatus;
use crate::window::log::{Attribution, Cause, Record};
use crate::window::report::TurnEnd;
use crate::window::settings::Settings;
use crate::window::setup::Setup;

const TURNS_BEFORE_CACHE_WARNING: u32 = 2;
const CHANGING_INSTRUCTIONS: &str = "the instructions change from turn to turn, and each change loses the prompt \
                                     cache; put what varies, such as the time, in the request";

impl Session {
    /// Every public method begins with this.
    pub(super) async fn refresh(&mut self) -> Result<()> {
        self.follow_flags();
        self.shared.take_refusals().into_iter().for_each(|refusal| self.warn(refusal));
        if self.journal.needs_reload() {
            self.drop_compaction();
            self.call = Default::default();
            self.suits_agent = false;
            self.journal.reload().await?;
            if self.journal.state.turn_status() != TurnStatus::Running {
                self.observer.stop_turn(TurnEnd::Cancelled, &self.journal.state.carried.tally);
                self.journal.release().await;
            }
        }
        // A round of calls must end in the window that made them.
        if !self.suits_agent && self.journal.state.round.is_empty() {
            if !self.journal.state.setup.has_model_and_tools_of(&self.agent.0.outline()) {
                self.reopen_plain(false).await?;
            }
            self.suits_agent = true;
        }
        Ok(())
    }

    /// Between two turns, assigns the session afresh if that is due. It opens a window only if the prompt
    /// must change.
    pub(super) async fn reassign_if_due(&mut self) -> Result<()> {
        let Self { journal, flags, context, settings, .. } = &*self;
        let state = &journal.state;
        let (attribution, settings) = if state.carried.turn.is_some() {
            return Ok(());
        } else if reassign::is_due(state, flags, context, settings) {
            if !state
                .setup
                .has_prompt_of(settings, compaction::offer(settings, state.keeps_history(settings)))
            {
                return self.reopen_plain(false).await;
            }
            (self.attribution(), settings.clone())
        } else if state.attribution.deployment.is_none() {
            let deployment = Some(flags.deployment());
            (Attribution { deployment, ..state.attribution.clone() }, state.setup.settings.clone())
        } else {
            return Ok(());
        };
        self.write(|writer| writer.reassign(attribution, settings)).await
    }

    /// As `reassign_if_due`, for a window that is not being sent, and so has no prompt to change.
    pub(super) async fn reassign_in_place(&mut self) -> Result<()> {
        let (state, attribution) = (&self.journal.state, self.attribution());
        if attribution == state.attribution {
            return Ok(());
        }
        let settings = state.setup.settings.clone();
        self.write(|writer| writer.reassign(attribution, settings)).await
    }

    /// Between two turns, opens a window with the same conversation if the agent's instructions have changed.
    pub(super) async fn follow_instructions(&mut self) -> Result<()> {
        let files = project_files::read(self.agent.0.project_files.clone()).await?;
        if self.journal.state.setup.has_instructions_of(self.agent.0.sections(), &files) {
            return Ok(());
        }
        self.reopen_plain(false).await
    }

    pub(super) fn warn_of_instructions(&mut self) {
        let state = &self.journal.state;
        let mut warnings = Vec::new();
        if state.carried.turns_with_new_instructions == TURNS_BEFORE_CACHE_WARNING {
            warnings.push(CHANGING_INSTRUCTIONS.to_owned());
        }
        if let Some(trigger) = compaction::budget(state, &self.settings).crowded_trigger {
            let (tokens, cure) = (state.setup.tokens, state.setup.what_to_shorten());
            warnings.push(format!(
                "the instructions, project files and tools take about {tokens} tokens, which leaves no room to \
                 compact at {trigger}, so compaction waits until the window is full; {cure}"
            ));
        }
        self.warn_once(warnings);
    }

    /// Opens a window with the same conversation, less the blocks that its provider would refuse. `refused`
    /// says that it has just refused one.
    pub(super) async fn reopen_plain(&mut self, refused: bool) -> Result<()> {
        let keeps_history = self.journal.state.keeps_history(&self.settings);
        let setup = prepare_setup(&self.agent, self.settings.clone(), keeps_history).await?;
        let folded = unfold::folded(&self.journal.state, &setup, refused);
        let mut logged = Vec::new();
        if let Some((covers, tokens)) = folded {
            logged = self.journal.history.read(move |reader| reader.newest_steps(covers, tokens)).await?;
        }
        let (slots, attribution) =
            (unfold::plain_window(&self.journal.state, &setup, &logged, refused), self.attribution());
        let asked_by_host = self.journal.state.asked.filter(|&trigger| trigger == Trigger::Manual);
        self.write(|writer| {
            writer.state.carried.calibration.block_refused |= refused && folded.is_some();
            writer.state.carried.keeps_history = keeps_history;
            writer.state.carried.has_new_instructions |=
                setup.instructions != writer.state.setup.instructions;
            writer.open_window(Cause::Change, attribution, setup, slots);
            if let Some(trigger) = asked_by_host {
                writer.record(Record::CompactionAsked { trigger });
            }
        })
        .await
    }

    pub(super) fn follow_flags(&mut self) {
        let flags = self.shared.flags();
        if !Arc::ptr_eq(&flags, &self.flags) {
            let (settings, warnings) = Settings::read(&flags, &self.context);
            self.observer.read_flags(&flags, &self.context, &settings);
            (self.flags, self.settings) = (flags, settings);
            self.warn_once(warnings);
        }
    }

    /// What a window would open with now. `fresh` says that it would be a fresh window.
    pub(super) async fn next_setup(&self, fresh: bool) -> Result<Arc<Setup>> {
        let keeps_history =
            self.journal.state.carried.keeps_history || (fresh && self.journal.state.setup.offer.notes);
        prepare_setup(&self.agent, self.settings.clone(), keeps_history).await
    }

    pub(super) fn attribution(&self) -> Attribution {
        let state = &self.journal.state;
        let drawn = Attribution {
            session: state.attribution.session.clone(),
            ..attribution(&self.flags, &self.context)
        };
        if state.setup.proxied.is_some() {
            proxied::reassigned(state, drawn, &self.flags, &self.context)
        } else {
            drawn
        }
    }

    pub(super) fn warn_once(&mut self, warnings: Vec<String>) {
        for warning in warnings {
            if self.shared.is_first_warning(self.context.user(), &warning) {
                self.warn(warning);
            }
        }
    }
}

pub(crate) fn attribution(flags: &FlagSet, context: &Context) -> Attribution {
    Attribution {
        user: flags.opaque_user(context.user()),
        assignments: flags.assignments(context),
        deployment: Some(flags.deployment()),
        session: None,
        agent: context.attribute_text("agent").map(str::to_owned),
    }
}

/// Reads the project files, and checks that the window would have room for a conversation.
pub(super) async fn prepare_setup(
    agent: &Agent,
    settings: Settings,
    keeps_history: bool,
) -> Result<Arc<Setup>> {
    let files = project_files::read(agent.0.project_files.clone()).await?;
    let offer = compaction::offer(&settings, keeps_history);
    let setup = Setup::new(agent.0.outline(), &files, settings, offer);
    let limit = compaction::empty_budget(&setup, &setup.settings, &Default::default()).limit;
    if setup.tokens < limit {
        return Ok(Arc::new(setup));
    }
    let message = format!(
        "the instructions, project files and tools take about {} tokens, and only {limit} fit in a window of {}; \
         {} or use a larger window",
        setup.tokens,
        setup.model.context_window,
        setup.what_to_shorten()
    );
    Err(Error::new(ErrorKind::ContextFull, message))
}
