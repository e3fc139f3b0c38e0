//! Protects a tool server's reply: all of it but the protocol's own fields and binary data.

use std::{borrow::Cow, ops::Range};

use ig_core::{canonical_json, strict::Members};
use ig_privacy::{Action, EntityType, Error, JsonText, PolicyConfig, Session};
use serde_json::value::RawValue;

/// The objects that MCP defines.
#[derive(Clone, Copy)]
pub(crate) enum Shape {
    Result,
    Error,
    Block,
    Resource,
}

/// A reply as a series of pieces to write.
#[derive(Default)]
struct Pieces<'a> {
    all: Vec<Piece<'a>>,
    data: Vec<Cow<'a, str>>,
    uris: Vec<JsonText<'a>>,
}

enum Piece<'a> {
    Fixed(Cow<'a, str>),
    Data,
    /// Data that is an object, whose members are written without its braces.
    Members,
    Uri,
}

pub(crate) async fn protect(
    session: &Session,
    shape: Shape,
    reply: &RawValue,
) -> Result<String, Error> {
    let mut pieces = Pieces::default();
    pieces.object(shape, reply);
    let data: Vec<_> = pieces.data.iter().map(|json| JsonText(json)).collect();
    let data = session.protect_all(&data).await?;
    let uris = protect_uris(session, &pieces.uris).await?;

    let (mut data, mut uris) = (data.into_iter(), uris.into_iter());
    let mut out = String::with_capacity(reply.get().len());
    for piece in &pieces.all {
        match piece {
            Piece::Fixed(text) => out.push_str(text),
            Piece::Data => out.extend(data.next()),
            Piece::Uri => out.extend(uris.next()),
            Piece::Members => {
                let object = data.next().unwrap_or_default();
                out.extend(object.strip_prefix('{').and_then(|rest| rest.strip_suffix('}')));
            }
        }
    }
    Ok(out)
}

/// A placeholder in place of its host would make a URI invalid, and clients refuse the whole result.
/// So an IP address stays, and any other host that was hidden gives way to one that leads nowhere.
async fn protect_uris(session: &Session, uris: &[JsonText<'_>]) -> Result<Vec<String>, Error> {
    if uris.is_empty() {
        return Ok(Vec::new());
    }
    let open_hosts = session
        .policy()
        .layered(PolicyConfig::new().action(EntityType::IP_ADDRESS, Action::Public));
    let session = session.with_policy(open_hosts.as_ref().unwrap_or(session.policy()));
    let mut protected = session.protect_all(uris).await?;
    for (uri, original) in protected.iter_mut().zip(uris) {
        if let Some(host) = host_of(uri).filter(|host| {
            uri.get(host.clone()) != host_of(original.0).and_then(|it| original.0.get(it))
        }) {
            uri.replace_range(host, "hidden.invalid");
        }
    }
    Ok(protected)
}

/// Where a URI that is written as a JSON string has its user, host and port.
fn host_of(uri: &str) -> Option<Range<usize>> {
    let start = uri.find("://")? + "://".len();
    Some(start..start + uri.get(start..)?.find(['/', '?', '#', '"', '\\'])?)
}

impl<'a> Pieces<'a> {
    fn object(&mut self, shape: Shape, object: &'a RawValue) {
        let Ok(Members::<&RawValue>(members)) = serde_json::from_str(object.get()) else {
            return self.data(object);
        };
        let is_media = |(key, value): &(Cow<'_, str>, &RawValue)| {
            key == "type" && matches!(value.get(), r#""image""# | r#""audio""#)
        };
        let (has_media, mut others, mut separator) =
            (members.iter().any(is_media), String::new(), "");
        self.fixed("{");
        for (key, value) in members {
            let add: fn(&mut Self, &'a RawValue) = match (shape, &*key) {
                (Shape::Result, "content") => Self::blocks,
                (Shape::Block, "resource") => |pieces, it| pieces.object(Shape::Resource, it),
                (Shape::Result, "structuredContent")
                | (Shape::Error, "message" | "data")
                | (Shape::Block | Shape::Resource, "text") => Self::data,
                (Shape::Block | Shape::Resource, "uri") => Self::uri,
                (Shape::Block, "data") if has_media => Self::protocol,
                (Shape::Result, "isError" | "resultType")
                | (Shape::Error, "code")
                | (Shape::Block, "type" | "mimeType" | "annotations" | "size" | "icons")
                | (Shape::Resource, "mimeType" | "blob") => Self::protocol,
                // These keep their keys, which say what they hold.
                _ => {
                    others.push(if others.is_empty() { '{' } else { ',' });
                    canonical_json::write_string(&mut others, &key);
                    others.extend([":", value.get()]);
                    continue;
                }
            };
            self.fixed(format!("{}\"{key}\":", std::mem::replace(&mut separator, ",")));
            add(self, value);
        }
        if !others.is_empty() {
            self.all.extend([Piece::Fixed(separator.into()), Piece::Members]);
            self.data.push((others + "}").into());
        }
        self.fixed("}");
    }

    fn blocks(&mut self, content: &'a RawValue) {
        let Ok(blocks) = serde_json::from_str::<Vec<&RawValue>>(content.get()) else {
            return self.data(content);
        };
        self.fixed("[");
        for (index, block) in blocks.into_iter().enumerate() {
            self.fixed(if index == 0 { "" } else { "," });
            self.object(Shape::Block, block);
        }
        self.fixed("]");
    }

    fn data(&mut self, value: &'a RawValue) {
        self.all.push(Piece::Data);
        self.data.push(value.get().into());
    }

    fn uri(&mut self, value: &'a RawValue) {
        self.all.push(Piece::Uri);
        self.uris.push(JsonText(value.get()));
    }

    fn protocol(&mut self, value: &'a RawValue) {
        self.fixed(value.get());
    }

    fn fixed(&mut self, text: impl Into<Cow<'a, str>>) {
        self.all.push(Piece::Fixed(text.into()));
    }
}
