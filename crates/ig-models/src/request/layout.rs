//! Finds the pieces of a request that may hold personal data, and who wrote each.
//!
//! The three APIs use the same keys for the same things, so one walk serves them all. It skips only
//! what it knows to be an id, a number, a definition or signed data. Everything else is a piece.

use std::borrow::Cow;

use ig_privacy::json::{Node, NodeKind};

use super::keys::{DEFINITIONS, IDS, NESTED, PART_ENDINGS, PARTS, SCALARS, WORDS};
use super::piece::{Author, Form, Piece};
use crate::json::Read;

/// The pieces of one request.
#[derive(Default)]
pub(super) struct Layout<'a> {
    /// The instructions, and then the messages.
    pub(super) turns: Vec<Piece<'a>>,
    /// All else, which may differ from one turn to the next.
    pub(super) settings: Vec<Piece<'a>>,
}

/// An object in a message, or the message itself.
struct Block<'a> {
    node: Node<'a>,
    /// Its `type`, or else the key that it is under.
    kind: Cow<'a, str>,
    author: Author,
}

#[derive(Default)]
struct Walk<'a>(Vec<Piece<'a>>);

impl<'a> Layout<'a> {
    pub(super) fn of(request: Node<'a>) -> Self {
        let mut instructions = Walk::default();
        let mut messages = Walk::default();
        let mut settings = Walk::default();
        for (key, value) in request.members() {
            match &*key.string_text().unwrap_or_default() {
                "system" | "instructions" => instructions.content(value, Author::Host),
                "messages" | "input" => messages.messages(value),
                _ => settings.setting(key, value),
            }
        }
        instructions.0.append(&mut messages.0);
        Self { turns: instructions.0, settings: settings.0 }
    }
}

impl<'a> Walk<'a> {
    fn setting(&mut self, key: Node<'a>, value: Node<'a>) {
        match &*key.string_text().unwrap_or_default() {
            name if DEFINITIONS.contains(&name) => {}
            name if SCALARS.contains(&name) && is_scalar(value) => {}
            "cache_control" | "container" | "conversation" | "output_config" | "prediction"
            | "prompt" | "reasoning" | "response_format" | "stream_options" | "text"
            | "thinking"
                if value.is_object() =>
            {
                self.block(value, "", Author::Host);
            }
            // Scan these values without their keys, which would make any id look like a user name
            // or a credential.
            "prompt_cache_key" | "safety_identifier" | "user" => {
                self.add(value, Form::Value, Author::Host);
            }
            _ => self.unknown(key, value, Author::Host),
        }
    }

    fn messages(&mut self, messages: Node<'a>) {
        if messages.kind() != NodeKind::Array {
            let author = if messages.is_string() { Author::User(0) } else { Author::Host };
            return self.add(messages, Form::Value, author);
        }
        for (position, message) in messages.items().enumerate() {
            let kind = message.text_of("type");
            let author = match &*message.text_of("role") {
                "user" if matches!(&*kind, "" | "message") => Author::User(position),
                "assistant" => Author::Model,
                "system" | "developer" => Author::Host,
                _ if kind == "reasoning" || kind.ends_with("_call") => Author::Model,
                _ => Author::Tool,
            };
            if message.is_object() {
                self.block(message, "", author);
            } else {
                self.add(message, Form::Value, author);
            }
        }
    }

    /// Walks a text, or a list of parts.
    fn content(&mut self, content: Node<'a>, author: Author) {
        if content.kind() == NodeKind::Array {
            return content.items().for_each(|part| self.content(part, author));
        }
        match content.string("type").and_then(Read::string_text).as_deref() {
            Some("text" | "input_text") => self.block(content, "", author),
            // An attachment or a tool's result may stand in a user message, and nobody typed it.
            Some(kind) if is_known_part(kind) || content.get("encrypted_content").is_some() => {
                self.block(content, "", author.untyped());
            }
            _ if content.is_string() => self.add(content, Form::Value, author),
            _ => self.add(content, Form::Value, author.untyped()),
        }
    }

    fn block(&mut self, node: Node<'a>, key: &str, author: Author) {
        let kind = node.string("type").and_then(Read::string_text).unwrap_or(key.to_owned().into());
        let block = Block { node, kind, author };
        for (key, value) in node.members() {
            self.member(&block, key, value);
        }
    }

    fn member(&mut self, block: &Block<'a>, key: Node<'a>, value: Node<'a>) {
        let name = &*key.string_text().unwrap_or_default();
        let untyped = block.author.untyped();
        match name {
            _ if IDS.contains(&name) && is_scalar(value) => {}
            _ if WORDS.contains(&name) && is_word(value) => {}
            _ if block.is_sealed(name) => {}
            _ if NESTED.contains(&name) && value.is_object() => self.block(value, name, untyped),
            "format" | "json_schema" | "logprobs" | "tools" if !value.is_string() => {}
            "content" | "text" => self.content(value, block.author),
            "annotations" | "citations" | "output" | "reasoning_details" | "refusal"
            | "summary" => self.content(value, untyped),
            "variables" if value.is_object() => {
                for (key, variable) in value.members() {
                    if variable.get("type").is_some() {
                        self.content(variable, untyped);
                    } else {
                        self.unknown(key, variable, untyped);
                    }
                }
            }
            "tool_calls" if value.kind() == NodeKind::Array => {
                for call in value.items() {
                    self.tool_call(call, untyped);
                }
            }
            "name" if block.names_a_tool() && value.is_string() => {}
            "name" if block.node.get("role").is_some() && value.is_string() => {
                self.add(value, Form::Name, untyped);
            }
            "arguments" | "input" => self.add(value, Form::Arguments, untyped),
            "data" if block.kind == "text" => self.add(value, Form::Value, untyped),
            "data" | "file_data" if value.is_string() => self.add(value, Form::File, untyped),
            "result" if block.kind == "image_generation_call" && value.is_string() => {
                self.add(value, Form::File, untyped);
            }
            "file_url" | "image_url" | "url" if value.is_string() => {
                let is_inline = value.source().starts_with("data:");
                self.add(value, if is_inline { Form::File } else { Form::Address }, untyped);
            }
            _ => self.unknown(key, value, untyped),
        }
    }

    fn tool_call(&mut self, call: Node<'a>, author: Author) {
        if call.is_object() {
            self.block(call, "", author);
        } else {
            self.add(call, Form::Value, author);
        }
    }

    /// Adds a member together with its key, since the key may indicate the value's type or be
    /// personal data itself.
    fn unknown(&mut self, key: Node<'a>, value: Node<'a>, author: Author) {
        let span = key.span().start..value.span().end;
        self.0.push(Piece { node: value, span, form: Form::Member, author });
    }

    fn add(&mut self, node: Node<'a>, form: Form, author: Author) {
        if node.kind() != NodeKind::Word {
            self.0.push(Piece { node, span: node.span(), form, author });
        }
    }
}

impl Block<'_> {
    /// Whether the provider wrote this member, and would reject it if it changed.
    fn is_sealed(&self, key: &str) -> bool {
        let has = |seal| self.node.string(seal).is_some_and(|it| !it.source().is_empty());
        match (&*self.kind, key) {
            ("thinking", "thinking") | ("reasoning.text", "text") => has("signature"),
            ("thinking" | "reasoning.text" | "compaction", "signature") => true,
            ("redacted_thinking" | "reasoning.encrypted", "data") => true,
            ("program", "code") => has("fingerprint"),
            ("web_search_result", "title" | "url") => has("encrypted_content"),
            ("web_search_result_location", "cited_text" | "title" | "url") => {
                has("encrypted_index")
            }
            _ => false,
        }
    }

    fn names_a_tool(&self) -> bool {
        let endings = ["_call", "_call_output", "tool_use", "mcp_approval_request"];
        matches!(&*self.kind, "function" | "custom")
            || endings.iter().any(|ending| self.kind.ends_with(ending))
            || matches!(&*self.node.text_of("role"), "tool" | "function")
    }
}

/// Whether the APIs define this type of part. Any other part may be a tool's own record, whose `id`
/// or `status` is ordinary data.
fn is_known_part(kind: &str) -> bool {
    PARTS.contains(&kind) || PART_ENDINGS.iter().any(|ending| kind.ends_with(ending))
}

fn is_word(value: Node<'_>) -> bool {
    let is_of_word = |byte: u8| byte.is_ascii_alphanumeric() || b"_-./+".contains(&byte);
    // A time such as `1h` starts with a digit, and so does a phone number.
    let word = value.source();
    word.bytes().all(is_of_word) && (word.len() <= 3 || word.starts_with(char::is_alphabetic))
}

fn is_scalar(value: Node<'_>) -> bool {
    !matches!(value.kind(), NodeKind::Object | NodeKind::Array)
}
