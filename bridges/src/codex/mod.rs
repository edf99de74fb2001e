//! Runs the Codex CLI under the flags.
//!
//! The flags become `-c` keys on its command line. Its session files are followed into the SDK's mirrors,
//! which report. Its MCP server `notes` is a relay to this process, which answers from those mirrors.
//! If any of this fails, Codex still runs.

mod arguments;
mod config;
mod keys;
mod lineage;
mod open_files;
mod program;
mod provider;
mod reader;
mod session_files;
mod socket;
mod thread;
mod threads;

use std::ffi::OsString;
use std::io;
use std::time::Duration;

use anyhow::{Context, Error, Result};
use tokio::task::JoinSet;
use tokio::time::timeout;
use transom_sdk::mirror::Launch;
use transom_sdk::{Agent, Client, Model};

use self::arguments::Arguments;
use self::config::CodexConfig;
use self::program::IS_TRANSOM;
pub use self::program::Program;
pub use self::provider::Provider;
use self::session_files::SessionFiles;
use self::socket::Socket;
pub use self::socket::relay;
use self::threads::Threads;
use crate::process::{Ending, Running};

/// Any other version of Codex is first checked to accept our config keys.
const TESTED_VERSION: &str = "0.177.3";
/// The context window that is assumed until a session file gives one.
const DEFAULT_WINDOW: u64 = 200_000;
const FINAL_READ_TIMEOUT: Duration = Duration::from_secs(10);
const FINAL_FLUSH_TIMEOUT: Duration = Duration::from_secs(1);

/// Shows a warning to the user. It is never called while Codex runs.
pub type Warn = fn(String);

/// How the caller's process should end.
pub enum Outcome {
    /// As Codex did.
    Ended(Ending),
    /// By becoming Codex, with the user's arguments. The bridge has no part to play, or cannot be set up.
    Unbridged(Program),
}

/// Runs Codex with the arguments `words`, under the flags of the control plane at `url`.
pub async fn run(words: &[OsString], url: Option<&str>, warn: Warn) -> Result<Outcome> {
    let Some(program) = Program::from_env() else { return Ok(Outcome::Ended(Ending::Exited(IS_TRANSOM))) };
    let arguments = Arguments::parse(words);
    if !arguments.runs_an_agent_here() {
        return Ok(Outcome::Unbridged(program));
    }
    let version = program.version().await?;
    let why = match Bridge::prepare(&program, version.as_deref(), &arguments, url, warn).await {
        Ok(bridge) => match program.start(&bridge.keys, words) {
            Ok(running) => return bridge.supervise(running, warn).await,
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Err(program.cannot_start(error)),
            Err(error) => Error::from(error).context("it does not start with our options"),
        },
        Err(error) => error,
    };
    warn(format!("Codex runs without Transom: {why:#}"));
    Ok(Outcome::Unbridged(program))
}

struct Bridge {
    client: Client,
    launch: Launch,
    files: SessionFiles,
    socket: Socket,
    keys: Vec<String>,
}

impl Bridge {
    async fn prepare(
        program: &Program,
        version: Option<&str>,
        arguments: &Arguments,
        url: Option<&str>,
        warn: Warn,
    ) -> Result<Self> {
        let mut builder = Client::builder();
        if let Some(url) = url {
            builder = builder.url(url);
        }
        if let Some(version) = version {
            builder = builder.version(version);
        }
        let client = builder.build().await?;
        let config = CodexConfig::read(arguments)?;
        let files = SessionFiles::list(&config.home);

        let model = Model::new(
            config.model().unwrap_or_else(|| "codex".into()),
            config.window().unwrap_or(DEFAULT_WINDOW),
        );
        let mut session = client.session(&Agent::new(model)).attribute("agent", "codex");
        if let Some(user) = transom_sdk::Config::load()?.named_user() {
            session = session.user(user);
        }
        if let Some(enabled) = config.token_budget() {
            session = session.flag("token_budget", enabled);
        }
        let resuming = files.resumed_by(arguments, &config.folder);
        let mut launch = session.launch(resuming, keys::MAX_WORDING_BYTES, keys::MAX_PROMPT_BYTES).await?;
        launch.warnings().iter().cloned().for_each(warn);
        config.warning().into_iter().for_each(warn);

        let socket = Socket::bind()?;
        let keys = choose_keys(&mut launch, &config, arguments, &socket.relay_command()?, warn);
        if version.is_some_and(|version| version != TESTED_VERSION) && !keys.is_empty() {
            program.try_keys(&keys).await.context("it refuses the settings that the flags call for")?;
        }
        Ok(Self { client, launch, files, socket, keys })
    }

    /// Follows Codex until it exits. Warnings wait until then, so that they do not disturb its screen.
    async fn supervise(self, running: Running, warn: Warn) -> Result<Outcome> {
        let tools = self.launch.policy().tools;
        let threads = Threads::new(self.launch, self.files, running.id());
        let mut background = JoinSet::new();
        background.spawn(self.socket.serve(tools, threads.clone()));
        background.spawn(threads.clone().follow());
        let exit = running.wait().await?;

        match timeout(FINAL_READ_TIMEOUT, tokio::spawn(threads.finish(exit.crashed()))).await {
            Ok(Ok(problems)) => problems.into_iter().for_each(warn),
            _ => warn("the end of Codex's session could not be read, and is not reported".into()),
        }
        background.shutdown().await;
        if let Ok(Err(error)) = timeout(FINAL_FLUSH_TIMEOUT, self.client.flush()).await {
            warn(format!("reports are kept for the next run: {:#}", anyhow::Error::from(error)));
        }
        Ok(Outcome::Ended(exit.ending()))
    }
}

/// Also tells `launch` which flags Codex will not follow.
fn choose_keys(
    launch: &mut Launch,
    config: &CodexConfig,
    arguments: &Arguments,
    relay: &[String],
    warn: Warn,
) -> Vec<String> {
    if config.has_own_notes_server() {
        warn("the flags are not applied, because Codex has an MCP server called `notes`; rename it".into());
        launch.ignore_all();
        return Vec::new();
    }
    if keys::WINDOW_FEATURES.iter().any(|key| config.sets(key) || arguments.overrides(key)) {
        launch.ignore_all();
    }
    for flag in keys::unfollowed(config, arguments) {
        launch.ignore(flag);
    }
    keys::for_policy(&launch.policy(), config, relay)
}
