//! Whether the user's prompt gives the agent reason to call the tool.

use ig_core::{ErrorCode, header};
use ig_gate::{Intent, IntentQuery, ToolSummary};
use ig_mcp::Method;

use super::call::Call;
use crate::outbound::BadStatus;
use crate::privacy::Redactor;
use crate::trace::Trace;
use crate::upstream::Upstreams;
use crate::verdict::{Denial, Part};

const MAX_SUMMARY_LEN: usize = 500;

/// For each MCP capability of a server: the tool name that it is checked under, and that tool's
/// description.
const FEATURES: [(&str, &str, &str); 2] = [
    ("resources", Method::ReadResource.name(), "Reads a document."),
    ("prompts", Method::GetPrompt.name(), "Fills in a prompt template."),
];

/// Proof that the prompt allows the tool, or that there is no extractor.
pub(super) struct Intended {
    intent: Option<Intent>,
    redacted_summary: String,
}

impl Intended {
    pub(super) fn intent(&self) -> Option<&Intent> {
        self.intent.as_ref()
    }

    /// The intent's summary, fit to be stored. It is empty if there is no extractor.
    pub(super) fn redacted_summary(&self) -> &str {
        &self.redacted_summary
    }
}

pub(super) async fn check(
    call: &Call<'_>,
    upstreams: &Upstreams,
    redactor: &Redactor,
    trace: &mut Trace<'_>,
) -> Result<Intended, Denial> {
    let Some(extractor) = &call.controls.intent else {
        return Ok(Intended { intent: None, redacted_summary: String::new() });
    };
    trace.note_checked();
    let prompt = header::decode_text(call.evidence.prompt.unwrap_or_default());
    let prompt = prompt.ok_or_else(|| refuse("X-Intent-Prompt is not UTF-8"))?;
    if prompt.trim().is_empty() {
        return Err(refuse("intent prompt required: send the user's prompt as X-Intent-Prompt"));
    }
    let own = upstreams.of_person(|| call.caller.person_id());
    let query = IntentQuery {
        prompt: &prompt,
        tenant: call.caller.tenant(),
        agent: call.caller.agent(),
        tools: &tool_summaries(own.as_deref().unwrap_or(upstreams)),
    };
    let intent = extractor.extract(query).await;
    let intent = intent.map_err(|cause| {
        let wait = BadStatus::of(&cause).and_then(|refusal| refusal.retry_after);
        Denial::outage(Part::IntentExtractor, cause).lasting(wait)
    })?;

    // The summary may quote the prompt, which has not been protected, so it is redacted.
    let redacted_summary = format!("{:.MAX_SUMMARY_LEN$}", redactor.redact(&intent.summary));
    trace.event.intent_summary.clone_from(&redacted_summary);
    if intent.forbidden_tools.iter().any(|tool| tool == call.request.name) {
        Err(refuse("tool is in intent.forbidden_tools"))
    } else if !intent.allowed_tools.iter().any(|tool| tool == call.request.name) {
        Err(refuse("tool not in intent.allowed_tools"))
    } else {
        Ok(Intended { intent: Some(intent), redacted_summary })
    }
}

/// Summaries of everything that can be called, except withheld tools.
pub(crate) fn tool_summaries(upstreams: &Upstreams) -> Vec<ToolSummary> {
    let mut all = Vec::new();
    for server in upstreams.servers() {
        let offer = server.offer();
        let summary = |name: &str, description: &str| ToolSummary {
            name: server.naming.outer(name),
            description: description.into(),
        };
        all.extend(
            offer.catalog.served().map(|tool| summary(tool.name(), tool.listed.description())),
        );
        for (capability, name, description) in FEATURES {
            if offer.has(capability) {
                all.push(summary(name, description));
            }
        }
    }
    all
}

fn refuse(reason: &str) -> Denial {
    Denial::refused(ErrorCode::Intent, reason)
}
