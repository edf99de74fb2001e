//! What the gateway adds to a request, beside LiteLLM's proxy if `litellm` is on the PATH.

mod agent;
mod litellm;
mod provider;

use anyhow::{Result, ensure};
use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};

use crate::home::Home;
use crate::server::Server;
use crate::times::{Times, spread};
use agent::Agent;
use litellm::LiteLlm;
use provider::Provider;

const HISTORY_BYTES: usize = 450_000;
const ROUNDS: usize = 5;
const REQUESTS_IN_A_ROUND: usize = 12;
const STREAMS: usize = 500;

struct Gateway {
    server: Server,
    _home: Home,
}

impl Gateway {
    /// Its window holds the whole history, so that a managed request is as long as a watched one.
    fn start(provider: &Provider, manages: bool) -> Result<Self> {
        let home = Home::new()?;
        if manages {
            home.run(&["opt", "in"])?;
        }
        let upstream = format!("{}/v1", provider.url);
        let mut command = home.command(&["gateway", "--listen=127.0.0.1:0", "--context-window=4000000"]);
        command.args(["--anthropic", &upstream, "--openai", &upstream]);
        let server = Server::spawn(command.stderr(std::process::Stdio::null()))?;
        Ok(Self { server, _home: home })
    }

    async fn check_mode(&self, mode: &str) -> Result<()> {
        let page = self.server.get("/metrics").await?;
        let mut counts = page.lines().filter(|line| line.starts_with("transom_gateway_requests_total"));
        ensure!(counts.all(|line| line.contains(mode) && line.contains("ok")), "not all {mode}: {page}");
        Ok(())
    }
}

pub(crate) async fn run() -> Result<()> {
    let most = getrlimit(Resource::Nofile).maximum;
    setrlimit(Resource::Nofile, Rlimit { current: most, maximum: most })?;
    let provider = Provider::start().await?;
    let peer = LiteLlm::start(&provider.url).await?;
    for bytes in [HISTORY_BYTES, HISTORY_BYTES * 10] {
        added_time(&provider, peer.as_ref(), bytes).await?;
    }
    drop(peer);
    for bytes in [HISTORY_BYTES / 10, HISTORY_BYTES] {
        for mode in ["watched", "managed"] {
            open_streams(&provider, mode, bytes).await?;
        }
    }
    Ok(())
}

/// The paths take turns, request by request, so that they share the machine's moods.
async fn added_time(provider: &Provider, peer: Option<&LiteLlm>, bytes: usize) -> Result<()> {
    let (watching, managing) = (Gateway::start(provider, false)?, Gateway::start(provider, true)?);
    let mut paths = vec![
        ("direct", provider.url.clone()),
        ("watched", watching.server.url()),
        ("managed", managing.server.url()),
    ];
    paths.extend(peer.map(|peer| ("LiteLLM", peer.url.clone())));
    let mut agents = Vec::new();
    for (_, url) in &paths {
        let mut agent = Agent::new(url, bytes)?;
        agent.step().await?;
        agents.push(agent);
    }

    let mut rounds = Vec::new();
    for _ in 0..ROUNDS {
        let mut times = Vec::from_iter(paths.iter().map(|_| [Times::default(), Times::default()]));
        for _ in 0..REQUESTS_IN_A_ROUND {
            for (agent, [first_token, whole]) in agents.iter_mut().zip(&mut times) {
                let took = agent.step().await?;
                first_token.push(took.first_token);
                whole.push(took.whole);
            }
        }
        rounds.push(Vec::from_iter(
            times.iter().map(|times| times.each_ref().map(|times| times.percentile(50))),
        ));
    }
    watching.check_mode("watched").await?;
    managing.check_mode("managed").await?;

    println!("  a history of {} kB, ms added to the first token / to the whole reply:", bytes / 1000);
    for (index, (name, _)) in paths.iter().enumerate().skip(1) {
        let added = |round: &[[f64; 2]], path: usize, what: usize| round[path][what] - round[0][what];
        let [first_token, whole] =
            [0, 1].map(|what| spread(rounds.iter().map(|round| added(round, index, what)), 1));
        let shares =
            rounds.iter().filter(|_| peer.is_some()).map(|round| added(round, index, 1) / added(round, 3, 1));
        println!("    {name}: {first_token} / {whole}; of LiteLLM's: {}", spread(shares, 2));
    }
    let peaks = [watching.server.peak_megabytes()?, managing.server.peak_megabytes()?];
    println!("    peak MB, watched and managed: {peaks:.0?}");
    if let Some(peer) = peer {
        println!("    peak MB, LiteLLM: {:.0}", peer.peak_megabytes()?);
    }
    Ok(())
}

/// The provider sends each stream's first token and then holds it, so none would open if that were held back.
async fn open_streams(provider: &Provider, mode: &str, bytes: usize) -> Result<()> {
    let gateway = Gateway::start(provider, mode == "managed")?;
    let held = provider.hold().await;
    let mut streams = Vec::new();
    for _ in 0..STREAMS {
        streams.push(Agent::new(&gateway.server.url(), bytes)?.open_stream().await?);
    }
    drop(held);
    for stream in streams {
        stream.text().await?;
    }
    gateway.check_mode(mode).await?;
    let peak = gateway.server.peak_megabytes()?;
    println!(
        "  {STREAMS} open streams, {mode}, each with a history of {} kB: peak {peak:.0} MB",
        bytes / 1000
    );
    Ok(())
}
