use serde_json::json;
use transom_flags::{Context, FlagSet, IdList, Snapshot};

use crate::{EXAMPLE, big_cohort, compile, definitions, is_on, outcome};

#[test]
fn no_listed_id_reaches_an_agent_in_the_clear() {
    let definitions = definitions(EXAMPLE);
    let sent = |salt| serde_json::to_value(definitions.snapshot().salt(salt).build().0).unwrap();
    assert!(!sent("one").to_string().contains("u-17"));
    assert_ne!(sent("one")["cohorts"]["staff"]["users"], sent("two")["cohorts"]["staff"]["users"]);
}

#[test]
fn a_user_is_reported_under_another_name_in_each_deployment() {
    let reported = |salt, user| compile(definitions("").snapshot().salt(salt)).opaque_user(user);
    assert_eq!(reported("one", "u-17"), reported("one", "u-17"));
    assert_ne!(reported("one", "u-17"), reported("two", "u-17"));
    assert_ne!(reported("one", "u-17"), reported("one", "u-18"));
}

#[test]
fn a_list_of_over_a_thousand_travels_apart_and_keeps_its_hash_through_other_changes() {
    let rule = "[flags.f]\ndefault = false\nrules = [{ cohort = 'big', value = true }]";
    assert_eq!(definitions(&(big_cohort(1_000) + rule)).snapshot().build().1, []);

    let definitions = definitions(&(big_cohort(1_001) + rule));
    let (_, lists) = definitions.snapshot().revision(1).build();
    let (later, _) = definitions.snapshot().revision(2).kill("token_budget").build();
    let fetched = IdList::decode(&lists[0].encode()).unwrap();
    assert_eq!(later.list_hashes().collect::<Vec<_>>(), [fetched.hash()]);

    let flags = FlagSet::compile(&later, &[fetched]);
    assert!(is_on(&flags, "f", &Context::new("u-1000")));
    assert!(!is_on(&flags, "f", &Context::new("u-1001")));

    assert!(IdList::decode(&lists[0].encode()[..101]).is_err());
    assert!(IdList::decode(b"<html>A proxy's page</html>").is_err());
}

#[test]
fn what_a_newer_server_adds_affects_only_the_part_that_uses_it() {
    let novel = json!([{"attribute": "user", "not_like": "x"}]);
    let sent = json!({
        "revision": 7, "salt": "s", "region": "eu",
        "cohorts": {"c": {"match": novel}},
        "flags": {
            "object": {"default": {"nested": true}},
            "dependent": {"default": true, "requires": ["object"]},
            "looping": {"default": true, "requires": ["looping"]},
            "f": {"default": "default", "owner": "x", "rules": [
                {"match": novel, "value": "unknown operator"},
                {"cohort": "c", "value": "unknown operator in a cohort"},
                {"cohort": "gone", "value": "unknown cohort"},
                {"value": 3},
                {"match": [{"attribute": "user", "note": "n", "in": ["u"]}], "value": "understood"},
            ]},
        },
        "rollouts": {"r": {"attempt": 1, "stage": 1, "set": {"f": "x"}, "unit": "team", "percent": 100}},
    });
    let snapshot: Snapshot = serde_json::from_value(sent).unwrap();
    let flags = FlagSet::compile(&snapshot, &[]);
    let context = Context::new("u");

    assert_eq!(outcome(&flags, "f", &context), ("understood".into(), "rule"));
    assert_eq!(outcome(&flags, "f", &Context::new("v")), ("default".into(), "default"));
    assert_eq!(outcome(&flags, "dependent", &context), (false.into(), "prerequisite"));
    assert_eq!(outcome(&flags, "looping", &context), (true.into(), "default"));
    assert!(flags.evaluate("object", &context).is_none());
    assert_eq!(flags.assignments(&context), []);

    let cached = serde_json::to_string(&snapshot).unwrap();
    assert_eq!(serde_json::from_str::<Snapshot>(&cached).unwrap(), snapshot);
}

#[test]
fn some_other_json_is_not_mistaken_for_an_empty_snapshot() {
    assert!(serde_json::from_str::<Snapshot>(r#"{"status": "ok"}"#).is_err());
}

#[test]
fn a_revision_takes_over_a_list_only_while_its_ids_and_salt_are_unchanged() {
    let rule = "[flags.f]\ndefault = false\nrules = [{ cohort = 'big', value = true }]";
    let earlier = definitions(&(big_cohort(20_000) + rule));
    let (snapshot, lists) = earlier.snapshot().salt("one").build();
    for (members, salt, reused) in [(20_000, "one", true), (20_001, "one", false), (20_000, "two", false)] {
        let later = definitions(&(big_cohort(members) + rule));
        let builder = || later.snapshot().salt(salt).kill("token_budget");
        let mut built = None;
        let cost =
            allocation_counter::measure(|| built = Some(builder().build_after(&earlier, &snapshot, &lists)));
        assert_eq!(built.unwrap(), builder().build());
        assert_eq!(cost.bytes_total < 8 * 20_000, reused);
    }
}
