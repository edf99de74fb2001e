//! The signals that end a command. Each is watched from the call, not from the first poll.

use std::io;

/// Ctrl-C or SIGTERM.
#[cfg(unix)]
pub(crate) fn stop() -> io::Result<impl Future<Output = ()>> {
    use tokio::signal::unix::SignalKind;
    either(SignalKind::interrupt(), SignalKind::terminate())
}

/// SIGTERM, or the terminal closing.
#[cfg(unix)]
pub(crate) fn hang_up() -> io::Result<impl Future<Output = ()>> {
    use tokio::signal::unix::SignalKind;
    either(SignalKind::hangup(), SignalKind::terminate())
}

#[cfg(unix)]
fn either(
    first: tokio::signal::unix::SignalKind,
    second: tokio::signal::unix::SignalKind,
) -> io::Result<impl Future<Output = ()>> {
    let (mut first, mut second) = (tokio::signal::unix::signal(first)?, tokio::signal::unix::signal(second)?);
    Ok(async move {
        tokio::select! {
            _ = first.recv() => {}
            _ = second.recv() => {}
        }
    })
}

#[cfg(windows)]
pub(crate) fn stop() -> io::Result<impl Future<Output = ()>> {
    let mut interrupt = tokio::signal::windows::ctrl_c()?;
    Ok(async move {
        interrupt.recv().await;
    })
}

#[cfg(windows)]
pub(crate) fn hang_up() -> io::Result<impl Future<Output = ()>> {
    let mut close = tokio::signal::windows::ctrl_close()?;
    Ok(async move {
        close.recv().await;
    })
}

/// Ends this process as its agent ended.
#[cfg(unix)]
pub(crate) fn end_as(ending: transom_bridges::process::Ending) -> ! {
    use transom_bridges::process::Ending;
    match ending {
        Ending::Exited(code) => std::process::exit(code),
        Ending::Signalled(signal) => {
            let _ = signal_hook::low_level::emulate_default_handler(signal);
            std::process::exit(128 + signal)
        }
    }
}

/// Every Ctrl-C, none of which then ends the process.
#[cfg(unix)]
pub(crate) fn interrupts() -> io::Result<tokio::signal::unix::Signal> {
    tokio::signal::unix::signal(tokio::signal::unix::SignalKind::interrupt())
}

#[cfg(windows)]
pub(crate) fn interrupts() -> io::Result<tokio::signal::windows::CtrlC> {
    tokio::signal::windows::ctrl_c()
}
