//! The flags, read once for a program that takes its settings when it starts.

use std::sync::Arc;

use transom_events::{Arm, Exclusion, Strategy};
use transom_flags::{Context, FlagSet, Value};

use super::Mirror;
use crate::compaction;
use crate::error::Result;
use crate::item::ToolSpec;
use crate::model::BuiltIn;
use crate::session::{SessionBuilder, Shared, attribution};
use crate::window::log::Attribution;
use crate::window::settings::Settings;
use crate::window::setup::{Setup, guidance};

/// Begins the session id of a conversation that was under way when its mirror was made. Nothing says which
/// flags it began under, so it is in no arm.
const ADOPTED: &str = "adopted-";

/// One run of the program. All of its conversations get the same flags, so they count as one session.
#[derive(Debug)]
pub struct Launch {
    pub(super) shared: Arc<Shared>,
    pub(super) setup: Arc<Setup>,
    pub(super) owner: Option<String>,
    session: String,
    flags: Arc<FlagSet>,
    context: Context,
    /// The flags that do not decide what the program does.
    ignored: Vec<String>,
    warnings: Vec<String>,
}

/// What the flags ask of the program.
#[derive(Clone, Debug, PartialEq)]
pub struct Policy {
    /// Open fresh windows in place of summarising.
    pub fresh_windows: bool,
    /// The history and notes tools to offer, if any.
    pub tools: Vec<ToolSpec>,
    /// Compact at this share of the window.
    pub compact_at_percent: u64,
    /// Or at this size, if that is lower.
    pub compact_at_tokens: Option<u64>,
    /// The room that is left when the model is reminded.
    pub reminder_threshold: u64,
    /// That reminder, with `{n_remaining}` in it.
    pub reminder_template: String,
    /// What every fresh window is told.
    pub guidance: String,
    /// Replaces the program's own request for a summary.
    pub summary_prompt: Option<String>,
}

impl SessionBuilder {
    /// Reads the flags for a new session, or for that of the conversation `resuming` if it has been mirrored.
    /// Guidance or a reminder of over `longest_wording` bytes is not followed, and nor is a summary prompt of
    /// over `longest_prompt`.
    pub async fn launch(
        self,
        resuming: Option<String>,
        longest_wording: usize,
        longest_prompt: usize,
    ) -> Result<Launch> {
        let shared = self.shared.clone();
        let mut resumed = None;
        if let Some(origin) = resuming
            && let Some(key) = shared.store.find_mirror(&origin).await?
        {
            resumed = Some(shared.store.fold(key, shared.store.load_window(key, None).await?.log).await?);
        }
        let session = resumed.as_ref().and_then(|state| state.attribution.session.clone());
        let session = session.unwrap_or_else(|| uuid::Uuid::now_v7().to_string());
        let session = session.trim_start_matches(ADOPTED).to_owned();

        shared.wait_for_first_flags().await;
        let (flags, context) = (shared.flags(), self.context(&session));
        let (mut settings, mut warnings) = Settings::read(&flags, &context);
        warnings.extend(shared.take_config_warnings());
        let mut ignored = Vec::from(["summary_mode", "handoff_prompt", "auto_recall"].map(str::to_owned));
        let texts = [
            ("guidance_message", &mut settings.guidance_message, longest_wording),
            ("reminder_message_template", &mut settings.reminder_template, longest_wording),
            ("summary_prompt", &mut settings.summary_prompt, longest_prompt),
        ];
        for (key, text, longest) in texts {
            // Test the rollout's text, not this session's, so that both arms are excluded alike.
            let tried = flags.rollout_value(key).and_then(Value::as_str).unwrap_or_default();
            if tried.trim().len() > longest {
                ignored.push(key.to_owned());
            }
            if text.len() > longest {
                warnings.push(format!("`{key}` is over {longest} bytes, so the built-in text is used"));
                text.clear();
            }
        }
        (settings.summary_mode, settings.auto_recall) = (Strategy::Summary, false);
        let keeps_history = resumed.is_some_and(|state| state.keeps_history(&settings));
        let offer = compaction::offer(&settings, keeps_history);
        let setup = Arc::new(Setup::new(self.agent.0.outline(), &[], settings, offer));
        Ok(Launch { owner: self.user.clone(), shared, setup, session, flags, context, ignored, warnings })
    }
}

impl Launch {
    /// What was wrong with the config or the flags.
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }

    /// What to tell the program.
    pub fn policy(&self) -> Policy {
        let Setup { settings, offer, .. } = &*self.setup;
        let stored = offer.tools().filter(|tool| matches!(tool, BuiltIn::Stored(_)));
        Policy {
            fresh_windows: settings.token_budget,
            tools: stored.map(BuiltIn::spec).collect(),
            compact_at_percent: settings.compact_at_percent,
            compact_at_tokens: Some(settings.compact_at_tokens).filter(|&tokens| tokens > 0),
            reminder_threshold: settings.reminder_threshold,
            reminder_template: self.setup.reminder_template().to_owned(),
            guidance: guidance(*offer, settings).to_owned(),
            summary_prompt: Some(settings.summary_prompt.clone()).filter(|text| !text.is_empty()),
        }
    }

    /// Says that the program will not follow this flag, which excludes it from any rollout that sets it.
    /// To keep the comparison fair, this must not depend on what the flags say.
    pub fn ignore(&mut self, key: &str) {
        self.ignored.push(key.to_owned());
    }

    /// Says that the program will follow no flag.
    pub fn ignore_all(&mut self) {
        self.ignored.extend(self.flags.keys().map(str::to_owned));
    }

    /// Follows the conversation that the program calls `origin`, from where it was last followed to.
    /// One that another process is following is a [conflict](crate::ErrorKind::Conflict).
    /// One that `is_older` than this launch, and has no mirror, is excluded from every rollout for good.
    pub async fn mirror(&self, origin: &str, is_older: bool) -> Result<Mirror> {
        let adopted = is_older.then(|| format!("{ADOPTED}{}", self.session));
        Mirror::attach(self, origin, self.attribution(adopted.as_deref())).await
    }

    /// Whom to count a conversation under. One that an earlier launch began stays that launch's `session`,
    /// and is excluded wherever this launch's flags are not that session's.
    pub(super) fn attribution(&self, session: Option<&str>) -> Attribution {
        let session = session.unwrap_or(&self.session);
        let ignore = |context: Context, key| context.unable_to_follow(key, None);
        let context = self.ignored.iter().fold(self.context.clone(), ignore);
        let served = self.flags.assignments(&context);

        let mut attribution = attribution(&self.flags, &context.session(session));
        for assignment in &mut attribution.assignments {
            let is_astray = session.starts_with(ADOPTED) || !served.contains(assignment);
            if is_astray && assignment.arm != Arm::Excluded {
                *assignment = assignment.clone().excluded(Exclusion::Other);
            }
        }
        Attribution { session: Some(session.to_owned()), ..attribution }
    }
}
