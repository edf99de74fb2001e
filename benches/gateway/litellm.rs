//! LiteLLM's proxy, with one worker, no database and no callbacks.

use std::net::TcpListener;
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use anyhow::{Result, ensure};
use serde_json::json;
use tempfile::TempDir;

use super::agent::KEY;

pub(super) struct LiteLlm {
    child: Child,
    pub url: String,
    _home: TempDir,
}

impl LiteLlm {
    /// `None` if it is not installed.
    pub(super) async fn start(provider: &str) -> Result<Option<Self>> {
        let home = TempDir::new()?;
        let upstream =
            json!({"model": "anthropic/claude-sonnet-4-5", "api_base": provider, "api_key": "made-up-key"});
        let config = json!({"model_list": [{"model_name": "claude-sonnet-4-5", "litellm_params": upstream}]});
        std::fs::write(home.path().join("config.yaml"), config.to_string())?;
        let port = TcpListener::bind("127.0.0.1:0")?.local_addr()?.port().to_string();

        let mut command = Command::new("litellm");
        command.args(["--config=config.yaml", "--host=127.0.0.1", "--telemetry=False", "--port", &port]);
        command.env_clear().envs(std::env::var_os("PATH").map(|path| ("PATH", path)));
        // Without these it fetches its tables from the internet.
        command.envs(
            ["LITELLM_LOCAL_MODEL_COST_MAP", "LITELLM_LOCAL_ANTHROPIC_BETA_HEADERS"]
                .map(|name| (name, "True")),
        );
        command.env("LITELLM_MASTER_KEY", KEY).env("HOME", home.path()).current_dir(home.path());
        let Ok(child) = command.stdout(Stdio::null()).stderr(Stdio::null()).spawn() else {
            println!("  skipped the comparison: `litellm` is not on the PATH");
            return Ok(None);
        };

        let mut proxy = Self { child, url: format!("http://127.0.0.1:{port}"), _home: home };
        let mut tries = tokio::time::interval(Duration::from_millis(200));
        while tokio::net::TcpStream::connect(format!("127.0.0.1:{port}")).await.is_err() {
            ensure!(proxy.child.try_wait()?.is_none(), "LiteLLM's proxy did not start");
            tries.tick().await;
        }
        Ok(Some(proxy))
    }

    pub(super) fn peak_megabytes(&self) -> Result<f64> {
        crate::memory::peak_megabytes(self.child.id())
    }
}

impl Drop for LiteLlm {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}
