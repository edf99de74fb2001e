//! All of a prompt that is not conversation. It is fixed when a window opens.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use transom_events::Strategy;

use super::settings::{Settings, wording};
use crate::item::ToolSpec;
use crate::model::Model;
use crate::model::{BuiltIn, Offer};
use crate::text::frame::Frame;
use crate::text::tokens::estimate_tokens;

const GUIDANCE: &str = include_str!("../../prompts/guidance.md");
const GUIDANCE_WITHOUT_NOTES: &str = include_str!("../../prompts/guidance_without_notes.md");
const REMINDER: &str = include_str!("../../prompts/reminder.md");
const REMINDER_WITHOUT_NOTES: &str = include_str!("../../prompts/reminder_without_notes.md");

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Setup {
    pub model: Model,
    pub endpoint: String,
    pub settings: Settings,
    pub offer: Offer,
    pub instructions: Arc<str>,
    /// The host's tools, then the built-in ones.
    pub tools: Arc<[ToolSpec]>,
    /// The estimated size of `instructions` and `tools`.
    pub tokens: u64,
    /// The name of the project file that takes more of the instructions than anything else, if one does.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub largest_file: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub proxied: Option<Proxied>,
}

/// A proxy's agent sends its own instructions and tools, and a window knows only their size.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Proxied {
    pub is_managed: bool,
    pub fixed_tokens: u64,
    /// Changes when they do, if the provider's signed blocks are bound to them.
    pub fixed_key: u64,
}

/// What the host's agent puts into a setup.
pub(crate) struct Outline {
    pub model: Model,
    pub endpoint: String,
    /// The instructions, then the pinned rules.
    pub sections: Vec<String>,
    pub tools: Vec<ToolSpec>,
    pub proxied: Option<Proxied>,
}

/// A project file's name and text.
pub(crate) type ProjectFile = (String, String);

impl Setup {
    pub(crate) fn new(outline: Outline, files: &[ProjectFile], settings: Settings, offer: Offer) -> Self {
        let Outline { model, endpoint, sections, tools, proxied } = outline;
        let own_bytes: usize = sections.iter().map(String::len).sum();
        let largest =
            files.iter().filter(|(_, text)| text.len() > own_bytes).max_by_key(|(_, text)| text.len());
        let largest_file = largest.map(|(name, _)| name.clone());
        let instructions: Arc<str> = instructions(sections, files, &settings, offer).into();
        let tools: Arc<[_]> = tools.into_iter().chain(offer.tools().map(BuiltIn::spec)).collect();
        let tokens =
            estimate_tokens(&instructions) + tools.iter().map(ToolSpec::estimated_tokens).sum::<u64>();
        let tokens = tokens + proxied.map_or(0, |proxied| proxied.fixed_tokens);
        Self { model, endpoint, settings, offer, instructions, tools, tokens, largest_file, proxied }
    }

    /// Whether these would give the window the instructions that it has. Its own flags are used, since a change of
    /// flags waits for the next window.
    pub(crate) fn has_instructions_of(&self, sections: Vec<String>, files: &[ProjectFile]) -> bool {
        instructions(sections, files, &self.settings, self.offer) == *self.instructions
    }

    /// Whether a proxy sends this window in place of its agent's history.
    pub(crate) fn is_managed(&self) -> bool {
        self.proxied.is_some_and(|proxied| proxied.is_managed)
    }

    /// Takes on what a proxy's agent sends now. A managed window takes another model or key only by being
    /// reopened.
    pub(crate) fn follow_agent(&mut self, model: &Model, now: Proxied) {
        let before = self.proxied.unwrap_or(now);
        self.proxied = Some(Proxied { fixed_key: before.fixed_key, ..now });
        self.tokens = self.tokens.saturating_sub(before.fixed_tokens) + now.fixed_tokens;
        if !now.is_managed {
            self.model = model.clone();
        }
    }

    /// Advice for when the instructions and tools leave too little room.
    pub(crate) fn what_to_shorten(&self) -> String {
        format!("shorten {}", self.largest_file.as_deref().unwrap_or("them"))
    }

    /// How the window would end under `settings`. A fresh window needs the flag on at its opening and still on.
    pub(crate) fn strategy(&self, settings: &Settings) -> Strategy {
        if self.settings.token_budget { settings.strategy() } else { settings.summary_mode }
    }

    /// Whether these flags would give a window the built-in tools and the guidance that this one has.
    pub(crate) fn has_prompt_of(&self, settings: &Settings, offer: Offer) -> bool {
        offer == self.offer
            && (!offer.context || guidance(offer, settings) == guidance(offer, &self.settings))
    }

    pub(crate) fn has_model_and_tools_of(&self, outline: &Outline) -> bool {
        self.model == outline.model
            && self.endpoint == outline.endpoint
            && self.host_tools().map(ToolSpec::meaning).eq(outline.tools.iter().map(ToolSpec::meaning))
            && self.proxied.map(|proxied| proxied.fixed_key)
                == outline.proxied.map(|proxied| proxied.fixed_key)
    }

    pub(crate) fn is_host_tool(&self, name: &str) -> bool {
        match self.proxied {
            Some(proxied) => !proxied.is_managed || BuiltIn::named(name).is_none(),
            None => self.host_tools().any(|spec| spec.name() == name),
        }
    }

    fn host_tools(&self) -> impl Iterator<Item = &ToolSpec> {
        self.tools.iter().take(self.tools.len().saturating_sub(self.offer.tools().count()))
    }

    /// What tells the model that only `remaining` tokens are left.
    pub(crate) fn reminder(&self, remaining: u64) -> String {
        let text = self.reminder_template().replace("{n_remaining}", &remaining.to_string());
        Frame::ContextWindow.around(&[], &text)
    }

    pub(crate) fn reminder_template(&self) -> &str {
        let built_in = if self.offer.notes { REMINDER } else { REMINDER_WITHOUT_NOTES };
        wording(&self.settings.reminder_template, built_in)
    }
}

fn instructions(
    mut sections: Vec<String>,
    files: &[ProjectFile],
    settings: &Settings,
    offer: Offer,
) -> String {
    sections
        .extend(files.iter().map(|(name, text)| Frame::ProjectFile.around(&[("name", name)], text.trim())));
    if offer.context {
        sections.push(guidance(offer, settings).to_owned());
    }
    sections.retain(|section| !section.trim().is_empty());
    sections.join("\n\n")
}

/// What a window that will end in a fresh one is told about that.
pub(crate) fn guidance(offer: Offer, settings: &Settings) -> &str {
    wording(&settings.guidance_message, if offer.notes { GUIDANCE } else { GUIDANCE_WITHOUT_NOTES })
}
