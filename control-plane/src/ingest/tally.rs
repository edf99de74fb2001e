//! Folds a batch into what it adds to each row.

use std::collections::BTreeMap;

use transom_events::{Arm, Counters, EventKind, ReceivedBatch};

use crate::activity::{Group, Sums};
use crate::rollout::{StageId, Stages};
use crate::store::{SIGNS, Sighting, SplitKey, Tally, UnitKey};
use crate::wire::SplitBy;

/// Stands for a model or version that a report leaves out.
const UNKNOWN: &str = "unknown";

/// All that decides which rows an event adds to. Most of a batch's events share one.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Source<'a> {
    stage: StageId,
    arm: Arm,
    unit: &'a str,
    session: &'a str,
    model: Option<&'a str>,
}

pub(super) fn tally(batch: &ReceivedBatch, stages: &Stages) -> Tally {
    let version = batch.agent.as_ref().and_then(|agent| agent.version.as_deref());
    let mut tally = Tally {
        batch_id: batch.batch_id.clone(),
        sender: sender(batch),
        activity: activity(batch, version),
        ..Tally::default()
    };
    for (Source { stage, arm, unit, session, model }, counters) in by_source(batch, stages) {
        *tally.units.entry(UnitKey { stage, arm, unit: unit.to_owned() }).or_default() += &counters;
        // An exposure makes a unit's row, and has nothing to add to any other.
        if arm == Arm::Excluded || counters == Counters::default() {
            continue;
        }
        for (label, value) in [(SplitBy::Model, model), (SplitBy::Version, version)] {
            let value = value.unwrap_or(UNKNOWN).to_owned();
            *tally.splits.entry(SplitKey { stage, label, value, arm }).or_default() += &counters;
        }
        if arm == Arm::Treatment && SIGNS.iter().any(|&sign| counters[sign] > 0) {
            *tally.sessions.entry((stage, session.to_owned())).or_default() += &counters;
        }
    }
    tally
}

fn activity(batch: &ReceivedBatch, version: Option<&str>) -> BTreeMap<Group, Sums> {
    let mut sums = BTreeMap::<_, Sums>::new();
    for event in batch.events.iter().filter(|event| event.kind != EventKind::Exposure) {
        sums.entry((event.strategy, event.model.as_deref())).or_default().record(&event.kind);
    }
    let named = |name: Option<&str>| name.unwrap_or(UNKNOWN).to_owned();
    let group = |(strategy, model)| Group { strategy, model: named(model), version: named(version) };
    sums.into_iter().map(|(source, sums)| (group(source), sums)).collect()
}

fn sender(batch: &ReceivedBatch) -> Option<Sighting> {
    let agent = batch.agent.as_ref().filter(|agent| !agent.id.is_empty())?;
    let revision = agent.revision.and_then(|revision| revision.try_into().ok());
    Some(Sighting { id: agent.id.clone(), version: agent.version.clone(), revision })
}

/// An assignment to a stage that was never served adds nothing, so agents cannot invent rollouts.
fn by_source<'a>(batch: &'a ReceivedBatch, stages: &Stages) -> BTreeMap<Source<'a>, Counters> {
    let mut sums = BTreeMap::<Source<'a>, Counters>::new();
    for event in &batch.events {
        for assignment in &event.assignments {
            let Some(stage) = stages.named_by(assignment) else {
                continue;
            };
            let source = Source {
                stage: stage.id,
                arm: assignment.arm,
                unit: stage.unit_of(event),
                session: &event.session,
                model: event.model.as_deref(),
            };
            sums.entry(source).or_default().record(&event.kind);
        }
    }
    sums
}
