use super::*;

const CLAUDE_CODE: &str = include_str!("../../../../tests/transcripts/claude-code.jsonl");
const OPENCLAW: &str = include_str!("../../../../tests/transcripts/openclaw.jsonl");

fn outlines(text: &str) -> Vec<Vec<String>> {
    Transcript::parse(text).unwrap().conversations.iter().map(|items| outline(items)).collect()
}

fn claude_code_lines(keep: impl Fn(&str) -> bool) -> String {
    CLAUDE_CODE.split_inclusive('\n').filter(|line| keep(line)).collect()
}

#[test]
fn claude_codes_main_thread_comes_first_and_follows_the_branch_that_was_kept() {
    let main = vec![
        "Instructions: The shell is zsh.",
        "User: Which port does the café use?",
        "Model Grep: {}",
        "Model Task: {}",
        "Tool Grep: port = 8080",
        "Tool Task: It agrees.",
        "Model: 8080.",
        "User: Move it to 9090.",
        "Model: Moved.",
    ];
    let (first, second) =
        (vec!["User: Warm up.", "Model: Ready."], vec!["User: Check the proxy.", "Model: It agrees."]);
    assert_eq!(outlines(CLAUDE_CODE), [main, first, second]);

    let transcript = Transcript::parse(CLAUDE_CODE).unwrap();
    assert_eq!((transcript.skipped, transcript.abandoned), (1, 2));
    assert!(transcript.conversations.concat().iter().all(|item| item.timestamp().is_some()));
}

#[test]
fn a_file_that_is_all_sidechain_is_read() {
    let sidechains = claude_code_lines(|line| line.contains(r#""isSidechain": true"#));
    assert_eq!(outlines(&sidechains), outlines(CLAUDE_CODE)[1..]);
}

#[test]
fn a_lost_line_does_not_cut_off_what_came_before_it() {
    let mut expected = outlines(CLAUDE_CODE);
    expected[0].retain(|line| line != "Tool Task: It agrees.");
    assert_eq!(outlines(&claude_code_lines(|line| !line.contains(r#""uuid": "r2""#))), expected);
}

#[test]
fn lines_that_were_written_twice_count_once() {
    assert_eq!(outlines(&CLAUDE_CODE.repeat(2)), outlines(CLAUDE_CODE));
}

#[test]
fn openclaw_is_read_without_its_summary_or_the_reply_that_was_asked_for_again() {
    let items = only_conversation(OPENCLAW);
    let expected = [
        "User: Water the ferns.",
        "Model: ",
        r#"Model valve: {"open":true}"#,
        "Tool valve: It is stuck.",
        "Instructions: Rain is due.",
        "Model: The rain will do it.",
    ];
    assert_eq!(outline(&items), expected);
    assert_eq!(items[0].timestamp(), Some(SystemTime::UNIX_EPOCH + Duration::from_secs(1_700_000_000)));
}
