//! A chat loop in which the model sees only placeholders.

mod model;

use anyhow::{Result, ensure};
use ig_models::{Api, Conversation};
use ig_privacy::{Class, Privacy, RestoreOptions, Withheld};
use serde_json::{Value, json};

fn find_order(arguments: &Value) -> Result<Value> {
    ensure!(arguments["email"] == "ines@fernmail.net", "no such customer");
    Ok(json!({"address": "The \"Old Mill\"\n1 Elm St", "card_number": "4111 1111 1111 1111"}))
}

/// Sends the conversation, and returns the answer's text and the arguments of its tool call.
async fn ask(conversation: &Conversation, messages: &[Value]) -> Result<(String, String)> {
    let request = json!({"model": "mock", "stream": true, "messages": messages}).to_string();
    let mut exchange = conversation.protect(Api::ChatCompletions, &request).await?;
    let mut events = String::new();
    for bytes in model::stream(&exchange.request)? {
        exchange.answer.push(&bytes, &mut events).await?;
    }
    exchange.answer.finish(&mut events).await?;

    let chunks = events.lines().filter_map(|line| line.strip_prefix("data: "));
    let chunks: Vec<Value> = chunks.filter_map(|data| data.parse().ok()).collect();
    let joined = |path| chunks.iter().filter_map(|chunk| chunk.pointer(path)?.as_str()).collect();
    let text = joined("/choices/0/delta/content");
    Ok((text, joined("/choices/0/delta/tool_calls/0/function/arguments")))
}

async fn chat(question: &str) -> Result<String> {
    let conversation = Conversation::new(Privacy::new()?.session("conversation-7"))
        .for_person(RestoreOptions::allow([Class::Pii]).withheld(Withheld::Mask))
        .for_tools(|tool| (tool == "find_order").then(|| RestoreOptions::allow([Class::Pii])));
    let mut messages = vec![json!({"role": "user", "content": question})];
    loop {
        let (text, arguments) = ask(&conversation, &messages).await?;
        if arguments.is_empty() {
            return Ok(text);
        }
        println!("tool call: {arguments}");
        let order = find_order(&arguments.parse()?)?.to_string();
        let id = format!("call_{}", messages.len());
        let function = json!({"name": "find_order", "arguments": arguments});
        let call = json!({"id": id, "type": "function", "function": function});
        messages.push(json!({"role": "assistant", "tool_calls": [call]}));
        messages.push(json!({"role": "tool", "tool_call_id": id, "content": order}));
    }
}

fn main() -> Result<()> {
    let answer = pollster::block_on(chat("Where does my order go? I am ines@fernmail.net."))?;
    println!("answer: {answer}");
    let expected = "It goes to The \"Old Mill\"\n1 Elm St, paid with **** **** **** 1111";
    ensure!(answer == expected, "the answer was not restored");
    Ok(())
}
