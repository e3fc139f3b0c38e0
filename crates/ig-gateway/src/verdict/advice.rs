//! Describes an outage for a model. The details go in the error's message, because clients seldom
//! pass on its data.

use ig_mcp::ErrorObject;
use ig_mcp::client::UpstreamError;

use super::denial::Denial;

impl Denial {
    /// As [`error_object`](Self::error_object). For an outage, the message also says what failed,
    /// whether the request may have run, and what to do next.
    pub(crate) fn error_object_for_model(&self) -> ErrorObject {
        let error = self.error_object();
        let may_have_run = match self {
            Self::Outage { may_have_run, .. } => *may_have_run,
            Self::Upstream(failure) => failure.may_have_run(),
            _ => return error,
        };
        let fields = error.as_object().fields();
        let detail = fields.get_fields("data").and_then(|data| data.get_as::<String>("detail"));
        let message = format!("{}. {}", detail.unwrap_or_default(), self.advice(may_have_run));
        fields.with_string("message", &message).to_object().into()
    }

    fn advice(&self, may_have_run: bool) -> String {
        let effect = if may_have_run {
            "The request may have run, so check its effect before you repeat it."
        } else {
            "The request did not run."
        };
        let next = match (self, self.retry_after()) {
            (Self::Upstream(UpstreamError::TooLong(_)), _) => "Ask for less at a time.".into(),
            (_, None) => "Repeating it will not help, so tell the user.".into(),
            (_, Some(0 | 1)) => "Try again shortly, and tell the user if it keeps failing.".into(),
            (_, Some(seconds)) => format!("Try again in {seconds} seconds."),
        };
        format!("{effect} {next}")
    }
}
