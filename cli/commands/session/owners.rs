//! What a command with `--user` leaves out, although it may be that person's.

use std::collections::BTreeSet;

use anyhow::Result;
use transom_sdk::Client;

use crate::output::{self, counted};

/// Warns of sessions that have no owner, or one whose id is nearly `user`. Returns how many have none.
pub(super) async fn warn_of_others(client: &Client, user: &str) -> Result<usize> {
    let sessions = client.sessions().await?;
    let plain = |id: &str| id.trim().trim_start_matches('\u{FEFF}').to_lowercase();
    let owners = BTreeSet::from_iter(sessions.iter().filter_map(|session| session.owner.as_deref()));
    for owner in owners.into_iter().filter(|owner| *owner != user && plain(owner) == plain(user)) {
        output::warn(format_args!("the sessions of {owner:?} are left out, since you named {user:?}"));
    }
    let unowned = sessions.iter().filter(|session| session.owner.is_none()).count();
    if unowned > 0 {
        let unowned = counted(unowned, "session");
        output::note(format_args!(
            "The store also has {unowned} with no owner, which `transom session list` shows."
        ));
    }
    Ok(unowned)
}
