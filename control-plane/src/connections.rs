//! Accepts connections and serves HTTP/1.1 on each, with a bound on every wait for the client.

mod socket;

use std::io::{self, ErrorKind};
use std::pin::pin;
use std::time::Duration;

use axum::Router;
use hyper::server::conn::http1;
use hyper::service::{Service, service_fn};
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::service::TowerToHyperService;
use tokio::io::AsyncWriteExt;
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::watch;
use tokio::task::JoinSet;
use tokio::time::{Instant, sleep, timeout};

use self::socket::Socket;
use crate::api;

/// An idle connection lasts this many client timeouts. It must outlast a load balancer's, commonly 60
/// seconds, or the balancer may send a request down a connection that is just closing.
const IDLE_TIMEOUTS: u32 = 4;
/// What a connection may buffer of a body that no handler has asked for yet.
const BUFFER_BYTES: usize = 64 << 10;
const ACCEPT_PAUSE: Duration = Duration::from_millis(100);
const WARN_EVERY: Duration = Duration::from_secs(60);

/// Serves until `stopping` is set and the requests in flight are answered. Dropping the future closes
/// every connection.
pub(crate) async fn serve(
    listener: TcpListener,
    router: Router,
    client_timeout: Duration,
    stopping: watch::Receiver<bool>,
) -> io::Result<()> {
    let mut acceptor = Acceptor { listener, warned_at: None };
    let mut connections = JoinSet::new();
    let mut stop = pin!(stopped(stopping.clone()));
    loop {
        let stream = tokio::select! {
            () = &mut stop => break,
            Some(_) = connections.join_next() => continue,
            accepted = acceptor.next() => accepted?,
        };
        connections.spawn(converse(stream, router.clone(), client_timeout, stopping.clone()));
    }
    drop(acceptor);
    while connections.join_next().await.is_some() {}
    Ok(())
}

async fn stopped(mut stopping: watch::Receiver<bool>) {
    let _ = stopping.wait_for(|&stopping| stopping).await;
}

struct Acceptor {
    listener: TcpListener,
    warned_at: Option<Instant>,
}

impl Acceptor {
    /// Accepts a connection. Running out of files or memory is temporary and is waited out, so this fails
    /// only if the socket has stopped listening.
    async fn next(&mut self) -> io::Result<TcpStream> {
        loop {
            let error = match self.listener.accept().await {
                Ok((stream, _)) => return Ok(stream),
                Err(error) => error,
            };
            match error.kind() {
                ErrorKind::InvalidInput => return Err(error),
                ErrorKind::ConnectionAborted | ErrorKind::ConnectionReset => continue,
                _ => {}
            }
            if self.warned_at.is_none_or(|warned| warned.elapsed() >= WARN_EVERY) {
                self.warned_at = Some(Instant::now());
                tracing::warn!(%error, "cannot accept connections for now; check the limit on open files");
            }
            sleep(ACCEPT_PAUSE).await;
        }
    }
}

async fn converse(stream: TcpStream, router: Router, patience: Duration, stopping: watch::Receiver<bool>) {
    // Without this, a small event can wait for the acknowledgement of the one before.
    let _ = stream.set_nodelay(true);
    let mut socket = Socket::new(stream, patience);
    let (router, progress) = (TowerToHyperService::new(router), socket.progress());
    let service = service_fn(move |request| {
        let handling = progress.begin_handling();
        let response = router.call(request);
        async move {
            let _handling = handling;
            response.await
        }
    });

    let mut stop = pin!(stopped(stopping));
    let ended = {
        let mut http = http1::Builder::new();
        // hyper starts this clock at the end of the last reply, so it is the idle timeout. `Socket` times
        // the headers themselves.
        http.timer(TokioTimer::new())
            .header_read_timeout(patience * IDLE_TIMEOUTS)
            .max_buf_size(BUFFER_BYTES);
        let mut connection = pin!(http.serve_connection(TokioIo::new(&mut socket), service));
        tokio::select! {
            ended = &mut connection => ended,
            () = &mut stop => {
                connection.as_mut().graceful_shutdown();
                let _ = connection.await;
                return;
            }
        }
    };
    if let Err(error) = &ended {
        tracing::debug!(?error, "a connection ended early");
    }
    if socket.has_a_reply_to_deliver(&ended) {
        tokio::select! {
            _ = timeout(patience, close_gently(socket)) => {}
            () = stop => {}
        }
    }
}

/// Closing on unread input resets the connection, and a client that is still sending a refused body
/// would never see the refusal. So the rest is read and thrown away.
async fn close_gently(socket: Socket) -> io::Result<u64> {
    let (mut stream, refusal) = socket.into_parts();
    if let Some(refusal) = refusal {
        stream.write_all(api::as_last_reply(refusal).as_bytes()).await?;
    }
    // hyper may have done this already.
    let _ = stream.shutdown().await;
    tokio::io::copy(&mut stream, &mut tokio::io::sink()).await
}
