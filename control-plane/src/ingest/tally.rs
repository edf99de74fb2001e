//! Folds a batch into what it adds to each row.

use std::collections::BTreeMap;
use std::sync::Arc;

use transom_events::{Arm, Counters, Event, EventKind, Exclusion, ReceivedBatch};

use crate::activity::{ActivitySums, Group};
use crate::judge::tripwire::Tries;
use crate::rollout::Stages;
use crate::store::{AgentPresence, FoldedBatch, Labels, SessionProgress, SessionReport};

/// Stands for a model or version that a report leaves out.
const UNKNOWN: &str = "unknown";

pub(super) fn tally(batch: &ReceivedBatch, stages: &Stages) -> FoldedBatch {
    let version = named(batch.agent.as_ref().and_then(|agent| agent.version.as_deref()));
    FoldedBatch {
        batch_id: batch.batch_id.clone(),
        sender: sender(batch),
        reports: reports(batch, version.into(), stages),
        activity: activity(batch, version),
    }
}

fn named(name: Option<&str>) -> &str {
    name.filter(|name| !name.is_empty()).unwrap_or(UNKNOWN)
}

/// An assignment to a stage that was never served adds nothing, so agents cannot invent rollouts.
fn reports(batch: &ReceivedBatch, version: Arc<str>, stages: &Stages) -> Vec<SessionReport> {
    let is_replayed = batch.agent.as_ref().is_some_and(|agent| agent.replayed);
    let mut reports = Vec::new();
    for run in batch.events.chunk_by(have_one_source) {
        let Some(first) = run.first().filter(|first| !first.assignments.is_empty()) else { continue };
        let (counters, tries) = Tries::sum(run.iter().map(|event| &event.kind));
        // An exposure creates a unit's row, but does not tie the unit to a model.
        let labels = (counters != Counters::default())
            .then(|| Labels { model: named(first.model.as_deref()).into(), version: version.clone() });
        let (user, session): (Arc<str>, Arc<str>) =
            (first.user.as_str().into(), first.session.as_str().into());
        for assignment in &first.assignments {
            let Some(&stage) = stages.named_by(assignment) else { continue };
            let is_excluded = assignment.arm == Arm::Excluded;
            let progress = SessionProgress { tries, labels: labels.clone() };
            reports.push(SessionReport {
                stage,
                arm: assignment.arm,
                reason: is_excluded.then(|| assignment.reason.unwrap_or(Exclusion::Other)),
                user: Some(user.clone()),
                session: Some(session.clone()),
                counters: counters.clone(),
                progress: if is_excluded { SessionProgress::default() } else { progress },
                is_replayed,
            });
        }
    }
    reports
}

/// Whether two events add to the same rows, as most of a batch's do.
fn have_one_source(one: &Event, other: &Event) -> bool {
    (&one.session, &one.user, &one.model, &one.assignments)
        == (&other.session, &other.user, &other.model, &other.assignments)
}

fn activity(batch: &ReceivedBatch, version: &str) -> BTreeMap<Group, ActivitySums> {
    let mut sums = BTreeMap::<_, ActivitySums>::new();
    for event in batch.events.iter().filter(|event| event.kind != EventKind::Exposure) {
        sums.entry((event.strategy, named(event.model.as_deref()))).or_default().record(&event.kind);
    }
    let group =
        |(strategy, model): (_, &str)| Group { strategy, model: model.into(), version: version.into() };
    sums.into_iter().map(|(source, sums)| (group(source), sums)).collect()
}

fn sender(batch: &ReceivedBatch) -> Option<AgentPresence> {
    let agent = batch.agent.as_ref().filter(|agent| !agent.id.is_empty())?;
    let revision = agent.revision.and_then(|revision| revision.try_into().ok());
    Some(AgentPresence { id: agent.id.clone(), version: agent.version.clone(), revision })
}
