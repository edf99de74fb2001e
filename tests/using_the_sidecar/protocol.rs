//! JSON-RPC itself, and lines that are not quite that.

use serde_json::{Value, json};

use super::busy;
use crate::support::{Home, Sidecar, assert_contains};

#[test]
fn ids_come_back_as_they_were_written() {
    let home = Home::new();
    let mut sidecar = Sidecar::start(&home, "");
    for id in ["7", "-1.50", "123456789012345678901234567890", r#""é""#, "null"] {
        sidecar.write(format!("{{\"jsonrpc\":\"2.0\",\"id\":{id},\"method\":\"nothing\"}}\n"));
        assert_contains(&sidecar.line(), &format!(r#""id":{id},"error":{{"code":-32601"#));
    }
}

#[test]
fn a_bad_line_gets_the_standard_error_and_the_next_is_served() {
    let home = Home::new();
    let mut sidecar = Sidecar::start(&home, "");
    let too_long = vec![b'x'; (64 << 20) + 10];
    let deep = format!(
        r#"{{"jsonrpc":"2.0","id":1,"method":"open","params":{}{}}}"#,
        "[".repeat(9_999),
        "]".repeat(9_999)
    );
    let cases: [(&[u8], Value, i32); 11] = [
        (b"{", Value::Null, -32700),
        (b"\"\xff\"", Value::Null, -32700),
        (b"[]", Value::Null, -32600),
        (b"7", Value::Null, -32600),
        (&too_long, Value::Null, -32600),
        (br#"{"jsonrpc":"2.0","method":1}"#, Value::Null, -32600),
        (br#"{"jsonrpc":"2.0","id":{},"method":"shutdown"}"#, Value::Null, -32600),
        (br#"{"id":1,"method":"shutdown"}"#, json!(1), -32600),
        (br#"{"jsonrpc":"2.0","id":1,"method":"close","params":["s"]}"#, json!(1), -32602),
        (deep.as_bytes(), json!(1), -32602),
        (br#"{"jsonrpc":"2.0","id":1,"method":"close","params":{"session":"s"}}"#, json!(1), -32000),
    ];
    for (line, id, code) in cases {
        sidecar.write([line, b"\n"].concat());
        let answer = sidecar.answer();
        assert_eq!((&answer["id"], &answer["error"]["code"]), (&id, &json!(code)), "{answer}");
    }
    sidecar.open("s", json!({}));
}

#[test]
fn a_wrong_parameter_is_named() {
    let home = Home::new();
    let mut sidecar = Sidecar::start(&home, "");
    let mut open = json!({"api": "chat", "model": "m", "context_window": "big"});
    let wrong_type = r#"invalid_params: `context_window`: invalid type: string "big", expected u64"#;
    assert_eq!(sidecar.refusal("open", open.clone()), wrong_type);
    open["context_window"] = 1.into();
    assert_contains(&sidecar.refusal("open", open.clone()), "config: a context window is 512 to");
    open["tool"] = json!([]);
    assert_eq!(sidecar.refusal("open", open), "invalid_params: `tool` is not a parameter of this call");
}

#[test]
fn a_batch_is_answered_as_one_and_a_notification_not_at_all() {
    let home = Home::new();
    let mut sidecar = Sidecar::start(&home, "");
    let params = json!({"session": "s", "api": "chat", "model": "m", "context_window": 8_000});
    let open = json!({"jsonrpc": "2.0", "method": "open", "params": params});
    let close = json!({"jsonrpc": "2.0", "id": 1, "method": "close", "params": {"session": "s"}});
    let unknown = json!({"jsonrpc": "2.0", "method": "nothing"});

    sidecar.write(format!("{unknown}\n{}\n{}\n", json!([unknown]), json!([5, open, close, open])));

    let answers = sidecar.answer();
    assert_eq!(answers[0]["error"]["code"], -32600);
    assert_eq!(answers.as_array().unwrap()[1..], [json!({"jsonrpc": "2.0", "id": 1, "result": null})]);
    assert_eq!(sidecar.call("window_use", json!({"session": "s"}))["window"], 1);
}

#[test]
fn a_bom_crlf_blank_lines_and_half_an_emoji_are_taken() {
    let home = Home::new();
    let mut sidecar = Sidecar::start(&home, "");
    sidecar.open("s", json!({}));
    let begin =
        r#"{"jsonrpc":"2.0","method":"begin_turn","params":{"session":"s","input":"\ud83d\ude00 \ud83d"}}"#;

    sidecar.write(format!("\u{feff}{begin}\r\n\r\n  \n"));

    let request = sidecar.call("next_request", json!({"session": "s"}));
    assert_eq!(request["body"]["messages"][0]["content"], "😀 \u{fffd}");
}

#[test]
fn a_session_that_waits_keeps_its_order_holds_up_no_other_and_can_be_cancelled() {
    let home = Home::new();
    let mut sidecar = Sidecar::start(&home, "");
    sidecar.open("slow", json!({}));
    let request = sidecar.begin("slow", "Hello");
    sidecar.call("record_reply", busy("slow", &request));
    assert_contains(sidecar.told("message")[0].as_str().unwrap(), "again in 100.0 s");
    sidecar.send("next_request", json!({"session": "slow"}));
    sidecar.send("window_use", json!({"session": "slow"}));

    sidecar.open("quick", json!({}));
    assert_eq!(sidecar.begin("quick", "Hello")["purpose"], "turn");

    sidecar.send("cancel_turn", json!({"session": "slow"}));
    assert_eq!(sidecar.answer(), json!({"jsonrpc": "2.0", "id": "next_request", "result": null}));
    assert_eq!([0; 2].map(|_| sidecar.answer()["id"].clone()), ["window_use", "cancel_turn"]);
    assert_eq!(sidecar.told("failed"), [false]);
    assert_eq!(sidecar.told("cancelled"), [true]);
}

#[test]
fn a_tools_unknown_field_and_a_local_image_or_file_are_refused() {
    let home = Home::new();
    let mut sidecar = Sidecar::start(&home, "");
    let tool = json!({"name": "look", "description": "", "parameters": {}, "cached": true});
    let open = json!({"api": "chat", "model": "m", "context_window": 8_000, "tools": [tool]});
    assert_contains(&sidecar.refusal("open", open), "invalid_params: `tools`: unknown field `cached`");

    sidecar.open("s", json!({}));
    let begin = json!({"session": "s", "input": [{"image": "file:///x.png"}]});
    assert_contains(&sidecar.refusal("begin_turn", begin), "invalid_params: `input`: an image is");
    for url in ["file:///x.pdf", "/tmp/x.pdf", "file-1.pdf", "data:text/plain,x", ""] {
        let begin = json!({"session": "s", "input": [{"file": {"url": url}}]});
        assert_contains(&sidecar.refusal("begin_turn", begin), "invalid_params: `input`: a file's `url` is");
    }
}

#[test]
fn null_counts_as_left_out() {
    let home = Home::new();
    let mut sidecar = Sidecar::start(&home, "");
    sidecar.open("s", json!({}));
    for (name, value) in [("error", "refused"), ("body", r#"{"choices":[{"message":{"content":"Hi"}}]}"#)] {
        let mut answer = json!({
            "session": "s", "request": sidecar.begin("s", "Hello")["id"],
            "body": null, "status": null, "headers": null, "error": null, "unreachable": null,
        });
        answer[name] = value.into();
        sidecar.call("record_reply", answer);
    }
    sidecar.call("shutdown", Value::Null);
}
