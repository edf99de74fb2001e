//! One conversation, as many tools write it.

use serde_json::{Value, json};

use super::{Transcript, only_conversation, outline, said};

const QUESTION: &str = "Which port is staging on?";

#[track_caller]
fn assert_is_the_conversation(text: &str) {
    let transcript = Transcript::parse(text).unwrap();
    assert_eq!((transcript.skipped, transcript.unread), (0, 0), "{text}");
    let lines = outline(&only_conversation(text));
    let [request, call, result, answer] = lines.as_slice() else { panic!("{lines:?} from {text}") };
    let tool = if text.contains("\"action\"") { "run" } else { "shell" };
    assert!(request.starts_with("User: ") && request.contains(QUESTION), "{request}");
    assert_eq!(
        *call,
        format!(r#"Model {tool}: {{"command":"grep port staging.toml"}}"#).replace("\":\"", separator(call))
    );
    assert_eq!([result, answer], [&format!("Tool {tool}: port = 48213"), "Model: It is 48213."]);
}

/// Arguments that were recorded as a string keep their own spacing.
fn separator(call: &str) -> &'static str {
    if call.contains("\": \"") { "\": \"" } else { "\":\"" }
}

fn lines(records: &[Value]) -> String {
    records.iter().map(|record| format!("{record}\n")).collect()
}

#[test]
fn each_tools_least_file_is_a_request_a_call_its_result_and_an_answer() {
    for text in [
        include_str!("shapes/atif.json"),
        include_str!("shapes/cline.json"),
        include_str!("shapes/gemini-cli.json"),
        include_str!("shapes/inspect.json"),
        include_str!("shapes/langfuse.json"),
        include_str!("shapes/opencode.json"),
        include_str!("shapes/openhands.json"),
    ] {
        assert_is_the_conversation(text);
    }
}

#[test]
fn so_are_the_lists_of_vercel_bedrock_and_gemini() {
    let input = json!({"command": "grep port staging.toml"});
    let output = json!({"type": "text", "value": "port = 48213"});
    let rounds = [
        json!([
            {"role": "assistant", "content": [{"type": "tool-call", "toolCallId": "c", "toolName": "shell", "input": input}]},
            {"role": "tool", "content": [{"type": "tool-result", "toolCallId": "c", "toolName": "shell", "output": output}]},
        ]),
        json!([{"role": "assistant", "parts": [
            {"type": "step-start"},
            {"type": "tool-shell", "toolCallId": "c", "state": "output-available", "input": input, "output": "port = 48213"},
        ]}]),
        json!([
            {"role": "assistant", "content": [{"toolUse": {"toolUseId": "c", "name": "shell", "input": input}}]},
            {"role": "user", "content": [{"toolResult": {"toolUseId": "c", "content": [{"text": "port = 48213"}]}}]},
        ]),
        json!([
            {"role": "model", "parts": [{"functionCall": {"name": "shell", "args": input}}]},
            {"role": "user", "parts": [{"functionResponse": {"name": "shell", "response": {"output": "port = 48213"}}}]},
        ]),
    ];
    for round in rounds {
        let messages =
            [&[said("user", QUESTION)], &round.as_array().unwrap()[..], &[said("assistant", "It is 48213.")]];
        assert_is_the_conversation(&json!(messages.concat()).to_string());
    }
}

#[test]
fn gemini_clis_lines_are_read_as_their_last_rewrite_and_rewind_left_them() {
    let document: Value = include_str!("shapes/gemini-cli.json").parse().unwrap();
    let [request, round, answer] = [0, 1, 2].map(|index| document["messages"][index].clone());
    let header = json!({"sessionId": "s", "projectHash": "p"});
    let unfinished = json!({"id": "2", "type": "gemini", "content": ""});
    let wrong = json!({"id": "9", "type": "gemini", "content": "No idea."});
    let touched = json!({"$set": {"lastUpdated": "2026-01-01T00:00:00Z"}});
    assert_is_the_conversation(&lines(&[
        header,
        request,
        unfinished,
        round,
        touched,
        wrong,
        json!({"$rewindTo": "9"}),
        answer,
    ]));
}

#[test]
fn gemini_clis_own_masks_and_summaries_leave_the_conversation_as_it_was() {
    let document: Value = include_str!("shapes/gemini-cli.json").parse().unwrap();
    let [request, round, answer] = [0, 1, 2].map(|index| document["messages"][index].clone());
    let header = json!({"sessionId": "s", "projectHash": "p"});
    let masked = json!({"$patch": {"updates": [{"id": round["id"], "content": "[masked]"}]}});
    let snapshot = json!([{"text": "<state_snapshot>We read a file.</state_snapshot>"}]);
    let summary = json!({"id": "8", "type": "user", "content": snapshot});
    let removed = json!({"$patch": {"removeIds": [request["id"]], "orderIds": ["8", round["id"]]}});
    let thanks =
        json!({"id": "9", "type": "gemini", "content": "Got it. Thanks for the additional context!"});
    let quoting = lines(&[header.clone(), summary.clone(), answer.clone()]);
    assert_is_the_conversation(&lines(&[header, request, round, masked, summary, thanks, removed, answer]));
    assert_eq!(only_conversation(&quoting).len(), 2, "without a patch, it is the user's own request");
}

#[test]
fn an_exported_openclaw_branch_reads_as_its_session_does() {
    let entry = |id: &str, parent: &str, message| json!({"type": "message", "id": id, "parentId": parent, "message": message});
    let entries = [entry("a", "", said("user", "Why?")), entry("b", "a", said("assistant", "Because."))];
    let branch = json!({"header": {"type": "session"}, "leafId": "b", "entries": entries});
    assert_eq!(outline(&only_conversation(&branch.to_string())), ["User: Why?", "Model: Because."]);
}

#[test]
fn a_prompt_that_claude_code_queued_is_a_request_and_a_tasks_notice_is_not() {
    let queued = |id: &str, parent: &str, mode: &str, prompt: &str| {
        let attachment = json!({"type": "queued_command", "commandMode": mode, "prompt": prompt});
        json!({"type": "attachment", "uuid": id, "parentUuid": parent, "attachment": attachment})
    };
    let text = lines(&[
        json!({"type": "user", "uuid": "a", "message": said("user", "Fix it.")}),
        queued("b", "a", "task-notification", "A task ended."),
        queued("c", "b", "prompt", "And test it."),
        json!({"type": "assistant", "uuid": "d", "parentUuid": "c", "message": said("assistant", "Both done.")}),
    ]);
    let expected =
        ["User: Fix it.", "Instructions: A task ended.", "User: And test it.", "Model: Both done."];
    assert_eq!(outline(&only_conversation(&text)), expected);
}

#[test]
fn a_part_or_a_call_that_is_not_understood_draws_a_warning() {
    for odd in [
        json!({"role": "assistant", "content": [{"type": "hologram", "frames": 3}]}),
        json!({"role": "assistant", "parts": [{"executableCode": {"code": "1"}}]}),
        json!({"role": "assistant", "content": "", "tool_calls": [{"tool": "shell"}]}),
        json!({"role": "assistant", "content": "", "toolCalls": [{"name": "shell"}]}),
    ] {
        let transcript = Transcript::parse(&json!([said("user", "Go."), odd]).to_string()).unwrap();
        let warnings = transcript.warnings("a.json".as_ref());
        assert_eq!(warnings, ["left out 1 message part of a.json as of a kind that is not known"], "{odd}");
    }
}

#[test]
fn nothing_that_stands_beside_a_results_text_is_lost() {
    let image = json!({"inlineData": {"mimeType": "image/png", "data": "AAAA"}});
    let done = json!({"functionResponse": {"response": {"output": "Done."}}});
    let call = json!({"id": "c", "name": "read", "result": [done, {"text": "KEEP"}, image]});
    let result = |output| json!([{"role": "tool", "content": [{"type": "tool-result", "toolCallId": "c", "output": output}]}]);
    for file in [
        json!({"sessionId": "s", "projectHash": "p", "messages": [{"id": "1", "type": "gemini", "toolCalls": [call]}]}),
        json!([{"role": "tool", "tool_call_id": "c", "content": "KEEP", "error": {"message": "Too long."}}]),
        result(json!({"type": "json", "value": [{"url": "KEEP", "text": "a hit"}]})),
        json!([{"role": "user", "parts": [{"functionResponse": {"response": {"output": "x", "code": "KEEP"}}}]}]),
        json!([{"role": "assistant", "content": "KEEP", "parts": []}]),
    ] {
        let last = only_conversation(&file.to_string()).pop().unwrap();
        assert!(last.text().contains("KEEP") && !last.text().contains("AAAA"), "{file}: {last:?}");
    }
}

#[test]
fn an_image_is_no_text_and_instructions_beside_a_list_are_kept() {
    let image = json!({"image": {"format": "png", "source": {"bytes": "AAAA"}}});
    let file = json!({
        "systemInstruction": {"parts": [{"text": "Be brief."}]},
        "messages": [{"role": "user", "content": [{"text": "Look."}, image]}],
    });
    let items = only_conversation(&file.to_string());
    assert_eq!(outline(&items), ["Instructions: Be brief.", "User: Look."]);
    assert!(items[1].estimated_tokens() > 1_000);
}

#[test]
fn gemini_clis_own_compaction_erases_nothing() {
    let message = |id: &str, kind: &str, content: &str| json!({"id": id, "type": kind, "content": content});
    let compacted =
        [message("9", "user", "<state_snapshot>x</state_snapshot>"), message("2", "gemini", "Cut.")];
    let text = lines(&[
        json!({"sessionId": "s", "projectHash": "p"}),
        message("1", "user", "Why?"),
        message("2", "gemini", "Because."),
        json!({"$set": {"messages": compacted}}),
    ]);
    assert_eq!(outline(&only_conversation(&text)), ["User: Why?", "Model: Because."]);
}
