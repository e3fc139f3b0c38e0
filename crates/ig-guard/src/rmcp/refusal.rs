//! Renders the guard's errors in MCP, as the gateway does.

use ig_core::Printable;
use rmcp::ErrorData;
use rmcp::model::{CallToolResult, ContentBlock, ErrorCode};
use serde_json::{Map, json};

use crate::error::Error;

/// The member of `_meta`, or of an error's `data`, that describes a refusal.
const DENIAL: &str = "dev.intentgate/denial";

/// A refused tool call is a result, so that the model reads why and can try something else.
pub(super) fn of_tool_call(error: Error) -> Result<CallToolResult, ErrorData> {
    if !is_for_the_model(&error) {
        return Err(of_request(error));
    }
    let result = CallToolResult::error(vec![ContentBlock::text(explanation(&error))]);
    Ok(result.with_meta(Some(description(&error).into())))
}

pub(super) fn of_request(error: Error) -> ErrorData {
    if let Error::Unavailable(cause) = &error {
        tracing::error!("the guard's store failed: {}", Printable(cause));
    }
    let code = error.code().code().try_into().map_or(ErrorCode::INTERNAL_ERROR, ErrorCode);
    if is_for_the_model(&error) {
        ErrorData::new(code, explanation(&error), Some(description(&error).into()))
    } else {
        ErrorData::new(code, detail(&error), None)
    }
}

/// Whether to report the error to the model, which can do nothing about a bad token or an outage.
fn is_for_the_model(error: &Error) -> bool {
    !error.is_bad_token() && !matches!(error, Error::Unavailable(_))
}

fn explanation(error: &Error) -> String {
    format!("{}: {}", error.code().message(), detail(error))
}

fn description(error: &Error) -> Map<String, serde_json::Value> {
    let code = error.code();
    let mut members = Map::new();
    members.insert("code".into(), code.code().into());
    members.insert("reason".into(), code.message().into());
    members.insert("detail".into(), detail(error).into());
    members.extend(error.retry_after().map(|wait| ("retryAfter".into(), json!(wait.as_secs()))));
    Map::from_iter([(DENIAL.into(), members.into())])
}

/// Truncates the message, because it may quote a request of any size.
fn detail(error: &Error) -> String {
    format!("{:.1000}", error.to_string())
}
