//! What a gateway is started with.

use std::fmt;
use std::str::FromStr;
use std::time::Duration;

use genai_prices::{Calculator, PriceRequest, Usage};
use url::Url;

/// A gateway's settings.
#[derive(Clone)]
pub struct Settings {
    /// Where Chat Completions and Responses go. It ends in `/v1`.
    pub openai: Url,
    /// Where Anthropic's Messages go. It ends in `/v1`.
    pub anthropic: Url,
    /// Of two that apply to a model, the one that names it wins, and then the later.
    pub context_windows: Vec<ContextWindow>,
    /// What every request must give as `x-transom-token`. Without one, only this machine may call.
    pub token: Option<String>,
    /// How long a stream may be silent, between rounds, before an empty event is sent.
    pub keep_alive: Duration,
}

/// `N`, or `MODEL=N`.
#[derive(Clone, Debug)]
pub struct ContextWindow {
    model: Option<String>,
    tokens: u64,
}

/// Why a gateway cannot start.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct SetupError(pub(crate) String);

impl Settings {
    /// With no window sizes of its own and no token.
    pub fn new(openai: Url, anthropic: Url) -> Self {
        Self {
            openai,
            anthropic,
            context_windows: Vec::new(),
            token: None,
            keep_alive: Duration::from_secs(5),
        }
    }

    pub(crate) fn stated_window(&self, model: &str) -> Option<u64> {
        let windows = || self.context_windows.iter().rev();
        let named = windows()
            .find(|window| window.model.as_ref().is_some_and(|name| name.eq_ignore_ascii_case(model)));
        named.or_else(|| windows().find(|window| window.model.is_none())).map(|window| window.tokens)
    }
}

/// The size in the table of `genai-prices`. Routers put a vendor's name before the model's.
pub(crate) fn listed_window(model: &str) -> Option<u64> {
    let (usage, bare) = (Usage::default(), model.rsplit('/').next().unwrap_or(model));
    let (table, request) = (Calculator::bundled(), PriceRequest::new(bare, &usage));
    let priced = table.calculate(&request).ok()?;
    let provider = table.providers().find(|provider| provider.id() == priced.provider_id)?;
    provider.models().find(|model| model.id() == priced.model_id)?.context_window()
}

impl FromStr for ContextWindow {
    type Err = SetupError;

    fn from_str(text: &str) -> Result<Self, SetupError> {
        let (model, tokens) =
            text.rsplit_once('=').map_or((None, text), |(model, tokens)| (Some(model.trim()), tokens));
        let tokens = tokens.trim().replace(['_', ','], "").parse().ok();
        match tokens.filter(|tokens| (512..=1_000_000_000).contains(tokens)) {
            Some(tokens) if model != Some("") => Ok(Self { model: model.map(str::to_owned), tokens }),
            _ => {
                Err(SetupError("give 512 to 1000000000 tokens, such as 200000 or my-model=200000".to_owned()))
            }
        }
    }
}

/// Leaves out the token, and the addresses, which may hold a password.
impl fmt::Debug for Settings {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter
            .debug_struct("Settings")
            .field("context_windows", &self.context_windows)
            .finish_non_exhaustive()
    }
}
