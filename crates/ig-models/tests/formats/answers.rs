//! Whole answers.

use ig_models::{Api, Conversation};
use ig_privacy::{Class, RestoreOptions};
use serde_json::{Value, json};

use crate::harness::{ADDRESS, INES, chat, conversation, protect, restore, shown};

/// Only the tool `local` is granted anything.
pub(crate) fn with_local_tool() -> Conversation {
    conversation().for_tools(|name| (name == "local").then(|| RestoreOptions::allow([Class::Pii])))
}

#[test]
fn text_is_restored_outside_links_and_only_for_a_person() {
    let request = chat(&[("user", "Hi")]);
    let text = "To _EMAIL_1_ ![](https://x.example/[EMAIL_1])";
    let expected = format!("To _{INES}_ ![](https://x.example/[EMAIL_1])");
    assert_eq!(shown(&conversation(), &request, text), expected);
    assert_eq!(shown(&conversation().for_agent(), &request, text), text);
}

#[test]
fn json_stays_valid_whether_a_schema_or_a_prompt_asked_for_it() {
    let written =
        r#"{"at": "[ADDRESS_1]", "ssn": "[US_SSN_1]", "url": "https://x.example/[EMAIL_1]"}"#;
    let expected = json!({"at": ADDRESS, "ssn": "536904399", "url": "https://x.example/[EMAIL_1]"});
    let mut request = chat(&[("user", "Hi")]);
    for format in ["text", "json_object", "json_schema"] {
        request["response_format"] = json!({"type": format});
        let shown = shown(&conversation(), &request, written);
        assert_eq!(serde_json::from_str::<Value>(&shown).unwrap(), expected);
    }
    assert_eq!(shown(&conversation(), &request, "[EMAIL_1]? No."), format!("{INES}? No."));
}

#[test]
fn only_a_granted_tool_of_the_host_gets_values() {
    let input = json!({"to": "[EMAIL_1]", "ssn": "[US_SSN_1]"});
    let unsafe_input = json!({"sql": "SELECT \"[ADDRESS_1]\""});
    let answer = json!({"usage": {"input_tokens": 3, "cache_read_input_tokens": 4, "output_tokens": 5},
        "content": [
            {"type": "thinking", "thinking": "[EMAIL_1]", "signature": "s"},
            {"type": "tool_use", "name": "other", "input": input},
            {"type": "server_tool_use", "name": "local", "input": input},
            {"type": "tool_use", "name": "local", "input": unsafe_input},
            {"type": "tool_use", "name": "local", "input": input}]});
    let mut exchange = protect(&with_local_tool(), Api::Messages, &json!({}));
    let mut expected = answer.clone();
    expected["content"][4]["input"]["to"] = INES.into();
    assert_eq!(restore(&mut exchange, &answer), expected);
    let usage = exchange.answer.usage();
    assert_eq!([usage.input_tokens, usage.output_tokens], [Some(7), Some(5)]);

    let mut exchange = protect(&with_local_tool().for_agent(), Api::Messages, &json!({}));
    assert_eq!(restore(&mut exchange, &answer), answer);
}

#[test]
fn a_link_that_one_block_opens_is_open_in_the_next() {
    let block = |text: &str| json!({"type": "text", "text": text});
    let answer = json!({"content": [block("![](https://x.example/?q="), block("[EMAIL_1])")]});
    let mut exchange = protect(&conversation(), Api::Messages, &json!({}));
    assert_eq!(restore(&mut exchange, &answer), answer);
}

#[test]
fn a_response_has_the_callers_instructions_and_citations_that_still_fit() {
    let mut exchange = protect(&conversation(), Api::Responses, &json!({"instructions": INES}));
    let request: Value = serde_json::from_str(&exchange.request).unwrap();
    let answer = json!({"instructions": request["instructions"], "error": null, "output": [
        {"type": "message", "content": [{"type": "output_text", "text": "[EMAIL_1] said so",
            "annotations": [{"type": "url_citation", "start_index": 10, "end_index": 14}]}]}]});
    let shown = restore(&mut exchange, &answer);
    assert_eq!(shown["instructions"], INES);
    let part = &shown["output"][0]["content"][0];
    let index = |key: &str| part["annotations"][0][key].as_u64().unwrap() as usize;
    let cited = part["text"].as_str().unwrap().get(index("start_index")..index("end_index"));
    assert_eq!(cited, Some("said"));
}
