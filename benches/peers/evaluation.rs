//! Evaluating a flag by key, beside Unleash's engine in the same process:
//! `cargo bench --manifest-path benches/peers/Cargo.toml`.

use std::collections::HashMap;
use std::hint::black_box;

use anyhow::{Result, ensure};
use cpu_time::ThreadTime;
use serde_json::{Value, json};
use transom_flags::{Context, Definitions, FlagSet};
use unleash_yggdrasil::{EngineState, UpdateMessage};

const KEY: &str = "new_checkout";
const USERS: usize = 100_000;
const ROUNDS: usize = 11;
const COUNTRIES: [&str; 3] = ["US", "CA", "DE"];
const VERSION: &str = "2.5.1";

/// The same flag for both engines. Every user passes its conditions, and a quarter of them get it.
struct Case {
    name: String,
    users: usize,
    toml: String,
    constraints: Value,
}

fn main() -> Result<()> {
    for case in [rule(), cohort(USERS / 10), cohort(USERS)] {
        compare(&case)?;
    }
    Ok(())
}

fn rule() -> Case {
    let toml = format!(
        r#"
        [flags.{KEY}]
        default = false
        [[flags.{KEY}.rules]]
        match = [
          {{ attribute = "country", in = {COUNTRIES:?} }},
          {{ attribute = "version", version_at_least = "2.4.0" }},
        ]
        percent = 25
        value = true"#
    );
    let constraints = json!([
        {"contextName": "country", "operator": "IN", "values": COUNTRIES},
        {"contextName": "version", "operator": "SEMVER_GTE", "value": "2.4.0"},
    ]);
    Case { name: "two conditions".to_owned(), users: USERS, toml, constraints }
}

fn cohort(size: usize) -> Case {
    let users: Vec<_> = (0..size).map(user).collect();
    let toml = format!(
        r#"
        [cohorts.listed]
        users = {users:?}
        [flags.{KEY}]
        default = false
        rules = [{{ cohort = "listed", percent = 25, value = true }}]"#
    );
    let constraints = json!([{"contextName": "userId", "operator": "IN", "values": users}]);
    Case { name: format!("a cohort of {size}"), users: size, toml, constraints }
}

fn user(number: usize) -> String {
    format!("user-{number:07}")
}

fn our_context(number: usize) -> Context {
    Context::new(user(number)).attribute("country", COUNTRIES[number % 3]).attribute("version", VERSION)
}

fn their_context(number: usize) -> unleash_yggdrasil::Context {
    let properties = [("country", COUNTRIES[number % 3]), ("version", VERSION)];
    let properties = HashMap::from(properties.map(|(name, value)| (name.to_owned(), value.to_owned())));
    unleash_yggdrasil::Context {
        user_id: Some(user(number)),
        properties: Some(properties),
        ..Default::default()
    }
}

fn their_engine(case: &Case) -> Result<EngineState> {
    let parameters = json!({"rollout": "25", "stickiness": "userId", "groupId": KEY});
    let strategy =
        json!({"name": "flexibleRollout", "parameters": parameters, "constraints": case.constraints});
    let features =
        json!({"version": 2, "features": [{"name": KEY, "enabled": true, "strategies": [strategy]}]});
    let engine = EngineState::default();
    let warnings = engine.take_state(UpdateMessage::FullResponse(serde_json::from_value(features)?));
    ensure!(warnings.is_none(), "Unleash could not compile the flag");
    Ok(engine)
}

fn compare(case: &Case) -> Result<()> {
    let (snapshot, lists) = case.toml.parse::<Definitions>()?.snapshot().build();
    let (flags, engine) = (FlagSet::compile(&snapshot, &lists), their_engine(case)?);
    let ours = |context: &Context| {
        flags.evaluate(black_box(KEY), context).is_some_and(|outcome| outcome.value().as_bool() == Some(true))
    };
    let theirs = |context: &_| engine.is_enabled(black_box(KEY), context, &None);
    let our_contexts: Vec<_> = (0..case.users).map(our_context).collect();
    let their_contexts: Vec<_> = (0..case.users).map(their_context).collect();

    println!("{}", case.name);
    let built = race(case, |number| ours(&our_contexts[number]), |number| theirs(&their_contexts[number]))?;
    println!("  evaluating                  {built}");
    let unbuilt = race(case, |number| ours(&our_context(number)), |number| theirs(&their_context(number)))?;
    println!("  building the context too    {unbuilt}");
    let allocations = allocation_counter::measure(|| {
        black_box(our_contexts.iter().filter(|context| ours(context)).count());
    });
    println!("  our allocations, evaluating {}", allocations.count_total);
    ensure!(allocations.count_total == 0, "evaluating must not allocate");
    Ok(())
}

fn race(case: &Case, ours: impl Fn(usize) -> bool, theirs: impl Fn(usize) -> bool) -> Result<String> {
    let (mut our_times, mut their_times) = (Vec::new(), Vec::new());
    for _ in 0..ROUNDS {
        our_times.push(nanoseconds(case.users, &ours)?);
        their_times.push(nanoseconds(case.users, &theirs)?);
    }
    let (ours, theirs) = (median(our_times), median(their_times));
    Ok(format!("Transom {ours:>5.1} ns, Yggdrasil {theirs:>5.1} ns: {:.2}", ours / theirs))
}

/// The thread's CPU time for one evaluation, over all users.
fn nanoseconds(users: usize, is_on: impl Fn(usize) -> bool) -> Result<f64> {
    let began = ThreadTime::try_now()?;
    let on = (0..users).filter(|&number| is_on(number)).count();
    let took = began.try_elapsed()?;
    ensure!(on.abs_diff(users / 4) < users / 50, "the flag was on for {on} of {users} users");
    Ok(took.as_secs_f64() * 1e9 / users as f64)
}

fn median(mut figures: Vec<f64>) -> f64 {
    figures.sort_by(f64::total_cmp);
    figures[figures.len() / 2]
}
