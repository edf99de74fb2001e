//! Each stage's totals by model, by agent version and by kind of agent.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::sync::{Arc, LazyLock};

use sqlx::{AssertSqlSafe, Row};
use transom_events::{Arm, Counter, Counters};

use super::columns::{number, variant};
use super::engine::sql::{self, Connection};
use super::upsert::{Upsert, bind_counters};
use super::{Labels, SessionReport};
use crate::judge::PerArm;
use crate::rollout::{SplitTotals, StageId};
use crate::wire::SplitBy;

pub(super) const MAX_VALUES: usize = 50;
/// Past the usual limit, a value gets rows only once something goes wrong on it, so that the tripwire can
/// name it.
const MAX_TROUBLED_VALUES: usize = 250;
pub(super) const OTHER: &str = "other";

static ADD: LazyLock<Upsert> =
    LazyLock::new(|| Upsert::new("split_counters", &["stage_id", "label", "value", "arm"]).adding_counters());

/// The values that have rows of their own, remembered so that a group of batches need not read them.
#[derive(Default)]
pub(super) struct KnownValues(HashMap<(StageId, SplitBy), HashSet<Arc<str>>>);

impl KnownValues {
    /// Relabels as `other` each value for which its stage has no room.
    pub(super) async fn admit(
        &mut self,
        db: &mut Connection,
        reports: &mut [SessionReport],
    ) -> sqlx::Result<()> {
        for SessionReport { stage, progress, agent, .. } in reports {
            let room = if progress.tries.has_gone_wrong() { MAX_TROUBLED_VALUES } else { MAX_VALUES };
            let Some(Labels { model, version }) = &mut progress.labels else { continue };
            for (label, value) in SplitBy::ALL.into_iter().zip([model, version, agent]) {
                let known = self.0.entry((stage.id, label)).or_default();
                if !known.contains(value) && known.len() < room {
                    // Another replica may have used up the room.
                    known.extend(stored_values(db, stage.id, label).await?.into_iter().map(Arc::from));
                }
                if known.len() < room {
                    known.insert(value.clone());
                } else if !known.contains(value) {
                    *value = OTHER.into();
                }
            }
        }
        Ok(())
    }
}

async fn stored_values(db: &mut Connection, stage: StageId, label: SplitBy) -> sqlx::Result<Vec<String>> {
    let query = sql::query_scalar("SELECT value FROM split_counters WHERE stage_id = $1 AND label = $2");
    query.bind(stage.0).bind(label.as_str()).fetch_all(db).await
}

pub(super) async fn add(db: &mut Connection, reports: &[SessionReport]) -> sqlx::Result<()> {
    let mut sums = BTreeMap::<_, Counters>::new();
    for report in reports {
        for (label, value) in report.split_values() {
            *sums.entry((report.stage.id, label, value, report.arm)).or_default() += &report.counters;
        }
    }
    let rows = Vec::from_iter(sums);
    let adding = ADD.run(db, &rows, |statement, ((stage, label, value, arm), counters)| {
        bind_counters(statement.bind(stage.0).bind(label.as_str()).bind(*value).bind(arm.as_str()), counters)
    });
    adding.await.map(drop)
}

pub(super) async fn load(db: &mut Connection, stage: StageId) -> sqlx::Result<SplitTotals> {
    let columns: Vec<_> = Counter::ALL.iter().map(|counter| counter.as_str()).collect();
    let sql = format!(
        "SELECT label, value, arm, {}
         FROM split_counters
         WHERE stage_id = $1",
        columns.join(", ")
    );
    let mut totals = SplitTotals::new();
    for row in &sql::query(AssertSqlSafe(sql)).bind(stage.0).fetch_all(db).await? {
        let arms =
            totals.entry(variant(row, "label")?).or_default().entry(row.try_get("value")?).or_default();
        let counters = arms.arm_mut(variant::<Arm>(row, "arm")? == Arm::Treatment);
        for &counter in Counter::ALL {
            counters[counter] = number(row, counter.as_str())?;
        }
    }
    Ok(totals)
}

/// Takes the counts of whole sessions out. A session's row names one model and one version, though it may have
/// used several, so what that value's row cannot give comes from the arm's other rows.
pub(super) async fn subtract(db: &mut Connection, reports: &[SessionReport]) -> sqlx::Result<()> {
    let mut by_stage = BTreeMap::<StageId, Vec<&SessionReport>>::new();
    for report in reports.iter().filter(|report| report.arm != Arm::Excluded) {
        by_stage.entry(report.stage.id).or_default().push(report);
    }
    for (stage, reports) in by_stage {
        for (label, before) in load(db, stage).await? {
            for (value, arms) in without(before.clone(), label, &reports) {
                if before.get(&value) != Some(&arms) {
                    replace(db, (stage, label, &value), &arms).await?;
                }
            }
        }
    }
    Ok(())
}

type Split = BTreeMap<String, PerArm<Counters>>;

fn without(mut split: Split, label: SplitBy, reports: &[&SessionReport]) -> Split {
    let mut unplaced = PerArm::<Counters>::default();
    for report in reports {
        let (mut owed, is_treated) = (report.counters.clone(), report.arm == Arm::Treatment);
        let value = report.split_values().find(|(by, _)| *by == label);
        if let Some(arms) = value.and_then(|(_, value)| split.get_mut(value)) {
            take(arms.arm_mut(is_treated), &mut owed);
        }
        *unplaced.arm_mut(is_treated) += &owed;
    }
    for arms in split.values_mut() {
        take(&mut arms.treatment, &mut unplaced.treatment);
        take(&mut arms.control, &mut unplaced.control);
    }
    split
}

/// Takes as much of what is owed as there is.
fn take(from: &mut Counters, owed: &mut Counters) {
    for &counter in Counter::ALL {
        let amount = from[counter].min(owed[counter]);
        from[counter] -= amount;
        owed[counter] -= amount;
    }
}

async fn replace(
    db: &mut Connection,
    (stage, label, value): (StageId, SplitBy, &str),
    arms: &PerArm<Counters>,
) -> sqlx::Result<()> {
    let delete = sql::query("DELETE FROM split_counters WHERE stage_id = $1 AND label = $2 AND value = $3");
    delete.bind(stage.0).bind(label.as_str()).bind(value).execute(db).await?;

    let mut rows = vec![(Arm::Treatment, &arms.treatment), (Arm::Control, &arms.control)];
    rows.retain(|(_, counters)| **counters != Counters::default());
    let adding = ADD.run(db, &rows, |statement, (arm, counters)| {
        bind_counters(statement.bind(stage.0).bind(label.as_str()).bind(value).bind(arm.as_str()), counters)
    });
    adding.await.map(drop)
}
