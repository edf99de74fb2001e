use super::*;

fn call(id: &str) -> Item {
    Item::tool_call(ToolCall::new(id, "ls", "{}"))
}

fn result(id: &str, text: &str) -> Item {
    Item::tool_output(id, "ls", text.into())
}

fn system(text: &str) -> Item {
    Item::message(Role::System, vec![Part::Text(text.to_owned())])
}

/// The results of each reply of the first turn.
fn results(script: &Script) -> Vec<Vec<String>> {
    let texts = |step: &Step| step.results().map(|result| result.text().into_owned()).collect();
    script.turns[0].steps.iter().map(texts).collect()
}

#[test]
fn a_result_answers_the_nearest_call_with_its_id() {
    let first_reply = [Item::user("Go"), call("a"), call("b"), result("b", "one")];
    let script = Script::new([&first_reply[..], &[call("a"), result("a", "two")]].concat());
    assert_eq!(results(&script), [vec![NO_RESULT, "one"], vec!["two"]]);
}

#[test]
fn a_command_moves_out_of_the_text_into_the_call_that_its_result_lacks() {
    let said = Item::assistant("Let me look.\n```bash\nls -la\n```");
    let script = Script::new(vec![Item::user("Go"), said, result("", "a.txt")]);
    let call = Item::tool_call(ToolCall::new("", "host_ls", r#"{"command":"ls -la"}"#));
    assert_eq!(script.turns[0].steps[0].reply, [Item::assistant("Let me look.\n"), call]);
    assert_eq!(results(&script), [["a.txt"]]);
}

#[test]
fn a_recording_that_starts_with_a_result_keeps_it() {
    let script = Script::new(vec![result("gone", "a.txt"), Item::assistant("One file.")]);
    assert_eq!(results(&script), [vec!["a.txt"], vec![]]);
}

#[test]
fn late_context_goes_in_once_with_the_next_result() {
    let (rules, hurry) = (system("Be brief."), system("Hurry."));
    let script =
        Script::new(vec![rules.clone(), Item::user("Go"), call("a"), rules, hurry, result("a", "one")]);
    assert_eq!(script.instructions, "Be brief.");
    assert_eq!(results(&script), [["one\nHurry."]]);
}

#[test]
fn words_spoken_while_a_result_was_due_do_not_end_the_turn() {
    let calls = [Item::user("Go"), call("a"), call("b"), result("a", "one")];
    let rest = [Item::assistant("Waiting."), result("b", "two"), Item::assistant("Done.")];
    let script = Script::new([&calls[..], &rest].concat());
    assert_eq!(results(&script), [vec!["one", "two"], vec![]]);
}

#[test]
fn joined_conversations_bring_their_instructions_once() {
    let script = |rules| Script::new(vec![system(rules), Item::user("Go"), Item::assistant("Done.")]);
    let joined = Script::join(["Be brief.", "Hurry.", "Hurry.", "Be brief."].map(script));
    let request = |turn: &Turn| Item::message(Role::User, turn.request.clone()).text().into_owned();
    assert_eq!(joined.instructions, "Be brief.");
    assert_eq!(joined.turns.iter().map(request).collect::<Vec<_>>(), ["Go", "Hurry.\nGo", "Go", "Go"]);
}

#[test]
fn an_answer_that_says_nothing_gets_words_so_that_its_turn_does_not_fail() {
    let script = Script::new(vec![Item::user("Hi"), Item::assistant(" "), Item::user("Hi?"), call("a")]);
    let last_words = script.turns.iter().map(|turn| turn.steps[0].reply.last().unwrap().text() == NO_ANSWER);
    assert_eq!(Vec::from_iter(last_words), [true, false]);
}
