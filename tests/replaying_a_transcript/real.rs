//! Real agents' transcripts, which are not ours to ship.

use serde_json::Value;

use super::{assert_played_in_full, count};
use crate::support::{Home, shared_data};

/// Each with its number of conversations.
const CODING: [(&str, u64); 7] = [
    ("claude-code-subagent.jsonl", 1),
    ("claude-code-todo-app.jsonl", 6),
    ("codex-cli-rollout.jsonl", 1),
    ("mini-swe-agent-django-11138.json", 1),
    ("mini-swe-agent-django-15629.json", 1),
    ("openclaw-lru-demo.jsonl", 1),
    ("swe-smith-sample.json", 5),
];
const OTHERS: [(&str, u64); 2] = [("codex-record-shapes.jsonl", 1), ("openai-chat-tau-airline.json", 40)];

/// `None`, said aloud, where the transcripts are absent.
fn replay(arguments: &str) -> Option<Value> {
    let folder = shared_data("transcripts")?;
    let home = Home::new();
    let output = home.command(&format!("replay {arguments} --json")).current_dir(&folder).output().unwrap();
    assert!(output.status.success(), "{arguments}: {}", String::from_utf8_lossy(&output.stderr));
    Some(serde_json::from_slice(&output.stdout).unwrap())
}

#[test]
fn every_format_plays_in_full() {
    for (name, conversations) in CODING.into_iter().chain(OTHERS) {
        let Some(report) = replay(&format!("{name} --context-window 32000")) else { return };
        let recorded = ["conversations", "abandoned_messages"].map(|name| count(&report["recorded"], name));
        assert_eq!(recorded, [conversations, 0], "{name}");
        assert_played_in_full(&report);
    }
}

#[test]
fn incremental_keeps_a_long_coding_session_small_and_cached() {
    let files = CODING.map(|(name, _)| name).join(" ");
    let arguments = format!("{files} --join --context-window 200000 --strategy incremental");
    let Some(report) = replay(&arguments) else { return };
    assert_played_in_full(&report);
    assert!(count(&report["recorded"], "tokens") >= 400_000, "{report}");

    let figures = &report["strategies"][0];
    assert!(count(figures, "peak_tokens") <= 80_000, "{report}");
    for name in ["least_tokens_after", "most_tokens_after"] {
        assert!((30_000..=40_000).contains(&count(figures, name)), "{report}");
    }
    assert!(figures["cache_share"].as_f64().unwrap() >= 0.94, "{report}");
}

#[test]
fn auto_recall_takes_under_a_point_off_the_cached_share_of_a_long_coding_session() {
    let arguments = format!(
        "{} --join --context-window 200000 --strategy summary",
        CODING.map(|(name, _)| name).join(" ")
    );
    let Some((plain, recalling)) =
        replay(&arguments).zip(replay(&format!("{arguments} --set auto_recall=true")))
    else {
        return;
    };
    let [plain, recalling] =
        [plain, recalling].map(|report| report["strategies"][0]["cache_share"].as_f64().unwrap());
    assert!(recalling != plain && recalling > plain - 0.01, "{plain} and {recalling}");
}
