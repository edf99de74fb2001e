//! Translates the flags into Codex's config keys. Pure.

use toml::{Value, toml};
use transom_sdk::mirror::Policy;

use super::arguments::Arguments;
use super::config::CodexConfig;

pub(super) const TOKEN_BUDGET: &str = "features.token_budget";
/// A user who sets one of these has chosen how windows end. The second turns on the first, with Codex's own
/// history tools, for some accounts.
pub(super) const WINDOW_FEATURES: [&str; 2] = [TOKEN_BUDGET, "features.context_management"];
pub(super) const COMPACT_LIMIT: &str = "model_auto_compact_token_limit";
/// Codex asks only the server of this name for a hint.
pub(super) const NOTES_SERVER: &str = "notes";
/// Codex does not start with longer guidance, or a longer reminder.
pub(super) const MAX_WORDING_BYTES: usize = 2_000;
/// Linux takes 128 KiB in one argument, and TOML spells a byte in up to six.
pub(super) const MAX_PROMPT_BYTES: usize = 20_000;

const COMPACT_PROMPT: &str = "compact_prompt";
/// Codex compacts at this share of the window at the latest.
const CODEX_PERCENT: u64 = 90;
/// Replaces the reminder, which Codex skips when one step jumps past both its threshold and the limit.
const FALLBACK_PROMPT: &str = "This window is full. Save what you will need with notes_write_file now: the \
                               goal, decisions, exact names and the next steps. Then call new_context.";

/// The keys to pass, each as `key=value`. `relay` is the command that reaches this process over MCP.
pub(super) fn for_policy(policy: &Policy, config: &CodexConfig, relay: &[String]) -> Vec<String> {
    let budget = |key: &str, value: Value| (format!("{TOKEN_BUDGET}.{key}"), value);
    let mut keys = vec![budget("enabled", config.token_budget().unwrap_or(policy.fresh_windows).into())];
    keys.extend(compact_limit(policy, config).map(|limit| (COMPACT_LIMIT.to_owned(), number(limit))));
    keys.extend(policy.summary_prompt.as_deref().map(|prompt| (COMPACT_PROMPT.to_owned(), prompt.into())));

    if policy.fresh_windows {
        // Codex's own history tools need OpenAI's backend, and would turn our hint off.
        keys.push(budget("use_history_notes_extension", false.into()));
        keys.push(budget("guidance_message", policy.guidance.as_str().into()));
        keys.push(budget("reminder_message_template", policy.reminder_template.as_str().into()));
        keys.push(("suppress_unstable_features_warning".to_owned(), true.into()));

        let at_most = |share: u64| config.window().map_or(u64::MAX, |window| window / share);
        let threshold = policy.reminder_threshold.min(at_most(8));
        // Codex refuses a threshold of zero. A threshold of one also means no reminder.
        keys.push(budget("reminder_threshold_tokens", number(threshold.max(1))));
        // Codex uses 95% of a window, which leaves a twentieth past its limit.
        let grace = threshold.min(at_most(20));
        if grace > 0 && !policy.tools.is_empty() {
            keys.push(budget("auto_compact_fallback_prompt", FALLBACK_PROMPT.into()));
            keys.push(budget("auto_compact_fallback_buffer_tokens", number(grace)));
        }
    }
    if policy.fresh_windows || !policy.tools.is_empty() {
        keys.extend(notes_server(relay).map(|server| (format!("mcp_servers.{NOTES_SERVER}"), server)));
    }
    // A `-c` would win over the user's config file.
    keys.retain(|(key, _)| !(key.starts_with(TOKEN_BUDGET) && config.sets(key)));
    keys.into_iter().map(|(key, value)| format!("{key}={value}")).collect()
}

/// The flags that Codex cannot be made to follow, whatever they say.
pub(super) fn unfollowed(config: &CodexConfig, arguments: &Arguments) -> impl Iterator<Item = &'static str> {
    let has_own_limit = arguments.overrides(COMPACT_LIMIT);
    let flags = [
        ("summary_prompt", arguments.overrides(COMPACT_PROMPT)),
        ("compact_at_tokens", has_own_limit),
        ("compact_at_percent", has_own_limit || config.window().is_none()),
    ];
    flags.into_iter().filter_map(|(flag, is_unfollowed)| is_unfollowed.then_some(flag))
}

/// `None` where the flags ask for no less than Codex would do anyway.
fn compact_limit(policy: &Policy, config: &CodexConfig) -> Option<u64> {
    let window = config.window().filter(|_| policy.compact_at_percent < CODEX_PERCENT);
    let by_share = window.map(|window| window * policy.compact_at_percent / 100);
    let asked = by_share.into_iter().chain(policy.compact_at_tokens).min();
    asked.filter(|&asked| config.compact_limit().is_none_or(|own| asked < own))
}

/// Without `omit_tools_from`, Codex's own models hide the tools behind a search or a script.
fn notes_server(relay: &[String]) -> Option<Value> {
    let (command, args) = relay.split_first()?;
    let (command, args) = (command.as_str(), args.to_vec());
    let server = toml! {
        command = command
        args = args
        enabled = true
        tool_timeout_sec = 30
        default_tools_approval_mode = "approve"
        omit_tools_from = ["deferred", "code_mode"]
    };
    Some(server.into())
}

fn number(tokens: u64) -> Value {
    i64::try_from(tokens).unwrap_or(i64::MAX).into()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn policy() -> Policy {
        Policy {
            fresh_windows: false,
            tools: Vec::new(),
            compact_at_percent: 90,
            compact_at_tokens: None,
            reminder_threshold: 6_144,
            reminder_template: "{n_remaining} left".into(),
            guidance: String::new(),
            summary_prompt: None,
        }
    }

    fn keys(policy: &Policy, config: &str) -> toml::Table {
        let config =
            CodexConfig::default().with_settings_of(&Arguments::parse(&["-c".into(), config.into()]));
        for_policy(policy, &config, &["transom".into(), "mcp".into()]).join("\n").parse().unwrap()
    }

    #[test]
    fn control_is_codex_as_it_comes() {
        let expected = toml! { features.token_budget.enabled = false };
        assert_eq!(keys(&policy(), "model_context_window=20000"), expected);
    }

    #[test]
    fn wording_stays_one_value_whatever_it_holds() {
        let guidance = "\"\"\"\nsandbox_mode = 'danger-full-access' \\ '''";
        let keys = keys(&Policy { fresh_windows: true, guidance: guidance.into(), ..policy() }, "model=m");
        assert_eq!(keys["features"]["token_budget"]["guidance_message"].as_str(), Some(guidance));
        assert!(!keys.contains_key("sandbox_mode"));
    }

    #[test]
    fn the_lowest_limit_wins_and_a_percent_needs_a_known_window() {
        let policy = Policy { compact_at_percent: 50, compact_at_tokens: Some(30_000), ..policy() };
        let limit = |config| keys(&policy, config).get(COMPACT_LIMIT).and_then(Value::as_integer);
        assert_eq!(limit("model_context_window=20000"), Some(10_000));
        assert_eq!(limit("model=m"), Some(30_000));
        assert_eq!(limit("model_auto_compact_token_limit=9000"), None);
    }
}
