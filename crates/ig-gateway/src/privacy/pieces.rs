//! Splits a reply into data and protocol fields, and reassembles it after the data has been
//! protected.

use std::mem;

use ig_mcp::{Fields, Json};
use ig_privacy::Error;
use ig_privacy::files::base64::is_base64;
use ig_privacy::json::{Node, NodeKind, Tree};

use super::shape::{Shape, Treatment};

/// Blocks and schemas can nest. Anything deeper than this is treated as data.
const MAX_DEPTH: usize = 12;

/// A part did not come back as it went in, so the reply cannot be put together.
pub(super) const PART_LOST: Error = Error::Json { problem: "a part of it was lost", offset: 0 };

/// A reply, with the JSON texts that need protection taken out. It borrows nothing, so a large reply
/// can be freed before they are protected.
#[derive(Default)]
pub(super) struct Pieces {
    pub(super) data: Vec<String>,
    pub(super) uris: Vec<String>,
    /// The members of the reply that MCP defines.
    members: Vec<(String, Template)>,
    /// Whether the reply has members that MCP does not define. They are the last item of `data`.
    has_other_members: bool,
    depth: usize,
}

/// The text of a JSON value, with holes in it.
#[derive(Default)]
struct Template {
    /// Each hole, with the text that leads up to it.
    holes: Vec<(String, Hole)>,
    /// What follows the last hole.
    tail: String,
}

enum Hole {
    /// For the data at this index.
    Data(usize),
    /// The same for an object, whose members are written without its braces.
    Members(usize),
    Uri {
        index: usize,
        is_resource: bool,
    },
}

impl Pieces {
    pub(super) fn of(shape: Shape, reply: &str) -> Result<Self, Error> {
        let tree = Tree::parse(reply)?;
        let root = tree.roots().find(|root| root.kind() == NodeKind::Object).ok_or(PART_LOST)?;
        let mut pieces = Self::default();
        let others = pieces.read_members(shape, root, |pieces, key, treatment, value| {
            let mut template = Template::default();
            pieces.value(treatment, value, &mut template);
            pieces.members.push((key.text().into_owned(), template));
        });
        pieces.has_other_members = others.is_some();
        Ok(pieces)
    }

    /// The reply with the data and URIs as they are now, and `uri_prefix` before each resource's URI.
    pub(super) fn join(mut self, uri_prefix: &str) -> Result<Fields<'static>, Error> {
        let mut members = Vec::with_capacity(self.members.len());
        for (key, template) in mem::take(&mut self.members) {
            // Protection changes only the insides of strings, or makes a string of a number.
            members.push((key, Json::from_valid(self.fill(&template, uri_prefix)?)));
        }
        let mut fields = Fields::from_iter(members);
        if self.has_other_members {
            let others = self.data.last().and_then(|others| Fields::parse(others).ok());
            fields.append(others.ok_or(PART_LOST)?.into_owned());
        }
        Ok(fields)
    }

    fn fill(&mut self, template: &Template, uri_prefix: &str) -> Result<String, Error> {
        // Structured content is one hole, and needs no copy.
        if let [(lead, Hole::Data(index))] = &*template.holes
            && lead.is_empty()
        {
            return self.data.get_mut(*index).map(mem::take).ok_or(PART_LOST);
        }
        let mut parts = Vec::with_capacity(2 * template.holes.len() + 1);
        for (lead, hole) in &template.holes {
            parts.push(lead.as_str());
            match *hole {
                Hole::Data(index) => parts.push(self.data.get(index).ok_or(PART_LOST)?),
                Hole::Members(index) => {
                    let object = self.data.get(index);
                    let members = object.and_then(|it| it.strip_prefix('{')?.strip_suffix('}'));
                    parts.push(members.ok_or(PART_LOST)?);
                }
                Hole::Uri { index, is_resource } => {
                    let uri = self.uris.get(index).ok_or(PART_LOST)?;
                    match uri.strip_prefix('"').filter(|_| is_resource) {
                        Some(rest) => parts.extend(["\"", uri_prefix, rest]),
                        None => parts.push(uri),
                    }
                }
            }
        }
        parts.push(&template.tail);
        Ok(parts.concat())
    }

    /// Calls `defined` with each member that MCP defines.
    ///
    /// The other members are kept together as one data object, because their keys indicate what
    /// they hold. Returns that object's index, if there is one.
    fn read_members(
        &mut self,
        shape: Shape,
        object: Node<'_>,
        mut defined: impl FnMut(&mut Self, Node<'_>, Treatment, Node<'_>),
    ) -> Option<usize> {
        let has_media = object.members().any(|(key, value)| {
            key.text() == "type" && matches!(value.json(), r#""image""# | r#""audio""#)
        });
        let mut others = Vec::new();
        self.depth += 1;
        for (key, value) in object.members() {
            if let Some(treatment) = shape.treatment(&key.text(), has_media) {
                defined(self, key, treatment, value);
            } else {
                let before = if others.is_empty() { "{" } else { "," };
                others.extend([before, key.json(), ":", value.json()]);
            }
        }
        self.depth -= 1;
        if others.is_empty() {
            return None;
        }
        others.push("}");
        Some(self.add_data(others.concat()))
    }

    fn object(&mut self, shape: Shape, object: Node<'_>, out: &mut Template) {
        if self.depth >= MAX_DEPTH || object.kind() != NodeKind::Object {
            return self.value(Treatment::Data, object, out);
        }
        let mut separator = "";
        out.write(["{"]);
        let others = self.read_members(shape, object, |pieces, key, treatment, value| {
            // A key that MCP defines needs no escapes.
            out.write([mem::replace(&mut separator, ","), "\"", &key.text(), "\":"]);
            pieces.value(treatment, value, out);
        });
        if let Some(index) = others {
            out.write([separator]);
            out.leave(Hole::Members(index));
        }
        out.write(["}"]);
    }

    fn value(&mut self, treatment: Treatment, value: Node<'_>, out: &mut Template) {
        let separator = |index: usize| if index == 0 { "" } else { "," };
        match (treatment, value.kind()) {
            (Treatment::Protocol, _) => out.write([value.json()]),
            // A server may send plain text as a blob, and that is data.
            (Treatment::Blob, NodeKind::String { .. }) if is_base64(&value.text()) => {
                out.write([value.json()]);
            }
            (treatment @ (Treatment::ResourceUri | Treatment::Url), _) => {
                let is_resource = matches!(treatment, Treatment::ResourceUri);
                out.leave(Hole::Uri { index: self.uris.len(), is_resource });
                self.uris.push(value.json().into());
            }
            (Treatment::Inner(shape), NodeKind::Object) => self.object(shape, value, out),
            (Treatment::Inner(shape), NodeKind::Array) => {
                out.write(["["]);
                for (index, item) in value.items().enumerate() {
                    out.write([separator(index)]);
                    self.object(shape, item, out);
                }
                out.write(["]"]);
            }
            (Treatment::ByName(shape), NodeKind::Object) => {
                out.write(["{"]);
                for (index, (key, item)) in value.members().enumerate() {
                    out.write([separator(index), key.json(), ":"]);
                    self.object(shape, item, out);
                }
                out.write(["}"]);
            }
            (Treatment::Data | Treatment::Blob | Treatment::Inner(_) | Treatment::ByName(_), _) => {
                out.leave(Hole::Data(self.add_data(value.json().into())));
            }
        }
    }

    /// Returns its index.
    fn add_data(&mut self, json: String) -> usize {
        self.data.push(json);
        self.data.len() - 1
    }
}

impl Template {
    fn write<const N: usize>(&mut self, texts: [&str; N]) {
        self.tail.extend(texts);
    }

    fn leave(&mut self, hole: Hole) {
        self.holes.push((mem::take(&mut self.tail), hole));
    }
}
