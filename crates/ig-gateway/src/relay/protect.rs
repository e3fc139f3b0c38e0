//! Protects a server's results, errors and other messages before the caller gets them.

use ig_core::ErrorCode;
use ig_mcp::client::UpstreamError;
use ig_mcp::{ErrorObject, Fields, RawObject};
use ig_privacy::{EntityType, Error, Session};

use crate::privacy::{self, Shape};
use crate::upstream::ToolServer;
use crate::verdict::{Answer, Denial, Part, Verdict};

pub(super) async fn protect(
    server: &ToolServer,
    session: Option<&Session>,
    shape: Shape,
    object: &RawObject<'_>,
) -> Result<RawObject<'static>, Denial> {
    Ok(protect_fields(server, session, shape, object.borrowed()).await?.to_object())
}

/// A result is edited before it is sent, so it comes back as its fields.
pub(super) async fn protect_result(
    server: &ToolServer,
    session: Option<&Session>,
    result: RawObject<'_>,
) -> Result<Fields<'static>, Denial> {
    protect_fields(server, session, Shape::Result, result).await
}

/// Protects the server's error. It keeps its form unless it could be mistaken for one of the
/// gateway's own: a refusal, or a promise that the call did not run.
pub(super) async fn protect_error(
    server: &ToolServer,
    session: Option<&Session>,
    error: &ErrorObject,
) -> Verdict {
    /// Parsing this also fails on a duplicate `code`, which a client might read instead of the
    /// first.
    #[derive(serde::Deserialize)]
    struct Coded {
        code: i64,
    }

    let error = protect(server, session, Shape::Error, error.as_object()).await?;
    let our_codes = ErrorCode::ApprovalPending.code()..=ErrorCode::Capability.code();
    let has_own_code =
        serde_json::from_str(error.text()).is_ok_and(|Coded { code }| !our_codes.contains(&code));
    if has_own_code && !error.text().contains("may_have_run") {
        return Ok(Answer::ToolServerError(error.into()));
    }
    let wrapped = Fields::new()
        .with("code", ErrorCode::Internal.code())
        .with_string("message", "upstream error")
        .with("data", Fields::new().with("may_have_run", true).with("error", error));
    Ok(Answer::ToolServerError(wrapped.to_object().into()))
}

/// The types of the values that a protected answer keeps from the caller, each once.
pub(super) fn types_hidden_in(answer: &Answer, session: &Session) -> Vec<EntityType> {
    let mut types = match answer {
        Answer::Result(fields) | Answer::InputRequired(fields) => {
            fields.iter().flat_map(|(_, json)| session.types_hidden_in(json.text())).collect()
        }
        Answer::ToolServerError(error) => session.types_hidden_in(error.as_object().text()),
        Answer::ForSession(_) | Answer::Accepted => Vec::new(),
    };
    types.sort();
    types.dedup();
    types
}

/// For a part of a reply that protection has left unreadable.
pub(super) fn malformed(cause: impl ToString) -> Denial {
    UpstreamError::malformed(cause).into()
}

async fn protect_fields(
    server: &ToolServer,
    session: Option<&Session>,
    shape: Shape,
    object: RawObject<'_>,
) -> Result<Fields<'static>, Denial> {
    let blocking = server.redactor().blocking();
    let uri_prefix = server.naming.uri_prefix();
    let protected = privacy::protect(&blocking, session, shape, object, uri_prefix).await;
    protected.map_err(|error| match error {
        Error::Json { .. } => malformed(error),
        Error::Store(cause) => Denial::from(cause).after_running(),
        _ => Denial::outage(Part::Vault, error).after_running(),
    })
}
