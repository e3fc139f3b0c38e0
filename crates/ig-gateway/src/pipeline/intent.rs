//! Whether the user's prompt gives the agent reason to call the tool.

use ig_core::{ErrorCode, header};
use ig_gate::{Intent, IntentQuery};

use super::{Call, Trace};
use crate::verdict::Denial;

const MAX_SUMMARY_LEN: usize = 500;

/// The prompt allows the tool, or there is no extractor.
pub(super) struct Intended(Option<Intent>);

impl Intended {
    pub(super) fn intent(&self) -> Option<&Intent> {
        self.0.as_ref()
    }
}

pub(super) async fn check(call: &Call<'_>, trace: &mut Trace<'_>) -> Result<Intended, Denial> {
    let Some(extractor) = &call.controls.intent else { return Ok(Intended(None)) };
    let prompt = header::decode_text(call.evidence.prompt.unwrap_or_default());
    let prompt = prompt.ok_or_else(|| refuse("X-Intent-Prompt is not UTF-8"))?;
    if prompt.trim().is_empty() {
        return Err(refuse("intent prompt required: send the user's prompt as X-Intent-Prompt"));
    }
    let (tenant, agent) = (call.caller.tenant(), call.caller.agent());
    let catalog = call.pipeline.upstream.catalog();
    let tools = catalog.summaries();
    let intent = extractor.extract(IntentQuery { prompt: &prompt, tenant, agent, tools }).await;
    let intent = intent.map_err(|cause| Denial::outage("intent extractor", cause))?;

    // The summary may quote the prompt, which no placeholder has been put in.
    let summary = call.pipeline.redactor.redact(&intent.summary);
    trace.event.intent_summary = format!("{summary:.MAX_SUMMARY_LEN$}");
    if intent.forbidden_tools.contains(&call.request.name) {
        Err(refuse("tool is in intent.forbidden_tools"))
    } else if !intent.allowed_tools.contains(&call.request.name) {
        Err(refuse("tool not in intent.allowed_tools"))
    } else {
        Ok(Intended(Some(intent)))
    }
}

fn refuse(reason: &str) -> Denial {
    Denial::refused(ErrorCode::Intent, reason)
}
