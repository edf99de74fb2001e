//! Folds a batch into what it adds to each row.

use std::collections::BTreeMap;
use std::sync::Arc;

use transom_events::{Arm, Charge, Counters, Event, EventKind, Exclusion, MetricValue, ReceivedBatch};

use crate::activity::{ActivitySums, Group};
use crate::judge::tripwire::Tries;
use crate::rollout::Stages;
use crate::state::State;
use crate::store::{AgentPresence, Feedback, FoldedBatch, Labels, SessionProgress, SessionReport, UNKNOWN};

/// `charges` has one for each event.
pub(super) fn tally(batch: &ReceivedBatch, charges: &[Charge], state: &State) -> FoldedBatch {
    let version = named(batch.agent.as_ref().and_then(|agent| agent.version.as_deref()));
    FoldedBatch {
        batch_id: batch.batch_id.clone(),
        sender: sender(batch),
        reports: reports(batch, charges, version.into(), &state.stages),
        feedback: batch.events.iter().filter_map(|event| feedback(event, state)).collect(),
        activity: activity(batch, charges, version),
    }
}

fn named(name: Option<&str>) -> &str {
    name.filter(|name| !name.is_empty()).unwrap_or(UNKNOWN)
}

/// An assignment to a stage that was never served adds nothing, so agents cannot invent rollouts.
fn reports(
    batch: &ReceivedBatch,
    mut charges: &[Charge],
    version: Arc<str>,
    stages: &Stages,
) -> Vec<SessionReport> {
    let is_replayed = batch.agent.as_ref().is_some_and(|agent| agent.replayed);
    let agent_id =
        batch.agent.as_ref().filter(|agent| !agent.id.is_empty()).map(|agent| Arc::from(&*agent.id));
    let mut reports = Vec::new();
    for run in batch.events.chunk_by(have_one_source) {
        let own_charges = charges.split_off(..run.len()).unwrap_or_default();
        let Some(first) = run.first().filter(|first| !first.assignments.is_empty()) else { continue };
        let counted = run.iter().map(|event| &event.kind).filter(|kind| kind.as_feedback().is_none());
        let (mut counters, tries) = Tries::sum(counted);
        own_charges.iter().for_each(|charge| counters.charge(*charge));
        // An exposure creates a unit's row, but does not tie the unit to a model.
        let labels = (counters != Counters::default())
            .then(|| Labels { model: named(first.model.as_deref()).into(), version: version.clone() });
        let (user, session): (Arc<str>, Arc<str>) =
            (first.user.as_str().into(), first.session.as_str().into());
        let agent = Arc::<str>::from(named(first.agent.as_deref()));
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
                agent: agent.clone(),
                agent_id: agent_id.clone(),
                counters: counters.clone(),
                progress: if is_excluded { SessionProgress::default() } else { progress },
                is_replayed,
            });
        }
    }
    reports
}

/// An event says which stages its session was in, so its value cannot count in a later one.
fn feedback(event: &Event, state: &State) -> Option<Feedback> {
    let MetricValue { metric, value, id } = event.kind.as_feedback()?;
    let stages = Vec::from_iter(event.assignments.iter().filter_map(|each| state.stages.named_by(each)));
    let (metric, user) = (state.definitions.metrics().get(&metric)?, Arc::<str>::from(event.user.as_str()));
    Some(Feedback {
        known_as: stages.iter().map(|stage| stage.tells_sessions_by_user().then(|| user.clone())).collect(),
        newest_stage: Some(stages.iter().map(|stage| stage.id).max()?),
        session: event.session.as_str().into(),
        id: id.unwrap_or_else(|| metric.name.to_string()),
        value: value.into(),
        user,
        metric,
    })
}

/// Whether two events add to the same rows, as most of a batch's do.
fn have_one_source(one: &Event, other: &Event) -> bool {
    (&one.session, &one.user, &one.model, &one.agent, &one.assignments)
        == (&other.session, &other.user, &other.model, &other.agent, &other.assignments)
}

fn activity(batch: &ReceivedBatch, charges: &[Charge], version: &str) -> BTreeMap<Group, ActivitySums> {
    let mut sums = BTreeMap::<_, ActivitySums>::new();
    let is_activity =
        |(event, _): &(&Event, _)| !matches!(event.kind, EventKind::Exposure | EventKind::Metric(_));
    for (event, charge) in batch.events.iter().zip(charges).filter(is_activity) {
        let source = (event.strategy, named(event.model.as_deref()), named(event.agent.as_deref()));
        let sums = sums.entry(source).or_default();
        sums.record(&event.kind);
        sums.counters.charge(*charge);
    }
    let group = |(strategy, model, agent): (_, &str, &str)| Group {
        strategy,
        model: model.into(),
        version: version.into(),
        agent: agent.into(),
    };
    sums.into_iter().map(|(source, sums)| (group(source), sums)).collect()
}

fn sender(batch: &ReceivedBatch) -> Option<AgentPresence> {
    let agent = batch.agent.as_ref().filter(|agent| !agent.id.is_empty())?;
    let revision = agent.revision.and_then(|revision| revision.try_into().ok());
    Some(AgentPresence { id: agent.id.clone(), version: agent.version.clone(), revision })
}
