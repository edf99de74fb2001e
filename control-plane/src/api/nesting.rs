//! The limit on how deeply JSON nests. serde_json has one only for the values that it builds, and its
//! message does not name it.

use memchr::memchr_iter;
use transom_events::ReceivedBatch;

use crate::refusal::Refusal;

const MAX_NESTING: usize = 64;
/// The depth of an event: the event, its list of assignments, and one assignment.
const EVENT_NESTING: usize = 3;

pub(super) fn check_nesting(json: &[u8]) -> Result<(), Refusal> {
    let mut depth = 0_usize;
    let mut bytes = json.iter();
    while let Some(byte) = bytes.next() {
        match byte {
            b'[' | b'{' if depth == MAX_NESTING => return Err(Refusal::TooDeep(MAX_NESTING)),
            b'[' | b'{' => depth += 1,
            b']' | b'}' => depth = depth.saturating_sub(1),
            // Skips the string, and with each backslash the byte that it escapes.
            b'"' => {
                while bytes.find(|byte| matches!(byte, b'"' | b'\\')) == Some(&b'\\') {
                    bytes.next();
                }
            }
            _ => {}
        }
    }
    Ok(())
}

/// Parses a batch, within the limit on nesting. The exact check costs a tenth as much as parsing, so it runs
/// only if a cheap count finds many more brackets than the events explain.
pub(super) fn parse_shallow_batch(json: &[u8]) -> Result<ReceivedBatch, Refusal> {
    let batch = ReceivedBatch::parse(json);
    let events = batch.iter().flat_map(|batch| &batch.events);
    let explained: usize = events.map(|event| 2 + event.assignments.len()).sum();
    let brackets = memchr_iter(b'{', json).count() + memchr_iter(b'[', json).count();
    if brackets + EVENT_NESTING > explained + MAX_NESTING {
        check_nesting(json)?;
    }
    Ok(batch?)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_brackets_outside_strings_nest() {
        let nested = |depth, inner: &str| format!("{}{inner}{}", "[".repeat(depth), "]".repeat(depth));
        let passes = |json: String| check_nesting(json.as_bytes()).is_ok();

        assert!(passes(nested(64, r#""[{\"[{""#)));
        assert!(passes(nested(1, &["{}"; 100].join(","))));
        assert!(!passes(nested(65, "")));
        assert!(!passes(nested(64, r#""]\\", {}"#)));
    }

    #[test]
    fn a_batch_of_good_events_hides_no_level_past_the_limit() {
        let event = |extra: &str| {
            format!(
                r#"{{"type": "exposure", "at": "", "user": "u", "session": "s", "window": 1, "strategy": "summary",
                "assignments": [{{"rollout": "r", "attempt": 1, "stage": 1, "arm": "control", "extra": {extra}}}]}}"#
            )
        };
        // An assignment is the fifth level.
        let parsed = |levels: usize| {
            let deep = event(&["[".repeat(levels - 5), "]".repeat(levels - 5)].concat());
            let events = [vec![event("0"); 100], vec![deep]].concat().join(",");
            parse_shallow_batch(format!(r#"{{"batch_id": "b", "events": [{events}]}}"#).as_bytes())
        };
        assert_eq!(parsed(64).unwrap().events.len(), 101);
        assert!(matches!(parsed(65), Err(Refusal::TooDeep(64))));
    }
}
