use std::{borrow::Cow, fmt};

use ig_core::ErrorCode::{InvalidParams, InvalidRequest, MethodNotFound};
use ig_core::strict::Members;
use serde::de::{Deserializer, MapAccess, Visitor};
use serde_json::value::RawValue;

use super::envelope::{ClientMessage, Envelope};
use super::error::InvalidMessage;
use super::members::{Member, MemberReader};
use super::outline::{Outline, Place};
use super::request::{Dialect, ParamsReader};
use crate::json::{Fields, RawObject};
use crate::message::{Reply, RequestId};
use crate::method::{Method, NotificationMethod};

/// Reads a client's messages strictly. It rejects a batch, a repeated key, a known key in a
/// different case, and a name that a server might interpret differently.
///
/// ```
/// use ig_mcp::MessageReader;
///
/// let reader = MessageReader::default();
/// let body = br#"{"jsonrpc":"2.0","id":1,"method":"tools/call",
///                 "params":{"name":"pay","arguments":{"amount":0.10}}}"#;
/// let envelope = reader.read(body);
/// let call = envelope.call().unwrap();
/// assert_eq!(call.target, "pay");
/// assert_eq!(call.arguments.text(), r#"{"amount":0.10}"#);
///
/// let body = br#"{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"a","Name":"b"}}"#;
/// assert_eq!(reader.read(body).message.unwrap_err().reason, r#"unknown key "Name""#);
/// ```
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct MessageReader {
    /// How much of MCP is served.
    pub dialect: Dialect,
    /// How deep a message may nest, 128 by default. Each level takes some stack.
    pub max_depth: usize,
    /// How long the name of a tool or a prompt may be, 256 bytes by default.
    pub max_name_bytes: usize,
}

/// The top two levels of a message. The values below them keep their text.
struct Split<'a> {
    members: Vec<Member<'a>>,
    /// The members of `params`, if that is an object. It is then not among `members`.
    params: Option<Vec<Member<'a>>>,
}

impl Default for MessageReader {
    fn default() -> Self {
        Self { dialect: Dialect::Standard, max_depth: 128, max_name_bytes: 256 }
    }
}

impl MessageReader {
    /// Reads one message. If it is invalid, [`Envelope::message`] says why.
    pub fn read<'a>(&self, body: &'a [u8]) -> Envelope<'a> {
        let mut envelope = Envelope {
            id: None,
            method_name: "".into(),
            meta: Fields::new(),
            message: Ok(ClientMessage::Notification),
        };
        envelope.message = self.read_into(&mut envelope, body);
        envelope
    }

    fn read_into<'a>(
        &self,
        envelope: &mut Envelope<'a>,
        body: &'a [u8],
    ) -> Result<ClientMessage<'a>, InvalidMessage> {
        let text = str::from_utf8(body).map_err(InvalidMessage::syntax)?;
        if text.trim_ascii_start().starts_with('[') {
            let reason = "batches are not accepted; send one request at a time";
            return Err(InvalidMessage::syntax(reason));
        }
        let outline =
            Outline::of(text, Place::Message, self.max_depth).map_err(InvalidMessage::syntax)?;
        let split = Split::of(text, &outline).map_err(InvalidMessage::syntax)?;
        let mut members = MemberReader::new(split.members, InvalidRequest);

        let id = members.take("id");
        if id.is_some_and(|id| id.get().starts_with(['{', '[', 't', 'f'])) {
            return Err(members.refuse("\"id\" must be a string or a number"));
        }
        envelope.id = id.map(RequestId::new);
        if members.string("jsonrpc")?.as_deref() != Some("2.0") {
            return Err(members.refuse("\"jsonrpc\" field must be \"2.0\""));
        }
        let Some(name) = members.string("method")?.filter(|name| !name.is_empty()) else {
            let may_respond = id.is_some() && self.dialect == Dialect::Standard;
            let reply = reply(&mut members)?.filter(|_| may_respond);
            let reply = reply.ok_or_else(|| members.refuse("\"method\" field is required"))?;
            if split.params.is_some() {
                return Err(members.refuse("unknown key \"params\""));
            }
            members.finish()?;
            return Ok(ClientMessage::Response(reply));
        };
        envelope.method_name = name;
        let has_other_params = members.take_unless_null("params").is_some();
        members.finish()?;

        let name = &*envelope.method_name;
        let mut params = MemberReader::new(split.params.unwrap_or_default(), InvalidParams);
        if id.is_none() {
            return notification(name, params);
        }
        let not_served = || InvalidMessage::new(MethodNotFound, format!("{name:?} is not served"));
        let method = Method::from_name(name).filter(|method| self.dialect.serves(*method));
        // In the standard dialect, how an unknown method is refused depends on its `_meta`.
        if method.is_none() && self.dialect != Dialect::Standard {
            return Err(not_served());
        }
        if has_other_params {
            return Err(params.refuse("\"params\" must be an object"));
        }
        if let Some(meta) = params.object("_meta")? {
            envelope.meta = meta.into_fields();
        }
        let Self { dialect, max_name_bytes, .. } = *self;
        let reader =
            ParamsReader { params, meta: &envelope.meta, outline, dialect, max_name_bytes };
        reader.read(method.ok_or_else(not_served)?).map(ClientMessage::Request)
    }
}

fn reply(members: &mut MemberReader<'_>) -> Result<Option<Reply>, InvalidMessage> {
    let result = members.object("result")?.map(RawObject::into_owned);
    let error = members.object("error")?;
    Ok(match (result, error) {
        (Some(result), None) => Some(Reply::Result(result)),
        (None, Some(error)) => Some(Reply::Error(error.into())),
        (None, None) | (Some(_), Some(_)) => None,
    })
}

fn notification<'a>(
    name: &str,
    mut params: MemberReader<'a>,
) -> Result<ClientMessage<'a>, InvalidMessage> {
    if !name.starts_with("notifications/") {
        return Err(InvalidMessage::new(InvalidRequest, "a request needs an \"id\""));
    }
    match params.take_unless_null("requestId") {
        Some(id) if name == NotificationMethod::Cancelled.name() => {
            Ok(ClientMessage::Cancellation(RequestId::new(id)))
        }
        _ => Ok(ClientMessage::Notification),
    }
}

impl<'a> Split<'a> {
    fn of(text: &'a str, outline: &Outline<'_>) -> serde_json::Result<Self> {
        let mut parser = serde_json::Deserializer::from_str(text);
        let visitor = SplitVisitor { params_is_object: outline.params_is_object };
        let split = parser.deserialize_map(visitor)?;
        parser.end()?;
        Ok(split)
    }
}

struct SplitVisitor {
    params_is_object: bool,
}

impl<'de> Visitor<'de> for SplitVisitor {
    type Value = Split<'de>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Self::Value, A::Error> {
        #[derive(serde::Deserialize)]
        struct MemberKey<'a>(#[serde(borrow)] Cow<'a, str>);

        let mut split = Split { members: Vec::new(), params: None };
        while let Some(MemberKey(key)) = map.next_key()? {
            if key == "params" && self.params_is_object {
                split.params = Some(map.next_value::<Members<'de, &RawValue>>()?.0);
            } else {
                split.members.push((key, map.next_value()?));
            }
        }
        Ok(split)
    }
}
