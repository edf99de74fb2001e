use std::path::PathBuf;

use tempfile::TempDir;

use super::*;
use crate::transcript::files::Files;

const FIRST: &str = "2026/03/01/rollout-2026-03-01T23-59-00-t.jsonl";
const SECOND: &str = "2026/03/02/rollout-2026-03-02T00-01-00-t_e1.jsonl";
const THIRD: &str = "2026/03/02/rollout-2026-03-02T00-02-00-t_e2.jsonl";

fn request(text: &str) -> Value {
    json!({"type": "response_item", "payload": {"type": "message", "role": "user", "content": text}})
}

/// `base` is the file that this one continues, and the first ordinal that it withdraws.
fn write(sessions: &TempDir, name: &str, base: Option<(&str, u64)>, requests: &[&str]) -> PathBuf {
    let history_base =
        base.map(|(id, end)| json!({"thread_id": id, "end_ordinal_exclusive": end, "end_byte_offset": 0}));
    let meta = json!({"type": "session_meta", "payload": {"id": "t", "history_base": history_base}});
    let records = [meta].into_iter().chain(requests.iter().map(|text| request(text)));
    let mut text = String::new();
    for (mut record, ordinal) in records.zip(base.map_or(0, |(_, end)| end)..) {
        record["ordinal"] = ordinal.into();
        text += &format!("{record}\n");
    }
    let path = sessions.path().join(name);
    std::fs::create_dir_all(path.parent().unwrap()).unwrap();
    std::fs::write(&path, text).unwrap();
    path
}

fn requests(transcript: &Transcript) -> Vec<String> {
    transcript.conversations.concat().iter().map(|item| item.text().into_owned()).collect()
}

#[test]
fn each_file_of_an_edited_thread_reads_as_its_last_edit_left_it() {
    let sessions = TempDir::new().unwrap();
    let first = write(&sessions, FIRST, None, &["a", "withdrawn", "withdrawn"]);
    let second = write(&sessions, SECOND, Some(("t", 2)), &["b", "withdrawn"]);
    let third = write(&sessions, THIRD, Some(("e1", 4)), &["c"]);

    for path in [&first, &second, &third] {
        let transcript = Transcript::read(path).unwrap();
        assert_eq!(requests(&transcript), ["a", "b", "c"]);
        assert_eq!(transcript.abandoned, 3);
        assert!(transcript.warnings(path)[0].contains("t_e2.jsonl"));
    }
}

#[test]
fn a_folder_holds_an_edited_thread_once() {
    let sessions = TempDir::new().unwrap();
    write(&sessions, FIRST, None, &["a", "withdrawn"]);
    write(&sessions, SECOND, Some(("t", 2)), &["b"]);

    let files = Files::read(&[sessions.path().to_owned()], |_| Box::new(|_| ())).unwrap();

    let read = Vec::from_iter(files.transcripts.iter().map(|(_, transcript)| requests(transcript)));
    assert_eq!(read, [["a", "b"]]);
    assert_eq!(files.skipped, 0);
}

#[test]
fn an_edit_of_the_first_prompt_leaves_nothing_of_the_first_file() {
    let sessions = TempDir::new().unwrap();
    let first = write(&sessions, FIRST, None, &["withdrawn"]);
    write(&sessions, SECOND, None, &["a"]);

    assert_eq!(requests(&Transcript::read(&first).unwrap()), ["a"]);
}

#[test]
fn an_edit_whose_base_is_missing_or_itself_is_read_alone() {
    let sessions = TempDir::new().unwrap();
    let second = write(&sessions, SECOND, Some(("t", 2)), &["b"]);
    let transcript = Transcript::read(&second).unwrap();
    assert_eq!(requests(&transcript), ["b"]);
    assert!(transcript.warnings(&second)[0].contains("lacks its start"));

    write(&sessions, SECOND, Some(("e1", 2)), &["b"]);
    assert_eq!(requests(&Transcript::read(&second).unwrap()), ["b"]);
}

#[test]
fn an_older_codex_withdraws_turns_within_one_file() {
    let undo = json!({"type": "event_msg", "payload": {"type": "thread_rolled_back", "num_turns": 2}});
    let records = json!([request("a"), request("withdrawn"), request("withdrawn"), undo, request("b")]);

    assert_eq!(requests(&Transcript::parse(&records.to_string()).unwrap()), ["a", "b"]);
}
