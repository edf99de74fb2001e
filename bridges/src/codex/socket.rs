//! The socket that connects Codex's MCP servers to this process. Codex starts one server for each thread,
//! and each only relays, so a thread has one writer and no token need be handed on.

use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{env, fs};

use anyhow::{Context, Result};
use tempfile::TempDir;
use tokio::io::{self, AsyncWriteExt};
use tokio::net::{UnixListener, UnixStream};
use tokio::task::JoinSet;
use transom_sdk::ToolSpec;

use super::threads::Threads;
use crate::mcp;

const ACCEPT_AGAIN_AFTER: Duration = Duration::from_millis(100);

pub(super) struct Socket {
    listener: UnixListener,
    path: PathBuf,
    /// Holds the socket, and keeps other users away from it.
    _folder: TempDir,
}

impl Socket {
    pub(super) fn bind() -> Result<Self> {
        let private = fs::Permissions::from_mode(0o700);
        let folder = tempfile::Builder::new().prefix("transom-").permissions(private).tempdir();
        let folder = folder.context("cannot make a scratch folder")?;
        let path = folder.path().join("mcp");
        let listener =
            UnixListener::bind(&path).with_context(|| format!("cannot listen on {}", path.display()))?;
        Ok(Self { listener, path, _folder: folder })
    }

    pub(super) fn relay_command(&self) -> Result<Vec<String>> {
        let text = |path: &Path| path.to_str().map(str::to_owned).context("a path is not UTF-8");
        Ok(vec![text(&env::current_exe()?)?, "mcp".into(), "--bridge".into(), text(&self.path)?])
    }

    pub(super) async fn serve(self, tools: Vec<ToolSpec>, threads: Threads) {
        let mut clients = JoinSet::new();
        loop {
            let (stream, _) = next_client(|| self.listener.accept()).await;
            clients.spawn(mcp::serve(tools.clone(), threads.clone(), stream.into_split()));
        }
    }
}

/// Retries a failed accept: a lack of file descriptors is temporary, and giving up would drop every client.
async fn next_client<T, F: Future<Output = io::Result<T>>>(mut accept: impl FnMut() -> F) -> T {
    loop {
        if let Ok(client) = accept().await {
            return client;
        }
        tokio::time::sleep(ACCEPT_AGAIN_AFTER).await;
    }
}

/// Copies stdio to and from the bridge at `socket`, and exits this process when either side closes.
pub async fn relay(socket: &Path) -> Result<()> {
    let stream = UnixStream::connect(socket).await.context("`transom codex` has ended")?;
    let (mut replies, mut requests) = stream.into_split();
    tokio::spawn(async move {
        let _ = io::copy(&mut io::stdin(), &mut requests).await;
        requests.shutdown().await
    });
    let relayed = io::copy(&mut replies, &mut io::stdout()).await;
    // Returning would wait for the read of stdin, which cannot be cancelled.
    std::process::exit(relayed.is_err().into())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn a_failed_accept_is_tried_again() {
        let mut outcomes = [Err(io::Error::other("too many open files")), Ok("client")].into_iter();
        assert_eq!(next_client(|| std::future::ready(outcomes.next().unwrap())).await, "client");
    }
}
