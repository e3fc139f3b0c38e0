//! Builds a webhook message: a `text` for Slack, and separate fields for programs.

use std::time::Duration;

use ig_client::Approval;
use ig_core::Printable;
use ig_store_traits::UnixMillis;
use serde_json::json;

use crate::privacy::Redactor;
use crate::time;

/// How long a notice about a withheld tool stays in the queue.
const TOOL_NEWS_LIFETIME: Duration = Duration::from_hours(24);

const MAX_FIELD_CHARS: usize = 500;

/// Something that a person should look at. It has no arguments, and no reason that quotes them.
pub(crate) enum Notice<'a> {
    Approval { approval: &'a Approval, reason: &'a str, expires_at: UnixMillis },
    WithheldTool { tool: &'a str, reason: &'a str },
}

impl Notice<'_> {
    /// The time after which the notice is no longer worth delivering.
    pub(super) fn stale_at(&self, now: UnixMillis) -> UnixMillis {
        match self {
            Self::Approval { expires_at, .. } => *expires_at,
            Self::WithheldTool { .. } => now.saturating_add(TOOL_NEWS_LIFETIME),
        }
    }

    pub(super) fn body(
        &self,
        id: &str,
        now: UnixMillis,
        console_page: &str,
        redactor: &Redactor,
    ) -> String {
        // A JWT's subject is often a mail address, and a server names its tools as it likes.
        let clean = |text: &str| format!("{:.MAX_FIELD_CHARS$}", redactor.redact(text));
        let created_at = time::rfc_3339(now);
        let body = match self {
            Self::Approval { approval, reason, expires_at } => {
                let pending_id = &approval.pending_id;
                let agent = clean(&approval.agent_id);
                let tool = clean(&approval.tool);
                let reason = clean(reason);
                let link = format!("{console_page}#/approvals/{pending_id}");
                let text = format!(
                    "{} asks to call {}, and waits for approval: {}\n\
                     <{}|Review it in the console>, or run `igctl approvals reveal {pending_id}`.",
                    as_code(if agent.is_empty() { "an anonymous caller" } else { &agent }),
                    as_code(&tool),
                    as_code(&reason),
                    escaped(&link),
                );
                json!({
                    "text": text, "id": id, "event": "approval.pending", "created_at": created_at,
                    "link": link, "pending_id": pending_id, "tenant": clean(&approval.tenant),
                    "agent_id": agent, "tool": tool, "reason": reason,
                    "expires_at": time::rfc_3339(*expires_at),
                })
            }
            Self::WithheldTool { tool, reason } => {
                let tool = clean(tool);
                let link = format!("{console_page}#/servers");
                let text = format!(
                    "The tool {} needs a review: {}\n\
                     <{}|Review it in the console>, or run `igctl tools diff`.",
                    as_code(&tool),
                    escaped(reason),
                    escaped(&link),
                );
                json!({
                    "text": text, "id": id, "event": "tool.withheld", "created_at": created_at,
                    "link": link, "tool": tool, "reason": reason,
                })
            }
        };
        body.to_string()
    }
}

/// Formats untrusted text as inline code on one line, which the text cannot break out of.
fn as_code(text: &str) -> String {
    format!("`{}`", escaped(&Printable(text).to_string().replace('`', "'")))
}

/// Slack reads these three characters as the markup of links and mentions.
fn escaped(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;")
}
