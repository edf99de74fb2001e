//! `transom demo`

mod narrator;
mod plane;
mod story;

use anyhow::{Context, Result, ensure};
use transom_control_plane::wire::{Applied, Apply, Role};
use transom_lab::Fleet;
use transom_sdk::Client;

use self::narrator::{Access, Event, Narrator};
use self::plane::ScratchPlane;
use self::story::STORIES;
use crate::args::Global;
use crate::remote::{Endpoint, Remote};
use crate::signals;

const VERSIONS: [&str; 2] = ["2.4.0", "2.5.0"];
const ROLLOUTS: &str = include_str!("rollouts.toml");

#[derive(clap::Args)]
pub(crate) struct Args {
    /// Exit once its stories are told
    #[arg(long)]
    exit: bool,
}

pub(crate) async fn run(args: Args, global: &Global) -> Result<()> {
    // Before the scratch folder exists, so that no signal can leave it behind.
    let interrupted = interruption().context("cannot watch for signals")?;
    let plane = ScratchPlane::start().await?;
    let shown = show(&plane, Narrator(global.output), args.exit, interrupted).await;
    let stopped = plane.stop().await;
    shown.and(stopped)
}

fn interruption() -> Result<impl Future<Output = ()>> {
    let (stop, hang_up) = (signals::stop()?, signals::hang_up()?);
    Ok(async {
        tokio::select! {
            () = stop => {}
            () = hang_up => {}
        }
    })
}

async fn show(
    plane: &ScratchPlane,
    narrator: Narrator,
    exit: bool,
    interrupted: impl Future<Output = ()>,
) -> Result<()> {
    let url = plane.url();
    let token = plane.create_token("demo", Role::Editor).await?;
    let remote = Remote::new(Endpoint::own(url, &token)?)?;
    let request = Apply { toml: ROLLOUTS.to_owned(), expect_revision: None, why: None };
    let _: Applied = remote.put(&["definitions"], &request).await?;
    let clients = fleets_clients(plane, &remote).await?;
    let viewer_token = plane.create_token("onlooker", Role::Viewer).await?;
    let ways_in = &Access {
        url,
        token: &token,
        // These tokens end with the demo, so their links can last as long as it does.
        console: Endpoint::console_link(url, "token", &token),
        viewer_console: Endpoint::console_link(url, "token", &viewer_token),
    };
    narrator.say(&Event::Started { ways_in, traffic: "simulated" })?;

    let mut fleet = Fleet::start(&clients);
    let telling = async {
        for story in &STORIES {
            story.tell(&remote, narrator).await?;
        }
        narrator.say(&Event::Finished { ways_in, keeps_running: !exit })?;
        if !exit {
            std::future::pending::<()>().await;
        }
        Ok(())
    };
    let outcome = tokio::select! {
        told = telling => told,
        Err(error) = fleet.failure() => Err(error),
        () = interrupted => leave(exit),
    };
    fleet.stop().await;
    for client in clients {
        client.close().await;
    }
    outcome
}

async fn fleets_clients(plane: &ScratchPlane, remote: &Remote) -> Result<Vec<Client>> {
    let token = plane.create_token("fleet", Role::Agent).await?;
    let builder = Client::builder().in_memory().url(plane.url()).token(token).flags(remote.flag_set().await?);
    let mut clients = Vec::new();
    for version in VERSIONS {
        clients.push(builder.clone().version(version).build().await?);
    }
    Ok(clients)
}

/// With `--exit`, success means that all stories were told. Without it, Ctrl-C is the way out.
fn leave(exit: bool) -> Result<()> {
    ensure!(!exit, "interrupted before all stories were told");
    Ok(())
}
