//! How each real agent is set up and called. None of this tells it of the gateway.

use serde_json::json;

use super::script::Call;

/// An agent's settings, as far as they differ from one to the next.
pub(super) struct Agent {
    pub(super) program: &'static str,
    /// The window that the gateway is told of. A terminal agent is set to compact at about the same size.
    pub(super) window: u64,
    pub(super) variables: Vec<(&'static str, String)>,
    /// Files in its home, in which `MODEL_URL` stands for the model's base URL.
    pub(super) files: Vec<(&'static str, String)>,
    /// The arguments before the prompt of the first turn, and before that of a later one.
    pub(super) begin: String,
    pub(super) resume: String,
    pub(super) compact: Compact,
    /// Calls its tool that reads a file.
    pub(super) read: fn(&str) -> Call,
    /// Has a sub-agent run an errand, and waits for that.
    pub(super) delegate: Vec<Call>,
}

/// How to make an agent compact its own history.
pub(super) enum Compact {
    /// By this prompt, which is no turn.
    Command(&'static str),
    /// By these arguments to its next turn.
    Arguments(&'static str),
    /// By this variable at its next turn.
    Variable(&'static str, String),
}

const ERRAND: &str = "Run an errand.";

fn variables(pairs: &[(&'static str, &str)]) -> Vec<(&'static str, String)> {
    pairs.iter().map(|(name, value)| (*name, value.to_string())).collect()
}

pub(super) fn claude_code() -> Agent {
    Agent {
        program: "claude",
        window: 50_000,
        variables: variables(&[
            ("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "1"),
            ("CLAUDE_CODE_DISABLE_BACKGROUND_TASKS", "1"),
            ("CLAUDE_CODE_AUTO_COMPACT_WINDOW", "100000"),
            ("CLAUDE_AUTOCOMPACT_PCT_OVERRIDE", "65"),
        ]),
        files: Vec::new(),
        begin: "-p".into(),
        resume: "--continue -p".into(),
        compact: Compact::Command("/compact"),
        read: |path| ("Read", json!({"file_path": path})),
        delegate: vec![(
            "Agent",
            json!({"description": "An errand", "prompt": ERRAND, "subagent_type": "general-purpose"}),
        )],
    }
}

const CODEX_CONFIG: &str = "check_for_update_on_startup = false
    analytics.enabled = false
    features = { apps = false, plugins = false }
    model_auto_compact_token_limit = 50000
    tool_output_token_limit = 10000
    sandbox_mode = 'danger-full-access'";

/// With its default model, on its built-in provider.
pub(super) fn codex() -> Agent {
    let errand = json!({"task_name": "errand", "message": ERRAND});
    Agent {
        program: "codex",
        window: 50_000,
        variables: variables(&[("CODEX_API_KEY", "made-up-key")]),
        files: vec![(".codex/config.toml", CODEX_CONFIG.into())],
        begin: "exec --skip-git-repo-check".into(),
        resume: "exec --skip-git-repo-check resume --last".into(),
        compact: Compact::Arguments("-c model_auto_compact_token_limit=1000"),
        read: |path| {
            let command = json!({"cmd": format!("cat {path}"), "login": false});
            ("exec", format!("text((await tools.exec_command({command})).output)").into())
        },
        delegate: vec![("collaboration.spawn_agent", errand), ("collaboration.wait_agent", json!({}))],
    }
}

/// With an older model, on a provider from the user's config.
pub(super) fn codex_on_its_users_provider() -> Agent {
    let provider = "model = 'gpt-5.4'
        model_provider = 'own'
        model_providers.own = { name = 'own', base_url = 'MODEL_URL', env_key = 'OPENAI_API_KEY' }";
    Agent {
        variables: Vec::new(),
        files: vec![(".codex/config.toml", format!("{CODEX_CONFIG}\n{provider}"))],
        read: |path| ("exec_command", json!({"cmd": format!("cat {path}"), "login": false})),
        delegate: Vec::new(),
        ..codex()
    }
}

/// `provider` is `anthropic`, `openai`, or `own` for one from the user's config that speaks Chat Completions.
pub(super) fn opencode(provider: &str, model: &str) -> Agent {
    let sized = |tokens: u64| json!({"models": {model: {"limit": {"context": tokens, "input": tokens, "output": 4_000}}}});
    let mut entry = sized(46_000);
    if provider == "own" {
        (entry["npm"], entry["options"]) =
            ("@ai-sdk/openai-compatible".into(), json!({"baseURL": "MODEL_URL"}));
    }
    let config =
        json!({"model": format!("{provider}/{model}"), "snapshot": false, "provider": {provider: entry}});
    Agent {
        program: "opencode",
        window: 40_000,
        variables: variables(&[
            ("OPENCODE_DISABLE_AUTOUPDATE", "1"),
            ("OPENCODE_DISABLE_MODELS_FETCH", "1"),
            ("OPENCODE_CONFIG_CONTENT", r#"{"share": "disabled"}"#),
        ]),
        files: vec![(".config/opencode/opencode.json", config.to_string())],
        begin: "run".into(),
        resume: "run --continue".into(),
        compact: Compact::Variable(
            "OPENCODE_CONFIG_CONTENT",
            json!({"provider": {provider: sized(18_000)}}).to_string(),
        ),
        read: |path| ("read", json!({"filePath": path})),
        delegate: vec![(
            "task",
            json!({"description": "An errand", "prompt": ERRAND, "subagent_type": "general"}),
        )],
    }
}

/// One of the programs in `tests/agents/`.
pub(super) fn python(file: &str) -> Agent {
    let program = format!("{}/tests/agents/{file}", env!("CARGO_MANIFEST_DIR"));
    Agent {
        program: "python",
        window: 32_000,
        variables: variables(&[("OPENAI_AGENTS_DISABLE_TRACING", "1"), ("LANGSMITH_TRACING", "false")]),
        files: vec![("work/agent.py", std::fs::read_to_string(program).unwrap())],
        begin: "agent.py".into(),
        resume: "agent.py".into(),
        compact: Compact::Arguments("--compact"),
        read: |path| ("read_file", json!({"path": path})),
        delegate: Vec::new(),
    }
}
