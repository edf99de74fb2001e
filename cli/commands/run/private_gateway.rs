//! A gateway that lasts as long as one agent's process.

use std::ffi::{OsStr, OsString};
use std::net::Ipv4Addr;
use std::time::Duration;
use std::{env, fs};

use anyhow::{Context, Result};
use tokio::net::TcpListener;
use tokio::process::Command;
use tokio::sync::oneshot;
use transom_bridges::codex::Provider;
use transom_bridges::process::{Ending, Running};
use transom_gateway::Gateway;
use transom_gateway::launch::{Agent, ClaudeCode, Codex, Launch, Opencode, Variables, program_name};
use transom_sdk::Client;

use crate::args::Global;
use crate::gateway_options::{GatewayOptions, variables};
use crate::remote::quiet_agent_client;

/// A short run's reports are all still to send, and in a container no later process will send them. Closing the
/// client waits one more second.
const LAST_REPORTS: Duration = Duration::from_secs(4);

pub(super) struct PrivateGateway {
    client: Client,
    gateway: Gateway,
    listener: TcpListener,
    launch: Launch,
}

impl PrivateGateway {
    pub(super) async fn bind(
        options: &GatewayOptions,
        global: &Global,
        program: &OsStr,
        words: &[OsString],
    ) -> Result<Self> {
        let variables = variables();
        let agent = read_agent(program, words, &variables).await?;
        let settings = options.settings(&agent.addresses(), &variables)?;
        let listener =
            TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await.context("cannot listen on loopback")?;
        let launch = agent.launch(listener.local_addr()?, words, &variables);
        let client = quiet_agent_client(global, None).await?;
        let gateway = Gateway::new(client.clone(), settings, &listener)?;
        Ok(Self { client, gateway, listener, launch })
    }

    pub(super) async fn run(self, program: &OsStr) -> Result<Ending> {
        let Self { client, gateway, listener, launch } = self;
        let running = Running::start(Command::new(program).args(launch.arguments).envs(launch.variables))?;
        let (is_running, has_gone) = oneshot::channel::<()>();
        let agent = async {
            let exit = running.wait().await;
            drop(is_running);
            exit
        };
        let (exit, served) = tokio::join!(agent, gateway.serve(listener, async { drop(has_gone.await) }));
        if let Err(error) = served {
            tracing::warn!("the gateway stopped early: {error}");
        }
        gateway.end_turns().await;
        drop(tokio::time::timeout(LAST_REPORTS, client.flush()).await);
        client.close().await;
        Ok(exit?.ending())
    }
}

/// A config file that cannot be read counts as empty: the agent will say what is wrong with it.
async fn read_agent(program: &OsStr, words: &[OsString], variables: &Variables) -> Result<Agent> {
    let folder = env::current_dir().unwrap_or_default();
    let read = |path: &std::path::Path| fs::read_to_string(path).ok();
    Ok(match program_name(program) {
        "claude" => Agent::ClaudeCode(ClaudeCode::read(words, variables, &folder, read)?),
        "opencode" => Agent::Opencode(Opencode::read(words, variables, &folder, read)?),
        "codex" => {
            let Provider { key, base_url } = Provider::of(program, words).await?;
            Agent::Codex(Codex { key, base_url })
        }
        _ => Agent::Other,
    })
}
