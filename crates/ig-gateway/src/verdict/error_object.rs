//! A denial as a JSON-RPC error.

use ig_core::ErrorCode;
use ig_mcp::ErrorObject;
use ig_mcp::client::UpstreamError;
use serde_json::{Value, json};

use super::{denial::Denial, part::Part};
use crate::watch;

impl Denial {
    pub(crate) fn error_object(&self) -> ErrorObject {
        match self {
            Self::Refused { code, reason, .. } | Self::BadCredential { code, reason } => {
                error(*code, code.message(), json!(reason))
            }
            Self::LacksScope { reason, .. } => {
                error(ErrorCode::Forbidden, ErrorCode::Forbidden.message(), json!(reason))
            }
            Self::Protocol(broken_rule) => broken_rule.to_error_object(),
            Self::Pending { id } => {
                let data = json!({
                    "pending_id": id,
                    "status": "pending",
                    "resume_header": "X-IntentGate-Approval-Id",
                });
                error(ErrorCode::ApprovalPending, ErrorCode::ApprovalPending.message(), data)
            }
            Self::Outage { part: Part::State, may_have_run, .. } => {
                let data = json!({"detail": watch::LOST, "may_have_run": may_have_run});
                error(ErrorCode::Internal, "store unavailable until `igctl recover`", data)
            }
            Self::Outage { part, may_have_run, retry_after } => {
                let mut detail = format!("the gateway's {part} is unavailable");
                if *part == Part::Commit {
                    detail.push_str(", and the call may count against its limits all the same");
                }
                if let Some(seconds) = retry_after {
                    detail += &format!("; try again in {seconds} s");
                }
                let data = json!({"detail": detail, "may_have_run": may_have_run});
                error(ErrorCode::Internal, &format!("{part} unavailable"), data)
            }
            Self::Upstream(failure) => upstream_error(failure),
        }
    }

    /// The number of seconds after which a retry may succeed.
    pub(crate) fn retry_after(&self) -> Option<u64> {
        match self {
            Self::Refused { retry_after, .. } => *retry_after,
            Self::Outage { retry_after, .. } => Some(retry_after.unwrap_or_default().max(1)),
            Self::Upstream(failure) => failure.retry_after(),
            Self::BadCredential { .. }
            | Self::LacksScope { .. }
            | Self::Protocol(_)
            | Self::Pending { .. } => None,
        }
    }
}

fn upstream_error(failure: &UpstreamError) -> ErrorObject {
    let summary = match failure {
        UpstreamError::Timeout(_) => "upstream timeout",
        UpstreamError::Status { .. } => "upstream upstream_http",
        UpstreamError::Malformed(_) => "upstream returned non-JSON-RPC body",
        UpstreamError::TooLong(_) | UpstreamError::Unanswered => "upstream error",
        UpstreamError::NeedsLogin(_) => "upstream needs a login",
        _ => "upstream transport",
    };
    let status = if let UpstreamError::Status { status, .. } = failure { *status } else { 0 };
    let data = json!({
        "upstream_status": status,
        "detail": failure.to_string(),
        "may_have_run": failure.may_have_run(),
    });
    error(ErrorCode::Internal, summary, data)
}

fn error(code: ErrorCode, message: &str, data: Value) -> ErrorObject {
    ErrorObject::with_data(code.code(), message, data.into())
}
