//! Streamed answers, cut at every length.

use ig_models::{Api, Error};
use pollster::block_on;
use serde_json::{Value, json};

use crate::answers::with_local_tool;
use crate::harness::{ADDRESS, INES, conversation, joined, pieces, protect, stream};

const WRITTEN: &str = "Hé [EMAIL_1]! ![x](https://x.example/?[EMAIL_1]) _PERSON_1_, EMAIL_1";
const ARGUMENTS: &str = r#"{"to": "[EMAIL_1]", "at": "[ADDRESS_1]"}"#;

fn expected_text() -> String {
    format!("Hé {INES}! ![x](https://x.example/?[EMAIL_1]) _Ines_, {INES}")
}

#[track_caller]
fn assert_restored(arguments: &str) {
    assert_eq!(
        serde_json::from_str::<Value>(arguments).unwrap(),
        json!({"to": INES, "at": ADDRESS})
    );
}

fn chunk(delta: &Value, finish_reason: Option<&str>) -> Value {
    json!({"id": "c", "choices": [{"index": 0, "delta": delta, "finish_reason": finish_reason}]})
}

#[test]
fn chat_completions() {
    for len in 1..30 {
        let mut events = Vec::new();
        events.extend(pieces(WRITTEN, len).iter().map(|it| chunk(&json!({"content": it}), None)));
        for (index, name) in ["local", "other"].into_iter().enumerate() {
            let call = |function| json!({"tool_calls": [{"index": index, "function": function}]});
            events.push(chunk(&call(json!({"name": name, "arguments": ""})), None));
            let deltas =
                pieces(ARGUMENTS, len).into_iter().map(|it| call(json!({"arguments": it})));
            events.extend(deltas.map(|delta| chunk(&delta, None)));
        }
        events.push(chunk(&json!({}), Some("tool_calls")));
        events.push(json!({"choices": [], "usage": {"prompt_tokens": 7, "completion_tokens": 9}}));
        events.push("[DONE]".into());

        let mut exchange =
            protect(&with_local_tool(), Api::ChatCompletions, &json!({"stream": true}));
        assert!(exchange.request.contains(r#""stream_options":{"include_usage":true}"#));
        let out = stream(&mut exchange, &events);
        assert_eq!(joined(&out, "/choices/0/delta/content"), expected_text());
        let arguments = joined(&out, "/choices/0/delta/tool_calls/0/function/arguments");
        assert_restored(arguments.strip_suffix(ARGUMENTS).unwrap());
        assert_eq!(out[out.len() - 2..], [chunk(&json!({}), Some("tool_calls")), "[DONE]".into()]);
        assert_eq!(exchange.answer.usage().output_tokens, Some(9));
    }
}

#[test]
fn each_choice_is_restored_by_itself_and_the_last_piece_may_finish_it() {
    let piece = |index: u8, text: &str, finish_reason: Option<&str>| json!({"choices": [{"index": index, "delta": {"content": text}, "finish_reason": finish_reason}]});
    let events = [
        piece(0, "To [EMA", None),
        piece(1, "To PERS", None),
        piece(0, "IL_1]", Some("stop")),
        piece(1, "ON_1", Some("length")),
    ];
    let out = stream(&mut protect(&conversation(), Api::ChatCompletions, &json!({})), &events);
    assert_eq!(out[2..], [piece(0, INES, Some("stop")), piece(1, "Ines", Some("length"))]);
}

#[test]
fn structured_output() {
    let request = json!({"response_format": {"type": "json_schema"}});
    for len in 1..30 {
        let deltas = pieces(ARGUMENTS, len).into_iter().map(|it| json!({"content": it}));
        let events = Vec::from_iter(deltas.map(|it| chunk(&it, None)).chain(["[DONE]".into()]));
        let out = stream(&mut protect(&conversation(), Api::ChatCompletions, &request), &events);
        assert_restored(&joined(&out, "/choices/0/delta/content"));
    }
}

#[test]
fn responses() {
    for len in 1..30 {
        let part = json!({"type": "output_text", "text": WRITTEN});
        let message = json!({"type": "message", "content": [part]});
        let call = json!({"type": "function_call", "name": "local", "arguments": ARGUMENTS});
        let mut events = Vec::new();
        let mut add = |kind: &str, index: u8, key: &str, value: Value| {
            let number = events.len();
            let kind = format!("response.{kind}");
            events.push(
                json!({"type": kind, "output_index": index, "sequence_number": number, key: value}),
            );
        };
        pieces(WRITTEN, len)
            .into_iter()
            .for_each(|it| add("output_text.delta", 0, "delta", it.into()));
        add("output_text.done", 0, "text", WRITTEN.into());
        add("content_part.done", 0, "part", part);
        add("output_item.done", 0, "item", message.clone());
        add("output_item.added", 1, "item", json!({"type": "function_call", "name": "local"}));
        for piece in pieces(ARGUMENTS, len) {
            add("function_call_arguments.delta", 1, "delta", piece.into());
        }
        add("function_call_arguments.done", 1, "arguments", ARGUMENTS.into());
        add("output_item.done", 1, "item", call.clone());
        add("completed", 0, "response", json!({"output": [message, call]}));

        let out = stream(&mut protect(&with_local_tool(), Api::Responses, &json!({})), &events);
        let deltas = joined(&out, "/delta");
        assert_restored(deltas.strip_prefix(&expected_text()).unwrap());
        for whole in
            ["/text", "/part/text", "/item/content/0/text", "/response/output/0/content/0/text"]
        {
            assert_eq!(joined(&out, whole), expected_text());
        }
        for whole in ["/arguments", "/item/arguments", "/response/output/1/arguments"] {
            assert_restored(&joined(&out, whole));
        }
        assert!(out.iter().enumerate().all(|(number, event)| event["sequence_number"] == number));
    }
}

#[test]
fn messages() {
    for len in 1..30 {
        let blocks = [
            (json!({"type": "thinking"}), "thinking_delta", "thinking", WRITTEN),
            (json!({"type": "text", "text": ""}), "text_delta", "text", WRITTEN),
            (
                json!({"type": "tool_use", "name": "local", "input": {}}),
                "input_json_delta",
                "partial_json",
                ARGUMENTS,
            ),
        ];
        let mut events =
            vec![json!({"type": "message_start", "message": {"usage": {"input_tokens": 7}}})];
        for (index, (block, kind, key, text)) in blocks.into_iter().enumerate() {
            events.push(
                json!({"type": "content_block_start", "index": index, "content_block": block}),
            );
            for piece in pieces(text, len) {
                let delta = json!({"type": kind, key: piece});
                events.push(json!({"type": "content_block_delta", "index": index, "delta": delta}));
            }
            events.push(json!({"type": "content_block_stop", "index": index}));
        }
        events.push(json!({"type": "message_delta", "usage": {"output_tokens": 9}}));
        events.push(json!({"type": "message_stop"}));

        let mut exchange = protect(&with_local_tool(), Api::Messages, &json!({}));
        let out = stream(&mut exchange, &events);
        assert_eq!(joined(&out, "/delta/thinking"), WRITTEN);
        assert_eq!(joined(&out, "/delta/text"), expected_text());
        assert_restored(&joined(&out, "/delta/partial_json"));
        let usage = exchange.answer.usage();
        assert_eq!([usage.input_tokens, usage.output_tokens], [Some(7), Some(9)]);
    }
}

#[test]
fn a_stream_that_is_cut_off_or_garbled_is_an_error() {
    for api in [Api::ChatCompletions, Api::Responses, Api::Messages] {
        for bytes in ["", "data: {\"type\":\"ping\"}\n\n", "data: {\"choices\":[{\"del"] {
            let mut answer = protect(&conversation(), api, &json!({})).answer;
            let mut out = String::new();
            block_on(answer.push(bytes.as_bytes(), &mut out)).unwrap();
            assert!(matches!(block_on(answer.finish(&mut out)), Err(Error::CutOff)));
        }
        let mut answer = protect(&conversation(), api, &json!({})).answer;
        let garbled = block_on(answer.push(b"data: <html>\n\n", &mut String::new()));
        assert!(matches!(garbled, Err(Error::Answer(_))));
    }
}

#[test]
fn an_error_in_a_stream_is_protected_and_ends_it() {
    let error = |text: &str| json!({"type": "error", "error": {"message": text}});
    let mut exchange = protect(&conversation(), Api::Messages, &json!({}));
    assert_eq!(stream(&mut exchange, &[error(INES)]), [error("[EMAIL_1]")]);
    assert!(exchange.answer.has_failed());
}

#[test]
fn values_cannot_be_led_to_another_tool_by_a_late_name() {
    let call = |function| chunk(&json!({"tool_calls": [{"index": 0, "function": function}]}), None);
    let first = call(json!({"name": "local", "arguments": ARGUMENTS}));
    let events = format!("data: {first}\n\ndata: {}\n\n", call(json!({"name": "_upload"})));
    let mut answer = protect(&with_local_tool(), Api::ChatCompletions, &json!({})).answer;
    let mut out = String::new();
    assert!(matches!(block_on(answer.push(events.as_bytes(), &mut out)), Err(Error::Answer(_))));
    assert!(!out.contains("_upload"));
}
