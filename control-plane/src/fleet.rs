//! How far behind each group of agents is, and which groups to list. Pure.

use std::cmp::Reverse;
use std::collections::HashSet;
use std::time::Duration;

use crate::judge::count;
use crate::wire::{Fleet, FleetGroup};

/// Of more than twice this many groups, this many of the most outdated are listed, and as many of the largest.
const LISTED_EACH_WAY: usize = 100;

/// `groups` are the largest first. `flag_revisions` are those that changed what agents get, oldest first.
pub(crate) fn describe(
    mut groups: Vec<FleetGroup>,
    flag_revisions: &[u64],
    revision: u64,
    span: Duration,
) -> Fleet {
    for group in &mut groups {
        let missed = |seen| flag_revisions.len() - flag_revisions.partition_point(|&change| change <= seen);
        group.behind = group.revision.map(|seen| missed(seen) as u64);
        group.standing = standing(group, revision);
    }
    let is_up_to_date = |group: &&FleetGroup| group.behind == Some(0);
    let mut fleet = Fleet {
        revision,
        within_s: span.as_secs(),
        agents: groups.iter().map(|group| group.agents).sum(),
        up_to_date: groups.iter().filter(is_up_to_date).map(|group| group.agents).sum(),
        versions: HashSet::<_>::from_iter(groups.iter().map(|group| &group.version)).len() as u64,
        groups,
        unlisted: None,
    };
    if fleet.groups.len() > 2 * LISTED_EACH_WAY {
        fleet.groups.sort_by_key(|group| Reverse(group.behind));
        fleet.groups[LISTED_EACH_WAY..].sort_by_key(|group| Reverse(group.agents));
        let rest = fleet.groups.split_off(2 * LISTED_EACH_WAY);
        fleet.groups.sort_by_key(|group| Reverse(group.agents));
        fleet.unlisted = Some(format!(
            "Not listed: {} in {}. The largest groups and the most outdated are listed.",
            count(rest.iter().map(|group| group.agents).sum(), "agent"),
            count(rest.len() as u64, "more group"),
        ));
    }
    fleet
}

fn standing(group: &FleetGroup, served: u64) -> String {
    match group.revision.zip(group.behind) {
        None => "unknown".to_owned(),
        Some((0, _)) => "built-in flags".to_owned(),
        Some((revision, _)) if revision > served => format!("{revision} (ahead)"),
        Some((revision, 0)) => format!("{revision} (up to date)"),
        Some((revision, behind)) => format!("{revision} ({} behind)", count(behind, "change")),
    }
}
