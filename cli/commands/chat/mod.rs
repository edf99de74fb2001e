//! `transom chat`: a small real agent on the SDK.

mod folder;
mod screen;

use std::io::{self, BufRead};
use std::path::PathBuf;

use anyhow::{Context, Result, bail};
use tokio::sync::mpsc;
use transom_sdk::{Agent, ErrorKind, Model, ProviderCompaction, Session, Turn};

use crate::args::Global;
use crate::model_options::ModelOptions;
use crate::remote::agent_client;
use crate::{otel, output, signals};
use folder::{Folder, ListFiles, ReadFile};
use screen::Screen;

const HELP: &str = "Each line of input is one turn. `/compact` compacts the window now, and `/exit` leaves.";
const INSTRUCTIONS: &str = "You are a helpful assistant in a terminal. Answer briefly, in plain text.";

#[derive(clap::Args)]
#[command(after_help = HELP)]
pub(crate) struct Args {
    /// The server's address, ending in /v1. A key is taken from OPENAI_API_KEY or ANTHROPIC_API_KEY
    #[arg(long, value_name = "URL")]
    base_url: String,
    /// The model's name
    #[arg(long)]
    model: String,
    /// The tokens that a prompt and its reply may take together
    #[arg(long, value_name = "N", value_parser = crate::args::tokens)]
    context_window: u64,
    #[command(flatten)]
    options: ModelOptions,
    /// The server can compact, which it is asked to when the flag summary_mode is "provider"
    #[arg(long)]
    provider_compaction: bool,
    /// Resume this session, or create it
    #[arg(long, value_name = "ID")]
    session: Option<String>,
    /// Let the model read the files in this folder, and follow its AGENTS.md
    #[arg(long, value_name = "PATH")]
    dir: Option<PathBuf>,
}

pub(crate) async fn run(args: Args, global: &Global) -> Result<()> {
    let agent = agent(&args)?;
    let hang_up = signals::hang_up().context("cannot watch for signals")?;
    let _export = otel::start("transom-chat");
    let client = agent_client(global, Some(env!("CARGO_PKG_VERSION"))).await?;
    let mut session = client.session(&agent);
    if let Some(user) = transom_sdk::Config::load()?.named_user() {
        session = session.user(user);
    }
    if let Some(id) = args.session {
        session = session.id(id);
    }
    let outcome = match session.open().await {
        // Dropping the session cancels its turn, which would otherwise count as a crash.
        Ok(session) => tokio::select! {
            outcome = converse(session, Screen::new(global.output)) => outcome,
            () = hang_up => Ok(()),
        },
        Err(error) => Err(error.into()),
    };
    client.close().await;
    outcome
}

fn agent(args: &Args) -> Result<Agent> {
    let mut model = Model::new(&args.model, args.context_window);
    if let Some(tokens) = args.options.max_output_tokens {
        model = model.max_output_tokens(tokens);
    }
    if args.provider_compaction {
        model = model.provider_compaction(ProviderCompaction::OnDemand);
    }
    let agent = Agent::new(model).instructions(INSTRUCTIONS).provider(args.options.provider(&args.base_url)?);
    let Some(path) = &args.dir else { return Ok(agent) };
    let folder = Folder::open(path).with_context(|| format!("cannot use {} as --dir", path.display()))?;
    let agent = folder.agents_file().into_iter().fold(agent, Agent::project_file);
    Ok(agent.tool(ReadFile(folder.clone())).tool(ListFiles(folder)))
}

async fn converse(mut session: Session, mut screen: Screen) -> Result<()> {
    screen.opened(&session)?;
    let mut lines = read_lines();
    let mut failed_turns = 0;
    loop {
        screen.prompt(&session.window_use());
        let line = tokio::select! {
            line = lines.recv() => line.transpose().context("cannot read the input")?,
            _ = tokio::signal::ctrl_c() => None,
        };
        let turn = match line.as_deref().map(str::trim) {
            None | Some("/exit" | "/quit") => break,
            Some("") => continue,
            Some("/help") => {
                output::note(format_args!("[{HELP}]"));
                continue;
            }
            Some("/compact") => session.compact(),
            Some(text) => session.turn(text),
        };
        match watch(turn, &mut screen).await? {
            Ok(()) => screen.idle(&session.window_use())?,
            Err(error)
                if matches!(
                    error.kind(),
                    ErrorKind::Provider | ErrorKind::ContextFull | ErrorKind::Limit
                ) =>
            {
                failed_turns += 1;
                let is_providers = error.kind() == ErrorKind::Provider;
                screen.failed(&error.into())?;
                if is_providers && failed_turns > 1 {
                    output::note(
                        "[if something in the conversation is being refused, /compact leaves it behind]",
                    );
                }
            }
            Err(error) => return Err(error.into()),
        }
    }
    screen.closed(&session);
    if failed_turns > 0 {
        bail!("{} failed", output::counted(failed_turns, "turn"));
    }
    Ok(())
}

/// Shows a turn until it ends or Ctrl-C cancels it. The outer error is the screen's.
async fn watch(mut turn: Turn<'_>, screen: &mut Screen) -> Result<Result<(), transom_sdk::Error>> {
    let mut interrupt = std::pin::pin!(tokio::signal::ctrl_c());
    loop {
        tokio::select! {
            event = turn.next() => match event {
                Ok(Some(event)) => screen.show(&event)?,
                ended => return Ok(ended.map(drop)),
            },
            _ = &mut interrupt => return screen.cancelled().map(Ok),
        }
    }
}

/// Reads on a thread of its own, since a read that Tokio had begun would hold up the exit.
fn read_lines() -> mpsc::Receiver<io::Result<String>> {
    let (sender, lines) = mpsc::channel(1);
    std::thread::spawn(move || {
        for line in io::stdin().lock().split(b'\n') {
            let line = line.map(|bytes| encoding_rs::UTF_8.decode_with_bom_removal(&bytes).0.into_owned());
            if sender.blocking_send(line).is_err() {
                break;
            }
        }
    });
    lines
}
