//! Each stage's sessions and users: adding to their rows, and reading them for a look or the tripwire.

mod census;
pub(super) mod feedback;
mod keys;
mod look;
mod opt_outs;
mod packed;
mod recent;
mod removal;
mod sessions;
mod totals;
mod watch;
mod worst;

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::sync::{Arc, LazyLock};

use jiff::Timestamp;
use sqlx::Row;
use transom_events::{Arm, Counters, Exclusion};
use transom_flags::Unit;

pub(super) use self::census::load as census;
pub(super) use self::look::{UnitRows, read};
pub(super) use self::opt_outs::count as opt_outs;
pub(super) use self::removal::{UserRows, remove};
pub(super) use self::totals::Totals;
pub(super) use self::worst::Worst;
use super::upsert::{Upsert, bind_counters};
use crate::judge::tripwire::Tries;
use crate::rollout::{MonitoredTime, OpenedStage, StageId};
use crate::store::engine::sql::Connection;
use crate::wire::SplitBy;

/// Stands for a model, a version or a kind of agent that a report leaves out.
pub(crate) const UNKNOWN: &str = "unknown";

static ADD_TO_USERS: LazyLock<Upsert> = LazyLock::new(|| {
    let upsert = Upsert::new("user_counters", &["stage_id", "key"]).initial(&["hour", "user_id"]);
    upsert.adding(&["reports"]).adding_counters().ending("RETURNING stage_id, key, reports")
});

/// What one session has reported in one stage.
#[derive(Clone, Debug)]
pub(crate) struct SessionReport {
    pub(crate) stage: OpenedStage,
    pub(crate) arm: Arm,
    /// Present exactly when the arm is `excluded`.
    pub(crate) reason: Option<Exclusion>,
    /// Each is absent only from rows that release 0.1 stored.
    pub(crate) user: Option<Arc<str>>,
    pub(crate) session: Option<Arc<str>>,
    /// The kind of agent.
    pub(crate) agent: Arc<str>,
    /// The installation that sent it.
    pub(crate) agent_id: Option<Arc<str>>,
    pub(crate) counters: Counters,
    pub(crate) progress: SessionProgress,
    pub(crate) is_replayed: bool,
}

/// All that decides where the census counts a session.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct SessionProgress {
    pub(crate) tries: Tries,
    pub(crate) labels: Option<Labels>,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Labels {
    pub(crate) model: Arc<str>,
    pub(crate) version: Arc<str>,
}

impl SessionProgress {
    /// Adds later progress. A session keeps the model and version on which it first went wrong, since its
    /// user may then switch away from them.
    fn then(&self, later: &Self) -> Self {
        let kept = self.labels.as_ref().filter(|_| self.tries.has_gone_wrong() || later.labels.is_none());
        Self { tries: self.tries.then(later.tries), labels: kept.or(later.labels.as_ref()).cloned() }
    }
}

/// When reports arrive. Rows that release 0.1 stored have no such time.
#[derive(Clone, Copy)]
pub(super) struct Arrived {
    pub(super) hour: i64,
    pub(super) watched: MonitoredTime,
}

/// Hours since 1970.
pub(super) fn hour_of(time: Timestamp) -> i64 {
    time.as_second() / 3_600
}

/// Names a row of `session_counters` or of `user_counters`.
type RowId = (StageId, i64);

/// All that some reports add to one row.
struct Addition {
    report: SessionReport,
    /// The positions of the first and the last of them.
    first: usize,
    last: usize,
}

/// Adds reports, oldest first, to their rows and to every count that is kept of those.
pub(super) async fn add(
    db: &mut Connection,
    reports: &[SessionReport],
    arrived: Option<Arrived>,
) -> sqlx::Result<()> {
    let sessions = by_row(reports, SessionReport::session_key);
    let users = by_row(reports, SessionReport::user_key);
    let mut stored = sessions::add(db, &sessions, arrived).await?;
    let new_users = add_to_users(db, &users, arrived).await?;

    // Release 0.1 stored users without sessions. Each counts as one session, so that the stage keeps its
    // control.
    for (&id, Addition { report, .. }) in &users {
        if report.session.is_none() && report.arm != Arm::Excluded {
            stored.census.note(id, &SessionProgress::default(), &report.progress);
        }
    }
    let new_units = stored.new.iter().filter(|new| new.report.stage.unit == Unit::Session).chain(&new_users);
    opt_outs::note(db, new_units.copied()).await?;
    totals::add(db, &stored.new, &new_users).await?;
    stored.census.save(db).await?;
    if arrived.is_some() {
        recent::note(db, &sessions).await?;
    }
    Ok(())
}

fn by_row(reports: &[SessionReport], key_of: fn(&SessionReport) -> Option<i64>) -> BTreeMap<RowId, Addition> {
    let mut rows = BTreeMap::new();
    for (position, report) in reports.iter().enumerate() {
        let Some(key) = key_of(report) else { continue };
        match rows.entry((report.stage.id, key)) {
            Entry::Vacant(row) => {
                row.insert(Addition { report: report.clone(), first: position, last: position });
            }
            Entry::Occupied(row) => {
                let sum = row.into_mut();
                sum.report.counters += &report.counters;
                sum.report.progress = sum.report.progress.then(&report.progress);
                sum.last = position;
            }
        }
    }
    rows
}

/// Adds to the users' rows, and returns the additions that created a row.
async fn add_to_users<'a>(
    db: &mut Connection,
    users: &'a BTreeMap<RowId, Addition>,
    arrived: Option<Arrived>,
) -> sqlx::Result<Vec<&'a Addition>> {
    let rows = Vec::from_iter(users);
    let adding = ADD_TO_USERS.run(db, &rows, |statement, ((stage, key), Addition { report, .. })| {
        let statement = statement.bind(stage.0).bind(*key).bind(arrived.map(|arrived| arrived.hour));
        bind_counters(statement.bind(report.user.as_deref()).bind(1_i64), &report.counters)
    });
    let mut new = Vec::new();
    for row in adding.await? {
        if row.try_get::<i64, _>("reports")? == 1 {
            new.extend(users.get(&(StageId(row.try_get("stage_id")?), row.try_get("key")?)));
        }
    }
    Ok(new)
}

impl SessionReport {
    /// The row of each split that it counts in.
    pub(super) fn split_values(&self) -> impl Iterator<Item = (SplitBy, &str)> {
        let values =
            self.progress.labels.iter().flat_map(|labels| [&*labels.model, &labels.version, &self.agent]);
        SplitBy::ALL.into_iter().zip(values)
    }

    /// In a rollout by user, only the tripwire reads sessions, and so excluded ones need no row.
    fn session_key(&self) -> Option<i64> {
        let session = self.session.as_deref()?;
        let user = self.user.as_deref().filter(|_| self.stage.tells_sessions_by_user());
        let is_needed = self.stage.unit == Unit::Session || self.arm != Arm::Excluded;
        is_needed.then(|| keys::key(self.arm, self.reason, user, Some(session)))
    }

    fn user_key(&self) -> Option<i64> {
        let user = self.user.as_deref().filter(|_| self.stage.unit == Unit::User)?;
        Some(keys::key(self.arm, self.reason, Some(user), None))
    }
}
