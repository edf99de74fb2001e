//! Runs the Codex CLI under the flags.
//!
//! The flags become `-c` keys on its command line. Its session files are followed into the SDK's mirrors,
//! which report. Its MCP server `notes` is a relay to this process, which answers from those mirrors.
//! Whatever fails here, Codex runs.

mod arguments;
mod config;
mod keys;
mod open_files;
mod program;
mod project;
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
use self::program::{Ending, Program, Running};
use self::session_files::SessionFiles;
use self::socket::Socket;
pub(crate) use self::socket::relay;
use self::threads::Threads;
use crate::output;

/// Another version is first asked whether it takes our keys.
const TESTED_VERSION: &str = "0.177.3";
/// Until a session file says otherwise.
const USUAL_WINDOW: u64 = 200_000;
const LAST_READING: Duration = Duration::from_secs(10);
const LAST_FLUSH: Duration = Duration::from_secs(1);

pub(crate) async fn run(words: &[OsString], url: Option<&str>) -> Result<Ending> {
    let program = Program::named();
    let arguments = Arguments::parse(words);
    if !arguments.runs_an_agent_here() {
        return Err(program.take_over(words));
    }
    let version = program.version().await?;
    let bridge = match Bridge::prepare(&program, version.as_deref(), &arguments, url).await {
        Ok(bridge) => bridge,
        Err(error) => return Err(run_plainly(&program, words, &error)),
    };
    match program.start(&bridge.keys, words) {
        Ok(running) => bridge.accompany(running).await,
        Err(error) if error.kind() == io::ErrorKind::NotFound => Err(program.cannot_start(error)),
        Err(error) => {
            // Its scratch folder would outlive us.
            drop(bridge);
            Err(run_plainly(
                &program,
                words,
                &Error::from(error).context("it does not start with our options"),
            ))
        }
    }
}

/// It returns only if Codex cannot be started.
fn run_plainly(program: &Program, words: &[OsString], why: &Error) -> Error {
    output::warn(format_args!("Codex runs without Transom: {why:#}"));
    program.take_over(words)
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
            config.window().unwrap_or(USUAL_WINDOW),
        );
        let mut session = client.session(&Agent::new(model)).attribute("agent", "codex");
        if let Some(enabled) = config.token_budget() {
            session = session.flag("token_budget", enabled);
        }
        let resuming = files.resumed_by(arguments, &config.folder);
        let mut launch = session.launch(resuming, keys::LONGEST_WORDING, keys::LONGEST_PROMPT).await?;
        launch.warnings().iter().for_each(output::warn);
        config.warning().into_iter().for_each(output::warn);

        let socket = Socket::bind()?;
        let keys = choose_keys(&mut launch, &config, arguments, &socket.relay_command()?);
        if version.is_some_and(|version| version != TESTED_VERSION) && !keys.is_empty() {
            program.try_keys(&keys).await.context("it refuses the settings that the flags call for")?;
        }
        Ok(Self { client, launch, files, socket, keys })
    }

    /// Nothing is printed while Codex has the terminal.
    async fn accompany(self, running: Running) -> Result<Ending> {
        let tools = self.launch.policy().tools;
        let threads = Threads::new(self.launch, self.files, running.id());
        let mut background = JoinSet::new();
        background.spawn(self.socket.serve(tools, threads.clone()));
        background.spawn(threads.clone().follow());
        let ending = running.wait().await?;

        match timeout(LAST_READING, tokio::spawn(threads.finish(ending.crashed()))).await {
            Ok(Ok(problems)) => problems.into_iter().for_each(output::warn),
            _ => output::warn("the end of Codex's session could not be read, and is not reported"),
        }
        background.shutdown().await;
        if let Ok(Err(error)) = timeout(LAST_FLUSH, self.client.flush()).await {
            output::warn(format_args!("reports are kept for the next run: {:#}", anyhow::Error::from(error)));
        }
        Ok(ending)
    }
}

/// Also tells `launch` which flags Codex will not follow.
fn choose_keys(
    launch: &mut Launch,
    config: &CodexConfig,
    arguments: &Arguments,
    relay: &[String],
) -> Vec<String> {
    if config.has_own_notes_server() {
        output::warn("the flags are not applied, because Codex has an MCP server called `notes`; rename it");
        launch.ignore_all();
        return Vec::new();
    }
    if config.sets(keys::TOKEN_BUDGET) || arguments.overrides(keys::TOKEN_BUDGET) {
        launch.ignore_all();
    }
    for flag in keys::unfollowed(config, arguments) {
        launch.ignore(flag);
    }
    keys::for_policy(&launch.policy(), config, relay)
}
