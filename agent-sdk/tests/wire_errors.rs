//! What each server's errors are taken to mean.

use serde_json::{Value, json};
use transom_sdk::{Api, StopReason};

use crate::support::*;

fn kind(status: u16, error: &Value) -> &'static str {
    let error = Api::Anthropic.decode(status, &json!({"error": error}).to_string()).unwrap_err();
    match (error.is_overflow(), error.is_stale_block(), error.is_transient()) {
        (true, ..) => "overflow",
        (_, true, _) => "stale block",
        (.., true) => "transient",
        _ if error.is_refused() => "refused",
        _ => "fatal",
    }
}

#[test]
fn errors_are_sorted_by_what_would_cure_them() {
    let detailed = |code: &str| json!({"message": "No.", "details": {"error_code": code}});
    let cases = [
        (400, json!({"message": "prompt is too long: 9 tokens > 8 maximum"}), "overflow"),
        (400, json!({"message": "input length and `max_tokens` exceed context limit"}), "overflow"),
        (400, json!({"code": 400, "type": "exceed_context_size_error", "message": "No."}), "overflow"),
        (500, json!("the prompt is longer than the context length"), "overflow"),
        (200, json!({"code": "context_length_exceeded"}), "overflow"),
        (429, json!({"message": "The prompt is too long for your tokens per minute"}), "transient"),
        (200, json!({"code": "rate_limit_exceeded", "message": "Too many tokens"}), "transient"),
        (529, detailed("compaction_unavailable"), "transient"),
        (400, detailed("compaction_signature_invalid"), "stale block"),
        (
            400,
            json!({"message": "messages.1.content.0: Invalid `signature` in `thinking` block"}),
            "stale block",
        ),
        (
            400,
            json!({"message": "The encrypted content for item rs_1 could not be verified."}),
            "stale block",
        ),
        (429, detailed("workspace_spend_limit_reached"), "fatal"),
        (200, json!({"code": "insufficient_quota"}), "fatal"),
        (413, json!({"type": "request_too_large", "message": "Too many bytes"}), "refused"),
    ];

    for (status, error, expected) in cases {
        assert_eq!(kind(status, &error), expected, "{status} {error}");
    }
}

#[test]
fn running_out_of_window_is_an_overflow_only_if_nothing_was_written() {
    let decode = |content: Value| {
        let body = json!({"content": content, "stop_reason": "model_context_window_exceeded"});
        Api::Anthropic.decode(200, &body.to_string())
    };

    assert!(decode(json!([])).unwrap_err().is_overflow());
    assert_eq!(decode(json!([{"type": "text", "text": "So"}])).unwrap().stop(), StopReason::Length);
}

#[test]
fn a_long_message_is_never_cut_in_the_middle_of_a_key() {
    for words in 50..150 {
        let body = format!("{}plum-0123-4567-89ab-cdef is wrong", "no ".repeat(words));

        let message = Api::Chat.decode(401, &body).unwrap_err().to_string();

        assert_eq!(message.contains("plum"), message.contains("cdef"), "{message}");
    }
}

#[tokio::test]
async fn an_overflow_in_any_servers_words_teaches_the_window_that_it_states() {
    let said = |message: &str| json!({"error": {"message": message}});
    let wrapped =
        |raw: Value| json!({"error": {"message": "Provider returned error", "metadata": {"raw": raw}}});
    let anthropic = said("prompt is too long: 7100 tokens > 7000 maximum");
    let bodies = [
        said("This model's maximum prompt length is 7000 but the request contains 7100 tokens."),
        said("Invalid request: Your request exceeded model token limit: 7000 (requested: 7100)"),
        said("The input (7100 tokens) is longer than the model's context length (7000 tokens)."),
        said("Prompt contains 7100 tokens, too large for model with 7000 maximum context length"),
        said("Input tokens exceed the configured limit of 7,000 tokens."),
        said("Range of input length should be [1, 7000]"),
        json!([said("The input token count (7100) exceeds the maximum number of tokens allowed (7000).")]),
        wrapped(anthropic.to_string().into()),
        wrapped(anthropic),
        wrapped("This model's maximum context length is 7000 tokens".into()),
    ];

    for body in bodies {
        let mut host = Host::new(plain).await;
        let refusal = Api::Chat.decode(400, &body.to_string());

        host.turn("Fix it.", then_done(reads(3, 900).into_iter().chain([refusal]))).await;

        let events = format!("{:?}", host.recorder.events());
        assert!(host.window() == 2 && events.contains("its window is 7000 tokens"), "{body}");
    }
}

#[test]
fn a_server_that_refuses_a_field_of_its_own_has_a_stale_block() {
    for message in [
        "Corrupted thought signature.",
        "'messages.2' : for 'role:assistant' the following must be satisfied[(property 'x' is unsupported)]",
    ] {
        assert_eq!(kind(400, &json!({"message": message})), "stale block");
    }
}
