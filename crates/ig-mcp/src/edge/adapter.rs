//! Handles every difference between the eras on the client side. No other code depends on a
//! client's era.

use http::{HeaderMap, StatusCode};
use ig_core::{ErrorCode, crypto::sha256, header::decode_text};
use serde::de::IgnoredAny;
use serde_json::json;

use super::envelope::{ClientMessage, Envelope};
use super::error::{InvalidMessage, ProtocolError};
use super::{request::ClientRequest, result::ResultParts};
use crate::definition::make_input_an_object;
use crate::json::{Fields, Json, RawObject};
use crate::message::{ErrorObject, LogLevel, ServerRequest};
use crate::method::Method;
use crate::revision::{Era, Revision};
use crate::{header, jsonrpc, meta};

/// Validates a client's messages by the rules of its era, and adapts the responses to that era.
///
/// The default is for a legacy client.
///
/// ```
/// use ig_mcp::{ClientAdapter, Fields, MessageReader, RawObject, ResultParts};
///
/// let body = br#"{"jsonrpc":"2.0","id":1,"method":"ping"}"#;
/// let envelope = MessageReader::default().read(body);
/// let adapter = ClientAdapter::of(&envelope, None);
/// adapter.admit(&envelope)?;
///
/// let result = ResultParts::complete(Fields::new());
/// let reply = adapter.write_result(&envelope, result, &RawObject::EMPTY);
/// assert_eq!(reply, r#"{"jsonrpc":"2.0","id":1,"result":{}}"#);
/// # Ok::<(), ig_mcp::ProtocolError>(())
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct ClientAdapter(Era);

/// How a message over HTTP relates to a session.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[expect(clippy::exhaustive_enums, reason = "a transport must handle each")]
pub enum SessionUse {
    /// It stands alone, and its headers mirror its body.
    Stateless,
    /// It opens a session.
    Opens,
    /// It needs the session that its `Mcp-Session-Id` names.
    Continues,
}

/// What a client sends.
impl ClientAdapter {
    /// The adapter for the sender of `envelope`. `announced` is the revision that the transport
    /// names, if it does. Any revision that is not a legacy one is treated as modern.
    pub fn of(envelope: &Envelope<'_>, announced: Option<&[u8]>) -> Self {
        let is_not_legacy = |name: &[u8]| Revision::served_legacy(name).is_none();
        let in_body = envelope.meta.get_string(meta::VERSION);
        // A handshake comes before any revision is agreed.
        let announced = announced.filter(|_| !envelope.is_handshake());
        let is_modern = in_body.is_some_and(|name| is_not_legacy(name.as_bytes()))
            || announced.is_some_and(is_not_legacy)
            || matches!(envelope.request(), Some(ClientRequest::Discover));
        Self(if is_modern { Era::Modern } else { Era::Legacy })
    }

    /// Returns the message, if it is valid in the client's era.
    ///
    /// # Errors
    ///
    /// Fails if it is invalid, lacks what the era needs in `_meta`, or has a method of the other
    /// era.
    pub fn admit<'e, 'a>(
        self,
        envelope: &'e Envelope<'a>,
    ) -> Result<&'e ClientMessage<'a>, ProtocolError> {
        let is_well_formed = match &envelope.message {
            Ok(_) => true,
            Err(invalid) => invalid.code == ErrorCode::MethodNotFound,
        };
        if self.0 == Era::Modern && envelope.id.is_some() && is_well_formed {
            check_modern_meta(envelope)?;
        }
        // A client of any era may probe with `server/discover`.
        let name = &envelope.method_name;
        let method = Method::from_name(name).filter(|method| *method != Method::Discover);
        if method.and_then(Method::only_in).is_some_and(|era| era != self.0) {
            let reason = format_args!("{name:?} is not in this revision");
            return Err(InvalidMessage::new(ErrorCode::MethodNotFound, reason).into());
        }
        envelope.message.as_ref().map_err(|invalid| invalid.clone().into())
    }

    /// Checks a message's HTTP headers, and returns how it relates to a session.
    ///
    /// # Errors
    ///
    /// Fails if the headers of a modern request do not match its body. A proxy in front may have
    /// relied on them.
    pub fn check_http(
        self,
        envelope: &Envelope<'_>,
        headers: &HeaderMap,
    ) -> Result<SessionUse, ProtocolError> {
        match self.0 {
            Era::Modern => check_mirrors(envelope, headers).map(|()| SessionUse::Stateless),
            Era::Legacy if envelope.is_handshake() => Ok(SessionUse::Opens),
            Era::Legacy => Ok(SessionUse::Continues),
        }
    }

    /// For the adapter towards a server, which may want a session in the client's own era.
    pub(crate) fn era(self) -> Era {
        self.0
    }

    /// Whether the client declares itself once for a session, and not in each request.
    pub(super) fn has_sessions(self) -> bool {
        self.0 == Era::Legacy
    }

    /// A legacy client gets every log message until it asks for fewer, and a modern one none.
    pub(super) fn default_log_level(self) -> Option<LogLevel> {
        match self.0 {
            Era::Legacy => Some(LogLevel::Debug),
            Era::Modern => None,
        }
    }
}

/// What a client gets in reply.
impl ClientAdapter {
    /// Writes the whole response to `envelope`.
    ///
    /// It names `server_info` as the server, whoever produced the result. It forbids caching, since
    /// a proxy may show each client something different.
    pub fn write_result<'a>(
        self,
        envelope: &Envelope<'_>,
        result: ResultParts<'a>,
        server_info: &'a RawObject<'_>,
    ) -> String {
        let ResultParts { mut fields, mut meta, asks_for_input } = result;
        fields.retain(|key| !matches!(key, "resultType" | "ttlMs" | "cacheScope"));
        meta.retain(|key| key != meta::SERVER_INFO);
        match self.0 {
            Era::Legacy => keep_only_structured_objects(&mut fields),
            Era::Modern => {
                let method = envelope.request().map(ClientRequest::method);
                if method.is_some_and(Method::is_cacheable) && !asks_for_input {
                    fields.set("ttlMs", 0_u64);
                    fields.set("cacheScope", Json::string("private"));
                }
                let result_type = if asks_for_input { "input_required" } else { "complete" };
                fields.set("resultType", Json::string(result_type));
                meta.set(meta::SERVER_INFO, server_info);
            }
        }
        if !meta.is_empty() {
            fields.set("_meta", meta);
        }
        jsonrpc::result(envelope.reply_id(), &fields)
    }

    /// A server's error, with a code that the era allows.
    pub fn fit_error(self, error: ErrorObject) -> ErrorObject {
        if self.0 == Era::Modern && error.code() == Some(ErrorObject::RESOURCE_NOT_FOUND) {
            return error.with_code(ErrorCode::InvalidParams.code());
        }
        error
    }

    /// The HTTP status under which a server's error is passed on.
    pub fn status_of_relayed(self, error: &ErrorObject) -> StatusCode {
        match error.code().filter(|_| self.0 == Era::Modern) {
            Some(ErrorObject::UNSUPPORTED_VERSION..=ErrorObject::HEADER_MISMATCH) => {
                StatusCode::BAD_REQUEST
            }
            Some(code) if code == ErrorCode::MethodNotFound.code() => StatusCode::NOT_FOUND,
            _ => StatusCode::OK,
        }
    }

    /// The HTTP status that the era wants for a refusal with this code, if it wants one.
    pub fn status_of_refusal(self, code: ErrorCode) -> Option<StatusCode> {
        match (code, self.0) {
            (ErrorCode::Parse | ErrorCode::InvalidRequest, _)
            | (ErrorCode::InvalidParams, Era::Modern) => Some(StatusCode::BAD_REQUEST),
            (ErrorCode::MethodNotFound, Era::Modern) => Some(StatusCode::NOT_FOUND),
            _ => None,
        }
    }

    /// Whether a successful reply goes in an event stream even if nothing comes before it. MCP's
    /// conformance suite probes a legacy server's event streams with lists.
    pub fn prefers_stream(self, envelope: &Envelope<'_>) -> bool {
        self.0 == Era::Legacy && matches!(envelope.request(), Some(ClientRequest::List { .. }))
    }

    /// Adapts a tool's schemas to the client's era. Clients reject a whole list over one invalid
    /// schema.
    pub fn fit_tool(self, tool: &mut Fields<'_>) {
        let output = tool.get_fields("outputSchema");
        let is_of_object =
            output.is_some_and(|schema| schema.get_string("type").as_deref() == Some("object"));
        if self.0 == Era::Legacy && !is_of_object {
            tool.remove("outputSchema");
        }
        make_input_an_object(tool);
    }
}

/// What a client is asked while its call runs.
impl ClientAdapter {
    /// Whether the client is asked in a result, and answers by repeating its call. If not, it is sent
    /// a request.
    pub fn is_asked_in_results(self) -> bool {
        self.0 == Era::Modern
    }

    /// The error for a client that has not declared what `request` needs, if the era has one.
    pub fn missing_capability(self, request: &ServerRequest) -> Option<ProtocolError> {
        let needed = request.method.capability().filter(|_| self.0 == Era::Modern)?;
        Some(ProtocolError::MissingCapability(needed))
    }

    /// Whether the elicitation of a URL has an id, and a notification says when it is complete.
    pub fn tracks_elicitations(self) -> bool {
        self.0 == Era::Legacy
    }

    /// Adapts a server's request to the client's era, adding what the server's era may lack.
    pub fn fit_request(self, request: ServerRequest) -> ServerRequest {
        let mut params = request.params.fields();
        let lacks_id = params.get("url").is_some() && params.get("elicitationId").is_none();
        if lacks_id && self.tracks_elicitations() {
            let id = hex::encode(sha256(request.params.text().as_bytes()));
            params.set("elicitationId", Json::string(&id));
        }
        ServerRequest { method: request.method, params: params.to_object() }
    }
}

fn check_modern_meta(envelope: &Envelope<'_>) -> Result<(), ProtocolError> {
    let meta = &envelope.meta;
    let Some(revision) = meta.get_string(meta::VERSION) else {
        return Err(ProtocolError::MissingMeta(meta::VERSION));
    };
    if !meta.get(meta::CAPABILITIES).is_some_and(Json::is_object) {
        return Err(ProtocolError::MissingMeta(meta::CAPABILITIES));
    }
    if meta.get(meta::LOG_LEVEL).is_some() && envelope.log_level().is_none() {
        return Err(ProtocolError::MissingMeta(meta::LOG_LEVEL));
    }
    if revision != Revision::MODERN.name() {
        return Err(unsupported(&revision));
    }
    Ok(())
}

fn check_mirrors(envelope: &Envelope<'_>, headers: &HeaderMap) -> Result<(), ProtocolError> {
    let value_of = |name| header::single(headers, name).ok().flatten();
    let mismatch = |name: &str| Err(ProtocolError::HeaderMismatch(name.into()));
    let Some(revision) = envelope.meta.get_string(meta::VERSION) else {
        // If it is a request, `admit` finds that its `_meta` lacks the revision.
        let is_probe = envelope.method_name == Method::Discover.name();
        return match value_of(header::VERSION) {
            Some(name) if name != Revision::MODERN.name().as_bytes() && !is_probe => {
                Err(unsupported(&String::from_utf8_lossy(name)))
            }
            _ => Ok(()),
        };
    };
    if value_of(header::VERSION) != Some(revision.as_bytes()) {
        return mismatch(header::VERSION);
    }
    if value_of(header::METHOD) != Some(envelope.method_name.as_bytes()) {
        return mismatch(header::METHOD);
    }
    if let Some(call) = envelope.call().filter(|call| call.kind.method().named_by().is_some())
        && value_of(header::NAME).and_then(decode_text).as_deref() != Some(&call.target)
    {
        return mismatch(header::NAME);
    }
    Ok(())
}

fn unsupported(revision: &str) -> ProtocolError {
    // Truncate the name, since the client chooses its length.
    ProtocolError::UnsupportedRevision(format!("{revision:.100}"))
}

/// The legacy era takes only an object as `structuredContent`. Any other value becomes the text of a
/// result that has no content.
fn keep_only_structured_objects(result: &mut Fields<'_>) {
    let Some(value) = result.get("structuredContent").filter(|value| !value.is_object()) else {
        return;
    };
    if result.get_as::<Vec<IgnoredAny>>("content").is_none_or(|content| content.is_empty()) {
        result.set("content", json!([{"type": "text", "text": value.text()}]));
    }
    result.remove("structuredContent");
}
