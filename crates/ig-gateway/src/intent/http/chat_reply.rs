//! Finds the intent in what a model wrote.

use ig_gate_traits::Intent;
use serde::Deserialize;
use serde_json::Value;

use super::service::WireIntent;

/// Each attempt to parse may read to the end of the text, so the attempts are limited.
const MAX_TRIES: usize = 64;

#[derive(Deserialize)]
pub(super) struct Completion {
    choices: Vec<Choice>,
}

#[derive(Deserialize)]
struct Choice {
    message: Message,
    finish_reason: Option<String>,
}

#[derive(Deserialize)]
struct Message {
    content: Option<Content>,
}

#[derive(Deserialize)]
#[serde(untagged)]
enum Content {
    Text(String),
    Parts(Vec<ContentPart>),
}

#[derive(Deserialize)]
struct ContentPart {
    text: Option<String>,
}

impl Completion {
    pub(super) fn into_intent(self) -> Result<Intent, &'static str> {
        let choice = self.choices.into_iter().next().ok_or("the model gave no answer")?;
        if matches!(choice.finish_reason.as_deref(), Some("length" | "content_filter")) {
            return Err("the model's answer was cut off");
        }
        let text = match choice.message.content.ok_or("the model gave no answer")? {
            Content::Text(text) => text,
            Content::Parts(parts) => parts.into_iter().filter_map(|part| part.text).collect(),
        };
        let answer = after_reasoning(&text).and_then(last_answer);
        let intent = answer.and_then(|answer| WireIntent::deserialize(answer).ok());
        intent.map(Intent::from).ok_or("the model's answer holds no readable intent")
    }
}

/// Skips the model's reasoning, which may hold draft answers. Some templates open the `<think>` tag
/// themselves, so only the closing tag may be present.
fn after_reasoning(text: &str) -> Option<&str> {
    match text.split_once("</think>") {
        Some((_, answer)) => Some(answer),
        None => (!text.trim_start().starts_with("<think>")).then_some(text),
    }
}

/// The last JSON object with an allow list, whatever prose or fences surround it.
fn last_answer(mut text: &str) -> Option<Value> {
    let mut answer = None;
    for _ in 0..MAX_TRIES {
        let Some(start) = text.find('{') else { return answer };
        text = text.get(start..)?;
        let mut values = serde_json::Deserializer::from_str(text).into_iter::<Value>();
        let used = match values.next()? {
            Ok(object) if object.get("allowed_tools").is_some() => {
                answer = Some(object);
                values.byte_offset()
            }
            // Malformed text after a draft may be its correction, so the draft must not be used.
            Err(_) if answer.is_some() && text.contains("allowed_tools") => {
                answer = None;
                1
            }
            _ => 1,
        };
        text = text.get(used..)?;
    }
    None
}
