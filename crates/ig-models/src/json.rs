//! Reads JSON in place and changes parts of it, so that all other bytes stay as they were.

use std::borrow::Cow;
use std::ops::Range;

use ig_privacy::json::{Node, NodeKind, Tree, escape, unescape};

/// Accessors for a JSON node. A node of the wrong kind is treated as empty.
pub(crate) trait Read<'a>: Sized {
    fn is_object(&self) -> bool;
    fn is_string(&self) -> bool;
    /// Whether the member with this key is `true`.
    fn is_true(&self, key: &str) -> bool;
    /// Where the source has it, with a string's quotes.
    fn span(self) -> Range<usize>;
    /// Its text, if it is a string.
    fn string_text(self) -> Option<Cow<'a, str>>;
    fn number(self) -> Option<u64>;
    /// The member with this key, unless it is `null`.
    fn get(self, key: &str) -> Option<Self>;
    /// The member with this key, if it is a string.
    fn string(self, key: &str) -> Option<Self>;
    /// The text of the member with this key, or an empty one.
    fn text_of(self, key: &str) -> Cow<'a, str>;
    /// The items of the member with this key.
    fn list(self, key: &str) -> impl Iterator<Item = Self> + Send;
}

impl<'a> Read<'a> for Node<'a> {
    fn is_object(&self) -> bool {
        self.kind() == NodeKind::Object
    }

    fn is_string(&self) -> bool {
        matches!(self.kind(), NodeKind::String { .. })
    }

    fn is_true(&self, key: &str) -> bool {
        self.get(key).is_some_and(|value| value.source() == "true")
    }

    fn span(self) -> Range<usize> {
        let quote = usize::from(self.is_string());
        self.range().start - quote..self.range().end + quote
    }

    fn string_text(self) -> Option<Cow<'a, str>> {
        self.is_string().then(|| self.text())
    }

    fn number(self) -> Option<u64> {
        self.source().parse().ok()
    }

    fn get(self, key: &str) -> Option<Self> {
        member(self, key).filter(|value| value.is_string() || value.source() != "null")
    }

    fn string(self, key: &str) -> Option<Self> {
        member(self, key).filter(|value| value.is_string())
    }

    fn text_of(self, key: &str) -> Cow<'a, str> {
        self.get(key).and_then(Read::string_text).unwrap_or_default()
    }

    fn list(self, key: &str) -> impl Iterator<Item = Self> + Send {
        let array = self.get(key).filter(|value| value.kind() == NodeKind::Array);
        array.map(Node::items).into_iter().flatten()
    }
}

/// The member with this key, even if it is `null`.
pub(crate) fn member<'a>(object: Node<'a>, key: &str) -> Option<Node<'a>> {
    if !object.is_object() {
        return None;
    }
    let found =
        object.members().find(|(name, _)| name.string_text().is_some_and(|name| name == key));
    found.map(|(_, value)| value)
}

/// The tree's value, if that is one object and no more.
pub(crate) fn only_object<'a>(tree: &'a Tree<'_>) -> Option<Node<'a>> {
    let mut roots = tree.roots();
    roots.next().filter(|root| root.is_object() && roots.next().is_none())
}

/// `text` as a JSON string.
pub(crate) fn quoted(text: &str) -> String {
    ["\"", &escape(text, 1), "\""].concat()
}

/// The text of a JSON string that has been read before.
pub(crate) fn unquoted(json: &str) -> String {
    let inside = json.strip_prefix('"').and_then(|rest| rest.strip_suffix('"'));
    unescape(inside.unwrap_or(json))
}

/// Changes to one JSON text. No two may overlap.
#[derive(Default)]
pub(crate) struct Edits(Vec<(Range<usize>, String)>);

impl Edits {
    pub(crate) fn replace(&mut self, span: Range<usize>, json: String) {
        self.0.push((span, json));
    }

    fn insert(&mut self, at: usize, json: String) {
        self.replace(at..at, json);
    }

    /// Gives a string this text, unless it has it.
    pub(crate) fn set_text(&mut self, string: Node<'_>, text: &str) {
        if string.string_text().is_none_or(|old| old != text) {
            self.replace(string.span(), quoted(text));
        }
    }

    /// Adds text to the end of a string, or of the string that has been put in its place.
    pub(crate) fn extend_text(&mut self, string: Node<'_>, more: &str) {
        let more = escape(more, 1);
        match self.0.iter_mut().find(|(span, _)| *span == string.span()) {
            Some((_, json)) => {
                json.pop();
                json.extend([&*more, "\""]);
            }
            None => self.insert(string.range().end, more.into()),
        }
    }

    /// Gives an object a member that it lacks, or that is `null`.
    pub(crate) fn set_member(&mut self, object: Node<'_>, key: &str, json: &str) {
        match member(object, key) {
            Some(old) => self.replace(old.span(), json.into()),
            None => self.prepend(object, &format!("\"{key}\":{json}")),
        }
    }

    /// Puts an item at the start of an array, or a member at the start of an object.
    pub(crate) fn prepend(&mut self, container: Node<'_>, json: &str) {
        let comma = if container.items().next().is_some() { "," } else { "" };
        self.insert(container.range().start + 1, [json, comma].concat());
    }

    /// Puts an item at the end of an array.
    pub(crate) fn append(&mut self, array: Node<'_>, json: &str) {
        let comma = if array.items().next().is_some() { "," } else { "" };
        self.insert(array.range().end - 1, [comma, json].concat());
    }

    pub(crate) fn apply(mut self, source: &str) -> Cow<'_, str> {
        if self.0.is_empty() {
            return source.into();
        }
        self.0.sort_by_key(|(span, _)| (span.start, span.end));
        let added: usize = self.0.iter().map(|(_, json)| json.len()).sum();
        let mut out = String::with_capacity(source.len() + added);
        let mut copied = 0;
        for (span, json) in &self.0 {
            out.push_str(source.get(copied..span.start).unwrap_or_default());
            out.push_str(json);
            copied = copied.max(span.end);
        }
        out.push_str(source.get(copied..).unwrap_or_default());
        out.into()
    }
}
