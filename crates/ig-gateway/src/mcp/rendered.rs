//! Renders a verdict as a standard MCP response.

use http::StatusCode;
use ig_core::ErrorCode;
use ig_mcp::memory::Room;
use ig_mcp::{CallKind, ClientAdapter, Envelope, ErrorObject, Fields, InvalidMessage};
use ig_mcp::{ResultParts, jsonrpc};
use serde_json::{Value, json};

use crate::identity::IDENTITY;
use crate::request::meta;
use crate::verdict::{Answer, Denial, Verdict};

/// What a client is sent in reply to one message.
pub(crate) struct Rendered {
    pub(crate) message: Option<String>,
    /// The memory reservation of a large message.
    pub(crate) room: Option<Room>,
    pub(crate) is_success: bool,
    // These three are for HTTP.
    pub(crate) status: StatusCode,
    pub(crate) retry_after: Option<u64>,
    /// The scopes to ask for, if the caller was refused for lack of one.
    pub(crate) needed_scopes: Option<String>,
}

/// Why the gateway decided against a request.
struct Explanation {
    code: ErrorCode,
    /// For the model.
    text: String,
    /// The same for a program.
    note: Value,
}

impl Rendered {
    /// No reply, as MCP specifies for a cancelled request.
    pub(crate) fn withdrawn() -> Self {
        Self::bare(StatusCode::OK)
    }

    pub(crate) fn bare(status: StatusCode) -> Self {
        Self {
            message: None,
            room: None,
            is_success: true,
            status,
            retry_after: None,
            needed_scopes: None,
        }
    }

    /// The refusal of a request that has no message, or whose message was not read.
    pub(crate) fn unread(denial: Denial) -> Self {
        let envelope = Envelope::unread(InvalidMessage::new(ErrorCode::InvalidRequest, ""));
        Self::new(&envelope, ClientAdapter::default(), Err(denial))
    }

    pub(crate) fn new(envelope: &Envelope<'_>, adapter: ClientAdapter, verdict: Verdict) -> Self {
        let is_success = matches!(verdict, Ok(Answer::Result(_)));
        let retry_after = verdict.as_ref().err().and_then(Denial::retry_after);
        let write_result = |result| adapter.write_result(envelope, result, &IDENTITY);
        let write_error = |error| jsonrpc::error(envelope.reply_id(), &error);
        let mut status = StatusCode::OK;
        let mut needed_scopes = None;
        if let Err(Denial::LacksScope { scopes, .. }) = &verdict {
            // The status tells a client to ask for the scopes, and the body is for one that cannot.
            status = StatusCode::FORBIDDEN;
            needed_scopes = Some(scopes.clone());
        }
        let message = match verdict {
            Ok(Answer::Result(fields)) => {
                let mut result = ResultParts::complete(fields);
                // Remove the `_meta` keys that are reserved for the gateway, so that a server
                // cannot forge them.
                result.meta.retain(|key| !meta::is_own(key));
                write_result(result)
            }
            Ok(Answer::InputRequired(fields)) => write_result(ResultParts::input_required(fields)),
            Ok(Answer::ToolServerError(error)) => {
                status = adapter.status_of_relayed(&error);
                write_error(adapter.fit_error(error))
            }
            Ok(Answer::Accepted | Answer::ForSession(_)) => {
                return Self::bare(StatusCode::ACCEPTED);
            }
            Err(denial) => match Explanation::of(&denial) {
                Some(why) if is_tool_call(envelope) && !why.is_malformed() => {
                    write_result(why.into_tool_result())
                }
                explanation => {
                    status = status_of(&denial, envelope, adapter);
                    write_error(
                        explanation.map_or_else(|| error_of(&denial), Explanation::into_error),
                    )
                }
            },
        };
        Self { message: Some(message), room: None, is_success, status, retry_after, needed_scopes }
    }
}

impl Explanation {
    /// `None` if the denial is not a decision about the requested action.
    fn of(denial: &Denial) -> Option<Self> {
        match denial {
            Denial::Refused { code, reason, retry_after, .. } => {
                Some(Self::new(*code, reason, retry_after.map(|it| ("retryAfter", json!(it)))))
            }
            Denial::LacksScope { reason, .. } => {
                Some(Self::new(ErrorCode::Forbidden, reason, None))
            }
            Denial::Pending { id } => {
                let detail = format!(
                    "a person must approve this call, and has been asked (approval {id}). Nothing \
                     has run yet. Tell the user, and repeat the call later with exactly the same \
                     arguments; once it is approved, it runs once"
                );
                Some(Self::new(
                    ErrorCode::ApprovalPending,
                    &detail,
                    Some(("approvalId", json!(id))),
                ))
            }
            Denial::BadCredential { .. }
            | Denial::Protocol(_)
            | Denial::Outage { .. }
            | Denial::Upstream(_) => None,
        }
    }

    fn new(code: ErrorCode, detail: &str, extra: Option<(&str, Value)>) -> Self {
        let note = [
            ("code", json!(code.code())),
            ("reason", json!(code.message())),
            ("detail", json!(detail)),
        ];
        let note = note.into_iter().chain(extra).collect();
        Self { code, text: format!("{}: {detail}", code.message()), note }
    }

    fn is_malformed(&self) -> bool {
        matches!(self.code, ErrorCode::Parse | ErrorCode::InvalidRequest | ErrorCode::InvalidParams)
    }

    /// Renders the explanation as a tool result, because clients need not show errors to the model.
    fn into_tool_result(self) -> ResultParts<'static> {
        let content = json!([{"type": "text", "text": self.text}]);
        let fields = Fields::new().with("content", content).with("isError", true);
        let mut result = ResultParts::complete(fields);
        result.meta.set(meta::DENIAL, self.note);
        result
    }

    fn into_error(self) -> ErrorObject {
        // MCP and its SDKs give other meanings to the gate's codes.
        let code = match self.code {
            ErrorCode::Forbidden => ErrorCode::Capability,
            ErrorCode::RateLimited => ErrorCode::Budget,
            code => code,
        };
        if self.is_malformed() || code == ErrorCode::MethodNotFound {
            return ErrorObject::new(code.code(), &self.text);
        }
        ErrorObject::with_data(code.code(), &self.text, json!({meta::DENIAL: self.note}).into())
    }
}

fn is_tool_call(envelope: &Envelope<'_>) -> bool {
    envelope.call().is_some_and(|call| call.kind == CallKind::Tool)
}

/// The error for a denial that has no [`Explanation`].
fn error_of(denial: &Denial) -> ErrorObject {
    match denial {
        Denial::BadCredential { reason, .. } => {
            ErrorObject::new(ErrorCode::Capability.code(), reason)
        }
        _ => denial.error_object_for_model(),
    }
}

fn status_of(denial: &Denial, envelope: &Envelope<'_>, adapter: ClientAdapter) -> StatusCode {
    match denial {
        Denial::BadCredential { .. } => StatusCode::UNAUTHORIZED,
        Denial::LacksScope { .. } => StatusCode::FORBIDDEN,
        Denial::Protocol(error) => error.status(),
        Denial::Refused { code, .. } if let Some(status) = adapter.status_of_refusal(*code) => {
            status
        }
        _ if envelope.request_id().is_some() => StatusCode::OK,
        // A message that is not a request gets no reply, so only the HTTP status can report the
        // failure.
        Denial::Outage { .. } | Denial::Upstream(_) => StatusCode::SERVICE_UNAVAILABLE,
        Denial::Refused { code: ErrorCode::RateLimited, .. } => StatusCode::TOO_MANY_REQUESTS,
        Denial::Refused { .. } | Denial::Pending { .. } => StatusCode::FORBIDDEN,
    }
}
