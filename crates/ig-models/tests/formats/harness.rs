use ig_models::{Api, Conversation, Exchange};
use ig_privacy::{Privacy, Session};
use pollster::block_on;
use serde_json::{Value, json};

pub(crate) const INES: &str = "ines@fernmail.net";
pub(crate) const ADDRESS: &str = "The \"Old Mill\"\n1 Elm St";

/// A scope that knows `[EMAIL_1]`, `[ADDRESS_1]`, `[US_SSN_1]`, and the names Ines, Okafor and Al.
pub(crate) fn session() -> Session {
    let session = Privacy::new().unwrap().session("test");
    let known = json!([
        {"email": INES, "address": ADDRESS, "ssn": 536904399},
        {"first_name": "Ines", "last_name": "Okafor"},
        {"first_name": "Al"},
    ]);
    session.protect_sync(&known).unwrap();
    session
}

pub(crate) fn conversation() -> Conversation {
    Conversation::new(session())
}

pub(crate) fn protect(conversation: &Conversation, api: Api, request: &Value) -> Exchange {
    block_on(conversation.protect(api, &request.to_string())).unwrap()
}

/// What the provider is sent.
pub(crate) fn sent(conversation: &Conversation, api: Api, request: &Value) -> Value {
    serde_json::from_str(&protect(conversation, api, request).request).unwrap()
}

pub(crate) fn chat(turns: &[(&str, &str)]) -> Value {
    let messages = turns.iter().map(|(role, text)| json!({"role": role, "content": text}));
    json!({"model": "m", "messages": Vec::from_iter(messages)})
}

pub(crate) fn restore(exchange: &mut Exchange, answer: &Value) -> Value {
    serde_json::from_str(&block_on(exchange.answer.restore(&answer.to_string())).unwrap()).unwrap()
}

/// What the person is shown when the model answers `request` with `text`.
pub(crate) fn shown(conversation: &Conversation, request: &Value, text: &str) -> String {
    let mut exchange = protect(conversation, Api::ChatCompletions, request);
    let answer = restore(&mut exchange, &json!({"choices": [{"message": {"content": text}}]}));
    answer["choices"][0]["message"]["content"].as_str().unwrap().into()
}

pub(crate) fn pieces(text: &str, len: usize) -> Vec<String> {
    Vec::from_iter(text.chars()).chunks(len).map(String::from_iter).collect()
}

/// Streams the events a few bytes at a time, and returns those that come out.
pub(crate) fn stream(exchange: &mut Exchange, events: &[Value]) -> Vec<Value> {
    let mut out = String::new();
    for event in events {
        let text = match (event["type"].as_str(), event.as_str()) {
            (Some(name), _) => format!("event: {name}\r\ndata: {event}\r\n\r\n"),
            (_, Some(word)) => format!("data: {word}\n\n"),
            _ => format!(": still here\n\ndata: {event}\n\n"),
        };
        for bytes in text.as_bytes().chunks(7) {
            block_on(exchange.answer.push(bytes, &mut out)).unwrap();
        }
    }
    block_on(exchange.answer.finish(&mut out)).unwrap();
    let data = out.lines().filter_map(|line| line.strip_prefix("data: "));
    data.map(|data| serde_json::from_str(data).unwrap_or(data.into())).collect()
}

/// The texts at `pointer` in all the events, joined.
pub(crate) fn joined(events: &[Value], pointer: &str) -> String {
    events.iter().filter_map(|event| event.pointer(pointer)?.as_str()).collect()
}
