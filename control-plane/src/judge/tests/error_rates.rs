//! A corner of the tables that `benches/decisions.rs` prints, small enough for a debug build.

use transom_flags::Unit;

use super::super::simulation::{Addition, Change, Checks, Ending, Scenario};

const UNTIDY: Scenario = Scenario {
    users: 200,
    unit: Unit::Session,
    is_untidy: true,
    change: Change::Harmless,
    checks: Checks::Thinning,
    addition: Addition::Nothing,
};

fn runs(scenario: Scenario, count: u64) -> Vec<Ending> {
    (0..count).map(|run| scenario.run(run)).collect()
}

#[test]
fn a_harmless_change_passes_the_gate_and_the_holdback() {
    let endings = runs(Scenario { is_untidy: false, ..UNTIDY }, 6);
    assert!(
        endings.iter().all(|ending| ending.passed_gate.is_some() && ending.rolled_back.is_none()),
        "{endings:?}"
    );
}

#[test]
fn a_check_every_minute_undoes_no_harmless_change_in_an_untidy_fleet() {
    for unit in [Unit::Session, Unit::User] {
        let endings = runs(Scenario { users: 50, unit, checks: Checks::EveryMinuteSkipping, ..UNTIDY }, 2);
        assert!(endings.iter().all(|ending| ending.rolled_back.is_none()), "{endings:?}");
    }
}

#[test]
fn each_kind_of_harm_is_rolled_back_before_the_gate_in_an_untidy_fleet() {
    use Change::{Broken, Crashes, Dies, Hangs, MoreFailures, OneModel, StartsLate};
    for change in [MoreFailures(0.02), Broken, Dies, Crashes, Hangs, OneModel, StartsLate] {
        let endings = runs(Scenario { change, ..UNTIDY }, 3);
        let is_caught = |ending: &Ending| ending.rolled_back.is_some() && ending.passed_gate.is_none();
        assert!(endings.iter().all(is_caught), "{change:?}: {endings:?}");
    }
}

#[test]
fn a_dearer_change_never_passes_the_gate_even_if_only_a_few_sessions_run_away() {
    for change in [Change::Dearer, Change::Runaways] {
        let endings = runs(Scenario { change, ..UNTIDY }, 2);
        assert!(endings.iter().all(|ending| ending.passed_gate.is_none()), "{change:?}: {endings:?}");
    }
}

#[test]
fn skipping_looks_that_are_far_from_a_decision_changes_no_rollback() {
    let scenario = Scenario { users: 50, is_untidy: false, change: Change::MoreFailures(0.04), ..UNTIDY };
    let [every, skipping] = [Checks::EveryMinute, Checks::EveryMinuteSkipping]
        .map(|checks| runs(Scenario { checks, ..scenario }, 1));
    assert!(every[0].rolled_back.is_some(), "{every:?}");
    assert_eq!(skipping, every);
}

#[test]
fn a_broken_change_is_caught_even_among_few_users_by_user() {
    let endings = runs(Scenario { users: 50, unit: Unit::User, change: Change::Broken, ..UNTIDY }, 10);
    assert!(endings.iter().all(|ending| ending.rolled_back.is_some()), "{endings:?}");
}

#[test]
fn a_saving_passes_its_goal_and_is_within_the_reports_interval_and_no_gain_does_not_pass() {
    let with_goal = Scenario { is_untidy: false, addition: Addition::Goal(0.05), ..UNTIDY };
    let changes = [Change::Cheaper(0.3), Change::CheaperLate(0.2)];
    let endings =
        Vec::from_iter(changes.into_iter().flat_map(|change| runs(Scenario { change, ..with_goal }, 2)));
    assert!(endings.iter().all(|ending| ending.passed_gate.is_some()), "{endings:?}");
    let holds_the_truth = |ending: &&Ending| {
        let (truth, reported) = ending.savings[ending.savings.len() - 1];
        reported.is_some_and(|saved| saved.lower < truth && truth < saved.upper)
    };
    // An interval may miss now and then, and the first seed's does.
    assert!(endings.iter().filter(holds_the_truth).count() >= 3, "{endings:?}");
    assert!(runs(with_goal, 2).iter().all(|ending| ending.passed_gate.is_none()));
}

#[test]
fn lower_scores_from_a_tenth_of_sessions_are_rolled_back() {
    let scenario = Scenario {
        is_untidy: false,
        change: Change::LowerScores(0.6),
        addition: Addition::Score(0.2),
        ..UNTIDY
    };
    assert!(runs(scenario, 2).iter().all(|ending| ending.why.contains("`csat` is worse")));
}
