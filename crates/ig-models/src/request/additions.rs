//! What is added to a request, and what its answer must know of it.

use ig_privacy::ABOUT_PLACEHOLDERS;
use ig_privacy::json::{Node, NodeKind};

use crate::api::Api;
use crate::json::{Edits, Read, quoted};

/// What a request asked for.
pub(crate) struct Asked {
    /// Whether the answer's text is to be JSON.
    pub(crate) wants_json: bool,
    /// Whether the counts of tokens were asked for here, and not by the caller.
    pub(crate) has_added_usage: bool,
    /// The caller's `instructions` as JSON, which the Responses API repeats in its answer.
    pub(crate) instructions: String,
}

impl Asked {
    /// Also asks for the counts of tokens, which a Chat Completions stream otherwise lacks.
    pub(super) fn read(api: Api, request: Node<'_>, body: &str, edits: &mut Edits) -> Self {
        let in_setting = |setting| request.get(setting)?.get("format");
        let formats = [
            request.get("response_format"),
            request.get("output_format"),
            in_setting("text"),
            in_setting("output_config"),
        ];
        let instructions = request.get("instructions").and_then(|it| body.get(it.span()));
        Self {
            wants_json: formats.iter().flatten().any(|it| it.text_of("type").starts_with("json")),
            has_added_usage: api == Api::ChatCompletions && add_usage(request, edits),
            instructions: instructions.unwrap_or("null").into(),
        }
    }
}

fn add_usage(request: Node<'_>, edits: &mut Edits) -> bool {
    if !request.is_true("stream") {
        return false;
    }
    match request.get("stream_options") {
        None => edits.set_member(request, "stream_options", r#"{"include_usage":true}"#),
        Some(options) if options.is_object() && options.get("include_usage").is_none() => {
            edits.set_member(options, "include_usage", "true");
        }
        Some(_) => return false,
    }
    true
}

/// Puts the note after the caller's own instructions. Many models take only one system message.
pub(super) fn add_note(api: Api, request: Node<'_>, edits: &mut Edits) {
    match api {
        Api::Responses => add_to(request, "instructions", "input_text", edits),
        Api::Messages | Api::CountTokens => add_to(request, "system", "text", edits),
        Api::ChatCompletions => {
            let is_system = |it: &Node<'_>| matches!(&*it.text_of("role"), "system" | "developer");
            let messages = request.get("messages").filter(|it| it.kind() == NodeKind::Array);
            if let Some(system) = request.list("messages").next().filter(is_system) {
                add_to(system, "content", "text", edits);
            } else if let Some(messages) = messages {
                let message =
                    format!(r#"{{"role":"system","content":{}}}"#, quoted(ABOUT_PLACEHOLDERS));
                edits.prepend(messages, &message);
            }
        }
    }
}

fn add_to(object: Node<'_>, key: &str, part_type: &str, edits: &mut Edits) {
    match object.get(key) {
        None => edits.set_member(object, key, &quoted(ABOUT_PLACEHOLDERS)),
        Some(text) if text.is_string() => {
            edits.extend_text(text, &format!("\n\n{ABOUT_PLACEHOLDERS}"))
        }
        Some(parts) if parts.kind() == NodeKind::Array => {
            edits.append(
                parts,
                &format!(r#"{{"type":"{part_type}","text":{}}}"#, quoted(ABOUT_PLACEHOLDERS)),
            );
        }
        Some(_) => {}
    }
}
