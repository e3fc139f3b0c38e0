//! A scripted model that streams its replies, as OpenAI's Chat Completions does.

use anyhow::{Result, ensure};
use serde_json::{Value, json};

/// Small enough to cut every placeholder in two.
const PIECE_LEN: usize = 3;

/// Looks the order up twice, and then says where it goes. Returns the bytes of the response.
pub fn stream(request: &str) -> Result<Vec<Vec<u8>>> {
    for value in ["ines@", "Elm St", "4111"] {
        ensure!(!request.contains(value), "the model was shown personal data");
    }
    let request: Value = request.parse()?;
    let messages = request["messages"].as_array().map_or(&[][..], Vec::as_slice);
    println!("the model sees: {}", messages.last().unwrap_or(&Value::Null)["content"]);

    // It escapes placeholders for Markdown or drops their brackets, as real models do.
    let deltas = match messages.iter().filter(|message| message["role"] == "tool").count() {
        0 => call(r#"{"email": "EMAIL_1"}"#),
        // The address has a quote and a line break, which these arguments must escape.
        1 => call(r#"{"email": "[EMAIL_1]", "address": "[ADDRESS_1]"}"#),
        _ => text(r"It goes to \[ADDRESS\_1\], paid with CREDIT_CARD_1"),
    };
    let chunks = deltas.iter().map(|delta| json!({"choices": [{"index": 0, "delta": delta}]}));
    let events = chunks.map(|chunk| chunk.to_string()).chain(["[DONE]".into()]);
    Ok(events.map(|data| format!("data: {data}\n\n").into_bytes()).collect())
}

fn text(text: &str) -> Vec<Value> {
    pieces(text).into_iter().map(|piece| json!({"content": piece})).collect()
}

fn call(arguments: &str) -> Vec<Value> {
    let name = json!({"name": "find_order"});
    let arguments = pieces(arguments).into_iter().map(|piece| json!({"arguments": piece}));
    let functions = [name].into_iter().chain(arguments);
    functions.map(|function| json!({"tool_calls": [{"index": 0, "function": function}]})).collect()
}

fn pieces(text: &str) -> Vec<String> {
    Vec::from_iter(text.chars()).chunks(PIECE_LEN).map(String::from_iter).collect()
}
