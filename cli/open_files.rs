//! The limit of open files, for the commands that serve many agents.

use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};

use crate::output;

/// Each agent's stream is an open file, and the usual soft limit is 1,024.
pub(crate) fn raise_limit() {
    /// Stands in for no limit, which macOS reports and yet refuses to set.
    const PLENTY: u64 = 24_576;

    let Rlimit { current, maximum } = getrlimit(Resource::Nofile);
    let wanted = maximum.unwrap_or(PLENTY);
    if let Some(current) = current.filter(|&current| current < wanted)
        && let Err(error) = setrlimit(Resource::Nofile, Rlimit { current: Some(wanted), maximum })
    {
        output::warn(format_args!("the limit of open files stays at {current}: {error}"));
    }
}
