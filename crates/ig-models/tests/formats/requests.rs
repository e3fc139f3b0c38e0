//! What is protected in a request, and what stays.

use std::sync::Arc;

use ig_models::{Api, Error};
use ig_privacy::files::base64::{decode_base64, encode_base64};
use ig_privacy::{ABOUT_PLACEHOLDERS as NOTE, Secrets};
use pollster::block_on;
use serde_json::{Value, json};

use crate::harness::{INES, chat, conversation, protect, sent};

const PNG: &[u8] = b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR\0\0\0\x01\0\0\0\x01\x08\x06\0\0\0";

/// Checks that each `@@` is protected when it is an address, and that nothing else changes.
#[track_caller]
fn assert_protects(api: Api, request: &Value) {
    let with = |text: &str| request.to_string().replace("@@", text);
    let exchange = block_on(conversation().protect(api, &with("jo.baker@example.com"))).unwrap();
    let without_note = exchange.request.replace(&format!("\\n\\n{NOTE}"), "");
    assert_ne!(without_note, exchange.request);
    assert_eq!(without_note, with("[EMAIL_2]"));
}

#[test]
fn chat_completions() {
    let tools = json!([{"type": "function", "function": {"name": "Ines", "parameters": {
        "properties": {"email": {"type": "string"}, "password": {"type": "string"}}}}}]);
    let request = json!({
        "model": "gpt-4o-2024-08-06", "seed": 4111111111111111_u64, "tools": tools, "user": "@@",
        "prompt_cache_key": "c8f1e2d3a4b5968778695a4b3c2d1e0f", "max_new_tokens": 2048,
        "metadata": {"owner": "@@", "@@": "key"}, "stop": ["@@"], "novel": [{"deep": "@@"}],
        "prediction": {"type": "content", "content": "@@"},
        "response_format": {"type": "json_schema", "json_schema": {"name": "Okafor"}},
        "messages": [
            {"role": "system", "content": "Serve @@"},
            {"role": "user", "novel": "@@", "content": [
                {"type": "text", "text": "I am @@", "novel": {"id": "@@"}},
                {"type": "image_url", "image_url": {"url": "https://x.example/a?to=@@"}},
                {"type": "novel", "name": "@@", "detail": "@@", "signature": "@@", "id": "@@", "tools": ["@@"]}]},
            {"role": "assistant", "content": null, "refusal": "@@", "tool_calls": [
                {"id": "call_536-90-4399", "type": "function",
                 "function": {"name": "Ines", "arguments": "{\"to\": \"@@\"}"},
                 "extra_content": {"google": {"thought_signature": "sk-a1B2c3D4e5F6g7H8i9J0k1L2m3"}}}]},
            {"role": "tool", "tool_call_id": "call_536-90-4399", "name": "Ines", "content": "@@"},
        ],
    });
    assert_protects(Api::ChatCompletions, &request);
}

#[test]
fn responses() {
    let request = json!({
        "model": "m", "instructions": "Serve @@", "previous_response_id": "resp_536-90-4399",
        "prompt": {"id": "pmpt_1", "variables": {"who": "@@"}}, "store": false,
        "reasoning": {"effort": "low", "summary": "auto"}, "include": ["reasoning.encrypted_content"],
        "text": {"format": {"type": "json_schema", "name": "Okafor", "schema": {}}},
        "input": [
            {"role": "user", "content": [{"type": "input_text", "text": "@@"},
                {"type": "input_file", "file_id": "file-536-90-4399", "filename": "@@"}]},
            {"type": "reasoning", "id": "rs_1", "encrypted_content": "Ines 536-90-4399",
             "summary": [{"type": "summary_text", "text": "@@"}]},
            {"type": "function_call", "call_id": "c", "name": "Ines", "arguments": "{\"a\":\"@@\"}"},
            {"type": "function_call_output", "call_id": "c", "output": "@@"},
            {"type": "custom_tool_call", "call_id": "d", "name": "Ines", "input": "@@"},
            {"type": "shell_call", "call_id": "e", "action": {"commands": ["mail @@"]}},
            {"type": "shell_call_output", "call_id": "e", "output": [{"stdout": "@@"}]},
            {"type": "message", "role": "assistant", "id": "msg_1",
             "content": [{"type": "output_text", "text": "@@", "annotations": []}]},
        ],
    });
    assert_protects(Api::Responses, &request);
    assert_protects(Api::Responses, &json!({"instructions": "", "input": "I am @@"}));
}

#[test]
fn messages_and_their_token_count() {
    let request = json!({
        "model": "m", "max_tokens": 1024, "system": "Serve @@", "metadata": {"user_id": "@@"},
        "thinking": {"type": "enabled", "budget_tokens": 536904399},
        "messages": [
            {"role": "user", "content": [
                {"type": "document", "title": "@@", "citations": {"enabled": true},
                 "source": {"type": "text", "media_type": "text/plain", "data": "@@"}},
                {"type": "search_result", "source": "@@", "content": [{"type": "text", "text": "@@"}]},
                {"type": "text", "text": "@@", "cache_control": {"type": "ephemeral", "ttl": "1h"}}]},
            {"role": "assistant", "content": [
                {"type": "thinking", "thinking": "Maybe Ines Okafor", "signature": "Ines"},
                {"type": "thinking", "thinking": "@@", "signature": ""},
                {"type": "redacted_thinking", "data": "Ines Okafor"},
                {"type": "tool_use", "id": "toolu_1", "name": "Ines", "input": {"id": "@@"}}]},
            {"role": "user", "content": [
                {"type": "tool_result", "tool_use_id": "toolu_1", "content": "@@"},
                {"type": "tool_result", "tool_use_id": "toolu_2", "content": [{"type": "text", "text": "@@"}]}]},
        ],
    });
    assert_protects(Api::Messages, &request);
    assert_protects(Api::CountTokens, &request);
}

#[test]
fn the_note_is_added_once_in_every_shape() {
    let part = json!({"type": "text", "text": NOTE});
    let user = json!({"role": "user", "content": "Hi"});
    let chat_sent =
        |messages| sent(&conversation(), Api::ChatCompletions, &json!({"messages": messages}));
    assert_eq!(
        chat_sent(json!([user]))["messages"],
        json!([{"role": "system", "content": NOTE}, user])
    );
    let parts = json!([{"role": "developer", "content": []}]);
    assert_eq!(chat_sent(parts)["messages"][0]["content"], json!([part]));
    assert_eq!(sent(&conversation(), Api::Responses, &json!({})), json!({"instructions": NOTE}));
    let request = json!({"system": [{"type": "text", "text": INES}]});
    let system = json!([{"type": "text", "text": "[EMAIL_1]"}, part]);
    assert_eq!(sent(&conversation(), Api::Messages, &request)["system"], system);
    assert_eq!(sent(&conversation(), Api::Messages, &json!({"system": null}))["system"], NOTE);
}

#[test]
fn a_key_says_what_an_unknown_field_or_a_result_holds() {
    let request = json!({"customer_ssn": 219099999, "messages": [
        {"role": "user", "name": "Okafor", "content": "Hi"},
        {"role": "tool", "content": "{\"last_name\": \"Zed\"}"}]});
    let sent = sent(&conversation(), Api::ChatCompletions, &request);
    assert_eq!(sent["customer_ssn"], "[US_SSN_2]");
    assert_eq!(sent["messages"][1]["name"], "PERSON_2");
    assert_eq!(sent["messages"][2]["content"], "{\"last_name\": \"[PERSON_4]\"}");
}

#[test]
fn an_attachment_is_judged_by_its_bytes() {
    let text = encode_base64(format!("name,email\nJo,{INES}\n").as_bytes());
    let image = format!("data:image/png;base64,{}", encode_base64(PNG));
    let signed = "http://10.0.0.7/a.png?X-Amz-Credential=AKIAQ3EGRW7XK2M5T4ZB%2F20260101%2Fs3&\
                  X-Amz-Signature=9f86d081884c7d659a2feaa0c55ad015a3bf4f1b2b0b822cd15d6c15b0f00a08";
    let request = json!({"messages": [{"role": "system", "content": ""}, {"role": "user", "content": [
        {"type": "file", "file": {"file_data": format!("data:application/pdf;base64,{text}")}},
        {"type": "document", "source": {"type": "base64", "data": text}},
        {"type": "input_file", "file_data": format!("data:text/plain,to {INES}")},
        {"type": "image_url", "image_url": {"url": image}},
        {"type": "image_url", "image_url": {"url": signed}}]}]});
    let sent = sent(&conversation(), Api::ChatCompletions, &request);
    let parts = &sent["messages"][1]["content"];
    let file = parts[1]["source"]["data"].as_str().unwrap();
    assert_eq!(decode_base64(file).unwrap(), b"name,email\n[PERSON_4],[EMAIL_1]\n");
    assert_eq!(parts[0]["file"]["file_data"], format!("data:application/pdf;base64,{file}"));
    assert_eq!(parts[2]["file_data"], "data:text/plain,to [EMAIL_1]");
    assert_eq!(parts[3]["image_url"]["url"], image);
    assert_eq!(parts[4]["image_url"]["url"], signed);

    let variables = json!({"file": {"type": "input_file", "file_data": text}});
    let exchange =
        protect(&conversation(), Api::Responses, &json!({"prompt": {"variables": variables}}));
    assert!(exchange.request.contains(file));

    let strict = conversation().refusing_binary();
    let refused = block_on(strict.protect(Api::ChatCompletions, &request.to_string()));
    assert!(matches!(refused, Err(Error::Binary)));
}

#[test]
fn what_cannot_be_read_is_refused() {
    let broken_file =
        r#"{"input":[{"content":[{"type":"input_file","file_data":"data:a/b;base64,@@@@"}]}]}"#;
    for body in ["", "[]", "{", "{}\n{}", "{\"a\":\"\\x\"}", &"[".repeat(100_000), broken_file] {
        let outcome = block_on(conversation().protect(Api::Responses, body));
        assert!(matches!(outcome, Err(Error::Request(_))), "{body:.20}");
    }
}

#[test]
fn named_secrets_are_blocked_in_both_directions() {
    let secrets = Arc::new(Secrets::new(["s3cr3t-k3y".into()]).unwrap());
    let conversation = conversation().blocking(secrets);
    let mut request = chat(&[("user", "xs3cr3t-k3y")]);
    request["tools"] = json!(["s3cr3t-k3y"]);
    assert!(!protect(&conversation, Api::ChatCompletions, &request).request.contains("s3cr3t"));
    let error = block_on(conversation.protect_error(&format!("<p>s3cr3t-k3y of {INES}</p>")));
    assert_eq!(error.unwrap(), "<p>[BLOCKED_SECRET] of [EMAIL_1]</p>");
}
