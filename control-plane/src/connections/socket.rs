//! A connection that gives up on a client whose headers are slow or endless, or that has stopped reading.

use std::io::{self, ErrorKind, IoSlice};
use std::pin::Pin;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::task::{Context, Poll, ready};
use std::time::Duration;

use tokio::io::{AsyncRead, AsyncWrite, ReadBuf};
use tokio::net::TcpStream;
use tokio::time::{Instant, Sleep, sleep, sleep_until};

use crate::refusal::Refusal;

/// The limit on the request line and the headers together.
const MAX_HEAD_KIB: usize = 32;
const MAX_HEAD_BYTES: usize = MAX_HEAD_KIB << 10;

#[derive(Clone, Copy)]
enum Phase {
    Idle,
    /// A request's line and headers are arriving.
    Head {
        since: Instant,
        bytes: usize,
    },
    HandlerGuard,
}

/// How far the connection's request has come. Only the service knows when the headers are complete.
#[derive(Clone)]
pub(super) struct RequestProgress(Arc<Mutex<Phase>>);

impl RequestProgress {
    pub(super) fn begin_handling(&self) -> HandlerGuard {
        *self.phase() = Phase::HandlerGuard;
        HandlerGuard(self.clone())
    }

    fn phase(&self) -> MutexGuard<'_, Phase> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// Marks the request as being handled, until the handler returns and drops it.
pub(super) struct HandlerGuard(RequestProgress);

impl Drop for HandlerGuard {
    fn drop(&mut self) {
        *self.0.phase() = Phase::Idle;
    }
}

pub(super) struct Socket {
    stream: TcpStream,
    patience: Duration,
    progress: RequestProgress,
    head_timer: Option<Pin<Box<Sleep>>>,
    /// Runs while a write is blocked.
    stall_timer: Option<Pin<Box<Sleep>>>,
    /// Why a request's headers were cut off.
    refusal: Option<Refusal>,
}

impl Socket {
    pub(super) fn new(stream: TcpStream, patience: Duration) -> Self {
        let progress = RequestProgress(Arc::new(Mutex::new(Phase::Head { since: Instant::now(), bytes: 0 })));
        Self { stream, patience, progress, head_timer: None, stall_timer: None, refusal: None }
    }

    pub(super) fn progress(&self) -> RequestProgress {
        self.progress.clone()
    }

    /// Whether the client may still be waiting for a reply. False for a connection that timed out or broke.
    pub(super) fn has_a_reply_to_deliver(&self, ended: &hyper::Result<()>) -> bool {
        self.refusal.is_some() || ended.as_ref().err().is_none_or(hyper::Error::is_parse)
    }

    pub(super) fn into_parts(self) -> (TcpStream, Option<Refusal>) {
        (self.stream, self.refusal)
    }

    fn read_head(
        &mut self,
        context: &mut Context<'_>,
        buffer: &mut ReadBuf<'_>,
        since: Option<Instant>,
        bytes: usize,
    ) -> Poll<io::Result<()>> {
        if bytes >= MAX_HEAD_BYTES {
            self.refusal = Some(Refusal::HeadersTooLarge { limit_kib: MAX_HEAD_KIB });
            return Poll::Ready(Err(ErrorKind::InvalidData.into()));
        }
        if let Poll::Ready(read) = self.read_at_most(context, buffer, MAX_HEAD_BYTES - bytes) {
            let since = since.unwrap_or_else(Instant::now);
            *self.progress.phase() = Phase::Head { since, bytes: bytes + read? };
            self.head_timer = None;
            return Poll::Ready(Ok(()));
        }
        let Some(since) = since else { return Poll::Pending };
        let timer = self.head_timer.get_or_insert_with(|| Box::pin(sleep_until(since + self.patience)));
        ready!(timer.as_mut().poll(context));
        self.refusal = (bytes > 0).then_some(Refusal::TooSlow { part: "headers", limit: self.patience });
        Poll::Ready(Err(ErrorKind::TimedOut.into()))
    }

    fn read_at_most(
        &mut self,
        context: &mut Context<'_>,
        buffer: &mut ReadBuf<'_>,
        most: usize,
    ) -> Poll<io::Result<usize>> {
        let stream = Pin::new(&mut self.stream);
        let before = buffer.filled().len();
        if buffer.remaining() <= most {
            ready!(stream.poll_read(context, buffer))?;
        } else {
            let mut part = ReadBuf::new(buffer.initialize_unfilled_to(most));
            ready!(stream.poll_read(context, &mut part))?;
            let read = part.filled().len();
            buffer.advance(read);
        }
        Poll::Ready(Ok(buffer.filled().len() - before))
    }

    fn watch_write(
        &mut self,
        context: &mut Context<'_>,
        written: Poll<io::Result<usize>>,
    ) -> Poll<io::Result<usize>> {
        if written.is_pending() {
            let timer = self.stall_timer.get_or_insert_with(|| Box::pin(sleep(self.patience)));
            return timer.as_mut().poll(context).map(|()| Err(ErrorKind::TimedOut.into()));
        }
        self.stall_timer = None;
        // Bytes read since the handler returned were the rest of its body, not a new request.
        let mut phase = self.progress.phase();
        if matches!(*phase, Phase::Head { .. }) {
            *phase = Phase::Idle;
        }
        written
    }
}

impl AsyncRead for Socket {
    fn poll_read(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
        buffer: &mut ReadBuf<'_>,
    ) -> Poll<io::Result<()>> {
        let phase = *self.progress.phase();
        match phase {
            Phase::Idle => self.read_head(context, buffer, None, 0),
            Phase::Head { since, bytes } => self.read_head(context, buffer, Some(since), bytes),
            Phase::HandlerGuard => Pin::new(&mut self.stream).poll_read(context, buffer),
        }
    }
}

impl AsyncWrite for Socket {
    fn poll_write(self: Pin<&mut Self>, context: &mut Context<'_>, bytes: &[u8]) -> Poll<io::Result<usize>> {
        self.poll_write_vectored(context, &[IoSlice::new(bytes)])
    }

    fn poll_write_vectored(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
        slices: &[IoSlice<'_>],
    ) -> Poll<io::Result<usize>> {
        let written = Pin::new(&mut self.stream).poll_write_vectored(context, slices);
        self.watch_write(context, written)
    }

    /// Without vectored writes, hyper would copy each shared snapshot into a buffer of its own.
    fn is_write_vectored(&self) -> bool {
        self.stream.is_write_vectored()
    }

    fn poll_flush(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.stream).poll_flush(context)
    }

    fn poll_shutdown(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.stream).poll_shutdown(context)
    }
}
