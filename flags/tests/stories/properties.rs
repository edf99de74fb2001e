//! Seeded files and snapshots, whole and damaged: whatever comes of it, nothing panics and every promise holds.

use fastrand::Rng;
use transom_flags::{Context, Definitions, Difference, FlagSet, Snapshot, SnapshotBuilder};

use crate::generated::{FLAGS, population, tables};
use crate::{EXAMPLE, compile, definitions, outcome};

const SCRAPS: [&str; 14] = ["", "\"", "[", "]", "{", "}", ",", "=", "\n", "0", "-1", "e99", "é", "."];

fn damaged(text: &str, rng: &mut Rng) -> String {
    let mut text = text.to_owned();
    for _ in 0..rng.usize(1..3) {
        let start = text.floor_char_boundary(rng.usize(..text.len()));
        let end = text.floor_char_boundary(start + rng.usize(..4));
        text.replace_range(start..end, SCRAPS[rng.usize(..SCRAPS.len())]);
    }
    text
}

#[test]
fn a_damaged_file_is_refused_with_places_or_exports_as_itself() {
    let mut rng = Rng::with_seed(1);
    let mut accepted = 0;
    for _ in 0..1_500 {
        let whole = if rng.bool() { EXAMPLE.to_owned() } else { tables(&mut rng).concat() };
        let text = damaged(&whole, &mut rng);
        match Definitions::check(&text) {
            Ok(checked) => {
                assert_eq!(definitions(&checked.definitions.to_toml()), checked.definitions, "{text}");
                accepted += 1;
            }
            Err(mistakes) => {
                assert_ne!(mistakes.to_string(), "", "{text}");
                assert!(mistakes.diagnostics.into_iter().all(|found| text.get(found.span).is_some()));
            }
        }
    }
    assert!(accepted > 20, "only {accepted} files reached the export");
}

#[test]
fn a_damaged_snapshot_that_still_parses_evaluates_every_flag_it_keeps() {
    let (snapshot, _) = definitions(EXAMPLE).snapshot().serve("fresh-windows", 1, 2).build();
    let sent = serde_json::to_string(&snapshot).unwrap();
    let context = Context::new("u-17").attribute("version", "2.5").with_override("heat", 1);
    let mut rng = Rng::with_seed(2);
    let mut compiled = 0;
    for _ in 0..1_500 {
        let Ok(snapshot) = serde_json::from_str::<Snapshot>(&damaged(&sent, &mut rng)) else {
            continue;
        };
        let flags = FlagSet::compile(&snapshot, &[]);
        assert!(flags.keys().all(|key| flags.evaluate(key, &context).is_some()));
        assert!(flags.assignments(&context).len() <= 1);
        compiled += 1;
    }
    assert!(compiled > 100, "only {compiled} snapshots parsed");
}

/// The server's state, by the seed: perhaps a kill, and perhaps the rollout at some stage.
fn in_progress(definitions: &Definitions, seed: u64) -> SnapshotBuilder<'_> {
    let mut rng = Rng::with_seed(seed);
    let killed = FLAGS.get(rng.usize(..3 * FLAGS.len())).unwrap_or(&"none");
    let snapshot = definitions.snapshot().salt("salt").kill(killed);
    match rng.u32(..4) {
        0 => snapshot,
        stage => snapshot.serve("r", 1, stage),
    }
}

#[test]
fn any_file_exports_and_is_stored_as_itself_whatever_its_strings_hold() {
    let mut rng = Rng::with_seed(3);
    for _ in 0..150 {
        let original = definitions(&tables(&mut rng).concat());
        let exported = original.to_toml();
        assert_eq!(definitions(&exported), original, "{exported}");
        let stored = serde_json::to_string(&original).unwrap();
        assert_eq!(serde_json::from_str::<Definitions>(&stored).unwrap(), original);
    }
}

#[test]
fn any_snapshot_hides_its_ids_and_evaluates_alike_after_its_journey() {
    let (mut rng, people) = (Rng::with_seed(4), population());
    for seed in 0..150 {
        let definitions = definitions(&tables(&mut rng).concat());
        let (snapshot, lists) = in_progress(&definitions, seed).build();
        let sent = serde_json::to_string(&snapshot).unwrap();
        assert!(!sent.contains("member-") && !sent.contains('\n'), "{sent}");
        let received: Snapshot = serde_json::from_str(&sent).unwrap();
        assert_eq!(received, snapshot);

        let (server, agent) = (FlagSet::compile(&snapshot, &lists), FlagSet::compile(&received, &lists));
        for person in &people {
            assert_eq!(server.assignments(person), agent.assignments(person));
            assert!(FLAGS.iter().all(|key| outcome(&server, key, person) == outcome(&agent, key, person)));
        }
    }
}

#[test]
fn whoever_an_edit_moves_is_reported_with_their_old_and_new_value() {
    let (mut rng, people) = (Rng::with_seed(5), population());
    let (mut moved, mut harmless) = (0, 0);
    for seed in 0..400 {
        let old = tables(&mut rng);
        let mut new = old.clone();
        for _ in 0..rng.usize(1..3) {
            let position = rng.usize(..new.len());
            new[position] = tables(&mut rng).swap_remove(position);
        }
        let (old, new) = (definitions(&old.concat()), definitions(&new.concat()));
        let Difference { edits, moves, .. } =
            Difference::between(&in_progress(&old, seed), &in_progress(&new, seed));
        assert_eq!(edits.is_empty(), old == new);
        assert!(edits.iter().all(|edit| !edit.fields.is_empty()), "{edits:?}");
        let mut lines =
            edits.iter().flat_map(|edit| edit.fields.clone()).chain(moves.iter().map(ToString::to_string));
        assert!(lines.all(|line| !line.contains(char::is_control)));
        harmless += usize::from(moves.is_empty() && old != new);

        let (before, after) = (compile(in_progress(&old, seed)), compile(in_progress(&new, seed)));
        for (person, key) in people.iter().flat_map(|person| FLAGS.map(|key| (person, key))) {
            let (from, to) = (outcome(&before, key, person).0, outcome(&after, key, person).0);
            let is_told = moves.iter().any(|told| {
                told.flag == key
                    && told.from.iter().all(|it| *it == from)
                    && told.to.iter().all(|it| *it == to)
            });
            assert!(from == to || is_told, "seed {seed}: {key} goes from {from:?} to {to:?}, and {moves:#?}");
            moved += usize::from(from != to);
        }
    }
    assert!(moved > 1_000 && harmless > 20, "{moved} moved, {harmless} edits were harmless");
}
