//! Takes a reply apart into what is data and what is the protocol's own, and puts it together again.

use std::borrow::Cow;

use ig_core::{canonical_json, strict::Members};
use ig_privacy::files::base64::is_base64;
use ig_privacy::{Error, JsonText};
use serde_json::value::RawValue;

use super::shape::{Shape, Treatment};

/// Blocks and schemas nest. Whatever lies deeper than this is all taken for data.
const MAX_DEPTH: usize = 12;

/// A part did not come back as it went in, so the reply cannot be put together.
pub(super) const PART_LOST: Error = Error::Json { problem: "a part of it was lost", offset: 0 };

/// A reply as a series of pieces to write.
pub(super) struct Pieces<'a> {
    all: Vec<Piece<'a>>,
    data: Vec<Cow<'a, str>>,
    uris: Vec<JsonText<'a>>,
    reply_bytes: usize,
    depth: usize,
}

enum Piece<'a> {
    Fixed(Cow<'a, str>),
    /// One that MCP defines, and so needs no escaping.
    Key(Cow<'a, str>),
    Data,
    /// Data that is an object, whose members are written without its braces.
    Members,
    Uri {
        is_resource: bool,
    },
}

impl<'a> Pieces<'a> {
    pub(super) fn of(shape: Shape, reply: &'a str) -> Self {
        let mut pieces = Self {
            all: Vec::with_capacity(32),
            data: Vec::new(),
            uris: Vec::new(),
            reply_bytes: reply.len(),
            depth: 0,
        };
        pieces.object(shape, reply);
        pieces
    }

    pub(super) fn data(&self) -> Vec<JsonText<'_>> {
        self.data.iter().map(|json| JsonText(json)).collect()
    }

    pub(super) fn uris(&self) -> &[JsonText<'a>] {
        &self.uris
    }

    /// The reply with these texts in place of its own, and `uri_prefix` before each resource's URI.
    pub(super) fn join(
        &self,
        data: &[String],
        uris: &[String],
        uri_prefix: &str,
    ) -> Result<String, Error> {
        let old_bytes: usize = self.data.iter().map(|json| json.len()).sum();
        let new_bytes: usize = data.iter().map(String::len).sum();
        let mut out = String::with_capacity(self.reply_bytes + new_bytes.saturating_sub(old_bytes));
        let mut data = data.iter();
        let mut uris = uris.iter();
        for piece in &self.all {
            match piece {
                Piece::Fixed(text) => out.push_str(text),
                Piece::Key(key) => out.extend(["\"", key, "\":"]),
                Piece::Data => out.push_str(data.next().ok_or(PART_LOST)?),
                Piece::Members => {
                    let members =
                        data.next().and_then(|it| it.strip_prefix('{')?.strip_suffix('}'));
                    out.push_str(members.ok_or(PART_LOST)?);
                }
                Piece::Uri { is_resource } => {
                    let uri = uris.next().ok_or(PART_LOST)?;
                    match uri.strip_prefix('"').filter(|_| *is_resource) {
                        Some(rest) => out.extend(["\"", uri_prefix, rest]),
                        None => out.push_str(uri),
                    }
                }
            }
        }
        Ok(out)
    }

    fn object(&mut self, shape: Shape, object: &'a str) {
        let members = (self.depth < MAX_DEPTH).then(|| serde_json::from_str(object));
        let Some(Ok(Members::<&RawValue>(members))) = members else {
            return self.add(Treatment::Data, object);
        };
        let has_media = members.iter().any(|(key, value)| {
            key == "type" && matches!(value.get(), r#""image""# | r#""audio""#)
        });
        let mut others = String::new();
        let mut separator = "";
        self.fixed("{");
        self.depth += 1;
        for (key, value) in members {
            if let Some(treatment) = shape.treatment(&key, has_media) {
                self.fixed(std::mem::replace(&mut separator, ","));
                self.all.push(Piece::Key(key));
                self.add(treatment, value.get());
            } else {
                // These keep their keys, which say what they hold.
                others.push(if others.is_empty() { '{' } else { ',' });
                canonical_json::write_string(&mut others, &key);
                others.extend([":", value.get()]);
            }
        }
        if !others.is_empty() {
            self.all.extend([Piece::Fixed(separator.into()), Piece::Members]);
            self.data.push((others + "}").into());
        }
        self.depth -= 1;
        self.fixed("}");
    }

    fn add(&mut self, treatment: Treatment, json: &'a str) {
        match treatment {
            Treatment::Protocol => self.fixed(json),
            Treatment::Blob if is_base64_string(json) => self.fixed(json),
            Treatment::ResourceUri | Treatment::Url => {
                self.all
                    .push(Piece::Uri { is_resource: matches!(treatment, Treatment::ResourceUri) });
                self.uris.push(JsonText(json));
            }
            Treatment::Inner(shape) if json.starts_with('{') => self.object(shape, json),
            Treatment::Inner(shape)
                if let Ok(items) = serde_json::from_str::<Vec<&RawValue>>(json) =>
            {
                self.series(["[", "]"], shape, items.into_iter().map(|item| (String::new(), item)));
            }
            Treatment::ByName(shape)
                if let Ok(Members::<&RawValue>(members)) = serde_json::from_str(json) =>
            {
                self.series(
                    ["{", "}"],
                    shape,
                    members.into_iter().map(|(key, item)| (label(&key), item)),
                );
            }
            Treatment::Data | Treatment::Blob | Treatment::Inner(_) | Treatment::ByName(_) => {
                self.all.push(Piece::Data);
                self.data.push(json.into());
            }
        }
    }

    fn series(
        &mut self,
        [open, close]: [&'static str; 2],
        shape: Shape,
        items: impl Iterator<Item = (String, &'a RawValue)>,
    ) {
        self.fixed(open);
        for (index, (label, item)) in items.enumerate() {
            self.fixed(if index == 0 { "" } else { "," });
            self.fixed(label);
            self.object(shape, item.get());
        }
        self.fixed(close);
    }

    fn fixed(&mut self, text: impl Into<Cow<'a, str>>) {
        self.all.push(Piece::Fixed(text.into()));
    }
}

/// A key as it stands before its value.
fn label(key: &str) -> String {
    let mut label = String::new();
    canonical_json::write_string(&mut label, key);
    label + ":"
}

/// A server may send plain text as a blob, and that is data.
fn is_base64_string(json: &str) -> bool {
    serde_json::from_str::<String>(json).is_ok_and(|text| is_base64(&text))
}
