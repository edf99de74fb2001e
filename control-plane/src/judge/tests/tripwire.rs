//! When the wire trips, and what it says.

use serde_json::{Value, json};
use transom_flags::{Stage, Unit};

use super::super::PerArm;
use super::super::statistics::ln_fisher;
use super::super::tripwire::{
    Census, Hits, Newest, Session, Sign, Slice, Sliced, Tries, Trip, Tripwire, suspect_slice,
};

/// A stage's sessions, of four turns each, oldest first.
#[derive(Default)]
struct Traffic(Vec<(bool, &'static str, Session)>);

impl Traffic {
    /// So many sound sessions in each arm, each of a user of its own.
    fn sound(count: u64) -> Self {
        let mut traffic = Self::default();
        for user in 1_000..1_000 + count {
            traffic = traffic.and(true, "big", [user], 0).and(false, "big", [user + count], 0);
        }
        traffic
    }

    fn and(
        mut self,
        is_treated: bool,
        model: &'static str,
        users: impl IntoIterator<Item = u64>,
        failed_turns: u64,
    ) -> Self {
        let tries = Tries { turns: 4, failed_turns, ..Tries::default() };
        self.0.extend(users.into_iter().map(|user| (is_treated, model, Session { user, tries })));
        self
    }

    fn census(&self) -> Census {
        let mut census = Census::default();
        for (is_treated, model, session) in &self.0 {
            census.add(
                Some((model, "1")),
                *is_treated,
                Sign::FailedTurns,
                Hits::of(&session.tries, Sign::FailedTurns),
            );
        }
        census
    }

    fn read(&self, slice: &Slice) -> PerArm<Vec<Session>> {
        let mut read = PerArm::<Vec<Session>>::default();
        for &(is_treated, model, session) in self.0.iter().rev() {
            match slice {
                Slice::Newest if read.treatment.len() == 100 => break,
                Slice::Model(wanted) if wanted != model => {}
                _ => read.arm_mut(is_treated).push(session),
            }
        }
        read
    }

    fn trip(&self, unit: Unit, stage: Value) -> Option<String> {
        let (stage, census): (Stage, _) = (serde_json::from_value(stage).unwrap(), self.census());
        let wire = Tripwire { unit, stage: &stage, census: &census };
        let read =
            Sliced::from_iter(wire.suspects().into_keys().map(|slice| (slice.clone(), self.read(&slice))));
        let last_control = self.read(&Slice::All).control.into_iter().take(100).collect();
        let trip = wire.trip(&Newest { sessions: self.read(&Slice::Newest), last_control }, &read)?;
        assert_eq!(serde_json::from_value::<Trip>(json!(trip)).unwrap(), trip);
        Some(trip.in_words())
    }

    fn trip_at_half(&self, unit: Unit) -> Option<String> {
        self.trip(unit, json!({ "percent": 50 }))
    }
}

#[test]
fn fishers_test_matches_exact_fractions() {
    for (groups, exact) in [
        ([(8, 10), (1, 12)], 1.105705440070765e-3),
        ([(25, 100), (10, 120)], 6.980302115702308e-4),
        ([(3, 3), (0, 500)], 4.742876566969346e-8),
    ] {
        assert!((ln_fisher(groups).exp() / exact - 1.0).abs() < 1e-9, "{groups:?}");
    }
    assert_eq!(ln_fisher([(40, 40), (0, 0)]), 0.0);
}

#[test]
fn one_broken_model_is_named_once_chance_cannot_explain_it() {
    let traffic = |each| Traffic::default().and(true, "small", 0..each, 1).and(false, "small", 0..each, 0);
    let amid_the_fleet = |mut traffic: Traffic| {
        traffic.0.extend(Traffic::sound(1_000).0);
        traffic.trip_at_half(Unit::Session)
    };
    assert_eq!(amid_the_fleet(traffic(7)), None);
    assert_eq!(
        amid_the_fleet(traffic(8)).unwrap(),
        "Of 8 treated sessions on the model `small`, 8 are hit by `failed_turns`, against 0 of 8 in control."
    );
}

#[test]
fn a_share_that_chance_could_reach_in_a_month_of_checks_does_not_trip_it() {
    let with = |hit, sound: u64| {
        let traffic = Traffic::default().and(false, "m", 100..166, 0).and(true, "m", 0..hit, 1);
        traffic.and(true, "m", 50..50 + sound, 0).trip_at_half(Unit::Session)
    };
    assert_eq!([with(4, 2), with(3, 0)], [None, None]);
    assert!(with(5, 0).is_some() && with(7, 4).is_some());
}

#[test]
fn an_outage_in_both_arms_spares_it_and_total_failure_beside_a_poor_control_does_not() {
    let with = |treated_hit, control_hit| {
        let traffic =
            Traffic::default().and(true, "m", 0..treated_hit, 4).and(true, "m", treated_hit..200, 0);
        traffic
            .and(false, "m", 0..control_hit, 4)
            .and(false, "m", control_hit..200, 0)
            .trip_at_half(Unit::Session)
    };
    assert_eq!(with(150, 120), None);
    assert!(with(200, 120).is_some());
}

#[test]
fn two_users_cannot_trip_it_unless_there_are_no_others() {
    let two =
        || Traffic::default().and(true, "big", [1, 2].repeat(40), 4).and(false, "big", [1, 2].repeat(40), 0);
    assert!(two().trip_at_half(Unit::Session).is_some());
    assert_eq!(two().and(false, "big", [3], 0).trip_at_half(Unit::Session), None);
}

#[test]
fn where_arms_follow_the_user_it_must_trip_without_the_worst_one() {
    let traffic = Traffic::sound(40).and(true, "big", [1].repeat(60), 4).and(true, "big", [2, 3], 1);
    assert!(traffic.trip_at_half(Unit::Session).is_some());
    assert_eq!(traffic.trip_at_half(Unit::User), None);
    assert_eq!(traffic.trip(Unit::Session, json!({ "cohort": "staff" })), None);
    assert!(traffic.and(true, "big", [2, 3].repeat(20), 4).trip_at_half(Unit::User).is_some());
}

#[test]
fn by_user_busy_sound_users_in_control_do_not_turn_an_outage_into_harm() {
    let outage = Traffic::default().and(true, "m", 0..40, 4).and(false, "m", 40..80, 4);
    assert_eq!(outage.and(false, "m", [97, 98, 99].repeat(300), 0).trip_at_half(Unit::User), None);
}

#[test]
fn by_user_a_busy_sound_user_in_control_does_not_make_a_few_failures_sure() {
    let treated = || Traffic::default().and(true, "m", 0..10, 1).and(true, "m", 10..40, 0);
    assert_eq!(treated().and(false, "m", (50..70).chain([99; 400]), 0).trip_at_half(Unit::User), None);
    assert!(treated().and(false, "m", 50..470, 0).trip_at_half(Unit::User).is_some());
}

#[test]
fn the_newest_sessions_are_held_against_older_control_only_if_theirs_is_plainly_missing() {
    let traffic = Traffic::sound(2_000).and(true, "big", 0..100, 4);
    assert_eq!(
        traffic.trip_at_half(Unit::Session).unwrap(),
        "Of 100 treated sessions that reported last, 100 are hit by `failed_turns`, against 0 of 100 in control."
    );
    assert_eq!(traffic.trip(Unit::Session, json!({ "percent": 99 })), None);
}

#[test]
fn an_outage_is_spared_though_its_reports_come_one_arm_at_a_time() {
    for failing in [60, 100, 300] {
        let sound = Traffic::default().and(true, "m", 0..4_000, 0).and(false, "m", 4_000..8_000, 0);
        let outage = sound.and(false, "m", 0..failing, 4).and(true, "m", 0..failing, 4);
        assert_eq!(outage.trip_at_half(Unit::Session), None, "{failing}");
    }
}

#[test]
fn one_users_burst_does_not_trip_the_newest_sessions_with_help_from_stray_failures() {
    let traffic = Traffic::sound(2_000).and(true, "big", [2, 3], 1).and(true, "big", [1].repeat(40), 4);
    assert_eq!(traffic.trip_at_half(Unit::Session), None);
}

#[test]
fn a_failing_model_with_too_little_control_is_a_suspect_unless_its_control_fails_too() {
    let with = |treated, control, control_failures| {
        let traffic = Traffic::sound(1_000).and(true, "small", 0..treated, 4);
        suspect_slice(&traffic.and(false, "small", 0..control, control_failures).census())
    };
    assert_eq!(
        with(25, 0, 0).unwrap().in_words(),
        "Of 25 treated sessions on the model `small`, 25 are hit by `failed_turns`, against 0 of 0 in control."
    );
    assert!(with(6, 6, 0).is_some());
    assert_eq!([with(1, 0, 0), with(25, 2, 4)], [None, None]);
}

#[test]
fn a_busy_stage_needs_a_stranger_run_of_luck_among_its_newest_sessions() {
    let after = |sound| {
        let traffic = Traffic::sound(sound).and(true, "big", 0..77, 0).and(false, "big", 100..200, 0);
        traffic.and(true, "big", 77..100, 4).trip_at_half(Unit::Session)
    };
    assert!(after(1_000).is_some());
    assert_eq!(after(50_000), None);
}

#[test]
fn without_control_it_takes_three_badly_hit_users_and_one_in_twenty() {
    let staff = json!({ "cohort": "staff" });
    let with = |broken, sound: u64| {
        let traffic = Traffic::default().and(true, "m", (0..broken).flat_map(|user| [user; 30]), 4);
        traffic.and(true, "m", 100..100 + sound, 0).trip(Unit::Session, staff.clone())
    };
    assert_eq!([with(1, 4), with(2, 3), with(3, 58)], [None, None, None]);
    assert_eq!(with(3, 2).unwrap(), "`failed_turns` is 97.8%, with no control; 3 users are badly hit.");
}

#[test]
fn a_holdback_waits_for_its_control_until_that_is_overdue() {
    let failing = |sessions| Traffic::default().and(true, "m", 0..sessions, 4);
    let holdback = json!({ "percent": 95, "holdback": true });
    assert_eq!(failing(30).trip(Unit::Session, holdback.clone()), None);
    assert!(failing(30).and(false, "m", 100..106, 0).trip(Unit::Session, holdback.clone()).is_some());
    assert!(failing(600).trip(Unit::Session, holdback).is_some());
}
