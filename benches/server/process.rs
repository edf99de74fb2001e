//! A server in a process of its own, which ends when it is dropped.

use std::io::{BufRead, BufReader};
use std::net::SocketAddr;
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use serde_json::{Value, json};

use super::Database;
use crate::home::text;
use crate::memory;

const ADMIN_TOKEN: &str = "an-admin-token-for-benchmarks-on-loopback";

pub(crate) struct Server {
    child: Child,
    pub(super) address: SocketAddr,
    pub(super) launched: Instant,
    http: reqwest::Client,
}

impl Server {
    /// `transom serve`, with its defaults.
    pub(crate) fn start(database: &Database) -> Result<Self> {
        Self::spawn(&mut Self::command(database))
    }

    pub(super) fn checking_every(database: &Database, period: Duration) -> Result<Self> {
        Self::spawn(Self::command(database).arg(format!("--check-every={}ms", period.as_millis())))
    }

    /// The same as [`start`](Self::start), with another build of the command.
    pub(super) fn start_other(program: &Path, database: &Database) -> Result<Self> {
        let ours = Self::command(database);
        let variables = ours.get_envs().filter_map(|(name, value)| Some((name, value?)));
        Self::spawn(
            Command::new(program).args(ours.get_args()).env_clear().envs(variables).stderr(Stdio::null()),
        )
    }

    fn command(database: &Database) -> Command {
        let arguments = ["serve", "--listen", "127.0.0.1:0", "--database", &database.location()];
        let mut command = database.home.command(&arguments);
        command.env("TRANSOM_ADMIN_TOKEN", ADMIN_TOKEN).stderr(Stdio::null());
        command
    }

    /// The command's first line must be JSON with its `url`.
    pub(crate) fn spawn(command: &mut Command) -> Result<Self> {
        let http = reqwest::Client::builder().no_proxy().build()?;
        let launched = Instant::now();
        let child = command.stdout(Stdio::piped()).spawn()?;
        let mut server = Self { child, address: ([127, 0, 0, 1], 0).into(), launched, http };
        let mut line = String::new();
        BufReader::new(server.child.stdout.as_mut().context("no output")?).read_line(&mut line)?;
        let announced: Value = serde_json::from_str(&line).context("the server did not start")?;
        server.address = text(&announced["url"]).trim_start_matches("http://").parse()?;
        Ok(server)
    }

    pub(crate) fn url(&self) -> String {
        format!("http://{}", self.address)
    }

    pub(crate) async fn get(&self, path: &str) -> Result<String> {
        let request = self.http.get(self.url() + path).bearer_auth(ADMIN_TOKEN);
        Ok(request.send().await?.error_for_status()?.text().await?)
    }

    pub(super) async fn post(&self, path: &str, body: Value) -> Result<Value> {
        let request = self.http.post(self.url() + path).bearer_auth(ADMIN_TOKEN).json(&body);
        Ok(request.send().await?.error_for_status()?.json().await?)
    }

    pub(crate) async fn new_token(&self, role: &str) -> Result<String> {
        let created = self.post("/v1/tokens", json!({"name": role, "role": role})).await?;
        Ok(text(&created["token"]).to_owned())
    }

    /// Takes the shipped rollout to its third stage, which treats half of all sessions.
    pub(super) async fn roll_out_to_half(&self) -> Result<()> {
        self.post("/v1/rollouts/fresh-windows/start", json!({})).await?;
        for _ in 0..2 {
            self.post("/v1/rollouts/fresh-windows/promote", json!({"force": true, "why": "load"})).await?;
        }
        Ok(())
    }

    /// The sum of a Prometheus metric's series.
    pub(super) async fn metric(&self, name: &str) -> Result<f64> {
        let page = self.get("/metrics").await?;
        let series = page.lines().filter(|line| line.split(['{', ' ']).next() == Some(name));
        Ok(series.filter_map(|line| line.rsplit(' ').next()?.parse::<f64>().ok()).sum())
    }

    pub(super) fn resident_megabytes(&self) -> Result<f64> {
        memory::resident_megabytes(self.child.id())
    }

    pub(super) fn private_megabytes(&self) -> Result<f64> {
        memory::private_megabytes(self.child.id())
    }

    pub(crate) fn peak_megabytes(&self) -> Result<f64> {
        memory::peak_megabytes(self.child.id())
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}
