//! How units are weighed and adjusted.

use transom_events::{Counter, Metric};

use super::super::{Measured, PerArm, Sums, Units};

#[derive(Clone, Copy)]
struct Session {
    is_treated: bool,
    user: u64,
    hour: u64,
    turns: u64,
    /// Failed turns, or input tokens.
    amount: u64,
}

/// Sessions of ten turns, in alternating arms, ten to a user and all in one hour.
fn fleet(count: u64, amount: impl Fn(u64, bool) -> u64) -> Vec<Session> {
    let session = |number: u64| {
        let is_treated = number.is_multiple_of(2);
        Session { is_treated, user: number / 10, hour: 0, turns: 10, amount: amount(number, is_treated) }
    };
    (0..count).map(session).collect()
}

fn measure(metric: Metric, sessions: &[Session]) -> Measured {
    let mut units = Units::for_metrics(std::slice::from_ref(&metric), 0);
    for session in sessions {
        units.push(session.is_treated, session.user, Some(session.hour), |counter| match counter {
            Counter::Turns => session.turns,
            Counter::FailedTurns | Counter::InputTokens => session.amount,
            _ => 0,
        });
    }
    units.measure(&metric)
}

fn difference(sums: PerArm<Sums>) -> f64 {
    sums.treatment.rate().unwrap() - sums.control.rate().unwrap()
}

fn spread(sums: PerArm<Sums>) -> f64 {
    sums.treatment.squared_residuals().unwrap() + sums.control.squared_residuals().unwrap()
}

#[test]
fn the_adjustment_is_the_published_formula() {
    let session = |n: u64| Session {
        is_treated: n.is_multiple_of(2),
        user: n % 3,
        hour: n % 5,
        turns: 4 + n % 4,
        amount: if n.is_multiple_of(3) { n * n % 4 + 2 } else { n % 2 },
    };
    let adjusted = measure(Metric::FAILED_TURNS, &Vec::from_iter((0..30).map(session))).sums.adjusted;
    // Worked out apart from this code.
    assert!((adjusted.treatment.y - 10.121602192452).abs() < 1e-9, "{adjusted:?}");
    assert!((adjusted.control.yy - 44.375171892554).abs() < 1e-9, "{adjusted:?}");
}

#[test]
fn the_adjustment_leaves_an_exact_difference_exact_among_few_sessions() {
    let sessions = fleet(22, |_, is_treated| if is_treated { 8_560 } else { 440 });
    for user_of in [|_| 0, |session: Session| session.user] {
        let sessions = sessions.iter().map(|&session| Session { user: user_of(session), ..session });
        let adjusted = measure(Metric::COST, &Vec::from_iter(sessions)).sums.adjusted;
        assert!((difference(adjusted) - 812.0).abs() < 1e-9, "{adjusted:?}");
    }
}

#[test]
fn a_user_with_most_of_the_sessions_cannot_dilute_harm_and_is_named() {
    let mut sessions = fleet(2_000, |_, is_treated| u64::from(is_treated));
    sessions.extend(fleet(12_000, |_, _| 0).into_iter().map(|session| Session { user: 9_999, ..session }));

    let measured = measure(Metric::FAILED_TURNS, &sessions);
    assert!(difference(measured.sums.adjusted) > 0.09, "{measured:?}");
    let named = measured.scaled_down.iter().map(|scaled| (scaled.unit, scaled.is_whole_user));
    assert_eq!(Vec::from_iter(named), [(2_000, true)]);
}

#[test]
fn one_enormous_turn_cannot_hide_a_doubled_cost() {
    let mut sessions = fleet(2_000, |_, is_treated| if is_treated { 20_000 } else { 10_000 });
    sessions[1].amount = 100_000_000;

    let measured = measure(Metric::COST, &sessions);
    assert!((900.0..1_000.0).contains(&difference(measured.sums.adjusted)), "{measured:?}");
    assert_eq!((measured.scaled_down[0].unit, measured.scaled_down[0].is_whole_user), (1, false));
}

#[test]
fn agents_that_report_no_cost_do_not_flatten_that_of_the_others() {
    let cost = |number, is_treated| match (number % 200 < 2, is_treated) {
        (true, true) => 20_000,
        (true, false) => 10_000,
        (false, _) => 0,
    };
    let weighted = measure(Metric::COST, &fleet(4_000, cost)).sums.weighted;
    assert_eq!(weighted.map(|arm| arm.rate()), PerArm { treatment: Some(20.0), control: Some(10.0) });
}

#[test]
fn a_bad_user_and_a_bad_hour_are_taken_out_of_the_noise_and_leave_the_difference() {
    let mut sessions = fleet(4_000, |_, is_treated| u64::from(is_treated));
    for (number, session) in sessions.iter_mut().enumerate() {
        session.hour = number as u64 / 2 % 20;
        if number < 200 {
            (session.user, session.amount) = (0, session.amount + 8);
        } else if session.hour == 7 {
            session.amount += 5;
        }
    }
    let sums = measure(Metric::FAILED_TURNS, &sessions).sums;
    assert!(spread(sums.adjusted) < spread(sums.weighted) / 10.0, "{sums:?}");
    assert!((difference(sums.adjusted) - 0.1).abs() < 0.006, "{sums:?}");
}

#[test]
fn arms_that_follow_the_user_or_the_hour_keep_their_whole_difference() {
    let by_user =
        |session: &mut Session| session.user = session.user / 10 * 2 + u64::from(session.is_treated);
    let by_hour = |session: &mut Session| (session.user, session.hour) = (0, session.is_treated.into());
    for regroup in [by_user, by_hour] as [fn(&mut Session); 2] {
        let mut sessions = fleet(2_000, |_, is_treated| u64::from(is_treated));
        sessions.iter_mut().for_each(regroup);
        let adjusted = measure(Metric::FAILED_TURNS, &sessions).sums.adjusted;
        assert!((difference(adjusted) - 0.1).abs() < 0.001, "{adjusted:?}");
    }
}
