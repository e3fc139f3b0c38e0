//! Whether the user's prompt gives the agent reason to call the tool.

use ig_core::{ErrorCode, header};
use ig_gate::{Intent, IntentQuery, ToolSummary};

use super::{Call, Pipeline, Trace};
use crate::protocol::{GET_PROMPT, READ_RESOURCE};
use crate::verdict::Denial;

const MAX_SUMMARY_LEN: usize = 500;

/// For each capability of a server, the tool that it is guarded as, and what that does.
const FEATURES: [(&str, &str, &str); 2] = [
    ("resources", READ_RESOURCE, "Reads a document."),
    ("prompts", GET_PROMPT, "Fills in a prompt template."),
];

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
    let tools = &call.pipeline.summaries();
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

impl Pipeline {
    /// All that a call could name, but for what is withheld.
    pub(crate) fn summaries(&self) -> Vec<ToolSummary> {
        let mut all = Vec::new();
        for server in self.upstreams.servers() {
            let known = server.known();
            let tools = known.catalog.served().map(|tool| (&*tool.name, &*tool.description));
            let features = FEATURES
                .iter()
                .filter(|(capability, ..)| known.offer.has(capability))
                .map(|&(_, name, about)| (name, about));
            all.extend(tools.chain(features).map(|(name, about)| ToolSummary {
                name: server.naming.outer(name),
                description: about.into(),
            }));
        }
        all
    }
}

fn refuse(reason: &str) -> Denial {
    Denial::refused(ErrorCode::Intent, reason)
}
