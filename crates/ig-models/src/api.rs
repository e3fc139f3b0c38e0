//! The APIs, and how each one writes an error.

use serde_json::{Value, json};

/// The format of a request and of its answer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Api {
    /// OpenAI's `POST /chat/completions`.
    ChatCompletions,
    /// OpenAI's `POST /responses`.
    Responses,
    /// Anthropic's `POST /v1/messages`.
    Messages,
    /// Anthropic's `POST /v1/messages/count_tokens`.
    CountTokens,
}

impl Api {
    /// Whether it is one of Anthropic's.
    pub fn is_anthropic(self) -> bool {
        matches!(self, Self::Messages | Self::CountTokens)
    }

    /// The body of an error with this HTTP status, as the API's clients read it.
    pub fn error_body(self, status: u16, message: &str) -> String {
        self.error(status, message).to_string()
    }

    /// The event that ends a stream with an error. The official SDKs raise it.
    pub fn error_event(self, status: u16, message: &str) -> String {
        let mut error = self.error(status, message);
        if self == Self::ChatCompletions {
            return format!("data: {error}\n\n");
        }
        // This API's own error event has no `error` member, but the SDK raises an exception only
        // for one that does.
        if let (Self::Responses, Some(members)) = (self, error.as_object_mut()) {
            members.insert("type".into(), "error".into());
            members.insert("code".into(), error_type(status).into());
            members.insert("message".into(), message.into());
        }
        format!("event: error\ndata: {error}\n\n")
    }

    fn error(self, status: u16, message: &str) -> Value {
        let kind = error_type(status);
        if self.is_anthropic() {
            json!({"type": "error", "error": {"type": kind, "message": message}})
        } else {
            json!({"error": {"type": kind, "message": message, "param": null, "code": null}})
        }
    }
}

fn error_type(status: u16) -> &'static str {
    match status {
        401 => "authentication_error",
        403 => "permission_error",
        404 => "not_found_error",
        413 => "request_too_large",
        429 => "rate_limit_error",
        ..500 => "invalid_request_error",
        _ => "api_error",
    }
}
