//! Follows a request through the stages, for the audit, the metrics and the traces.

use std::time::Instant;

pub(crate) use ig_client::Stage;
use ig_client::{AuditEvent, Finding};
use ig_mcp::client::UpstreamError;
use ig_mcp::{Arguments, CallKind, ClientMessage};
use ig_store_traits::StoreError;
use tracing::{Span, debug_span, field};

use crate::audit::Audit;
use crate::caller::{Caller, Evidence, remote_ip};
use crate::controls::Mode;
use crate::default_remedy;
use crate::metrics::Metrics;
use crate::refusals::RefusalCounts;
use crate::request::ToolCall;
use crate::trace_context;
use crate::verdict::{Denial, Part, Remedy};

/// Limits the size of the audit record, since callers choose the keys.
const MAX_KEYS: usize = 64;
const MAX_KEY_LEN: usize = 128;

/// The audit's `check`, which has IntentGate's name for a stage where that differs.
fn audit_check(stage: Stage) -> &'static str {
    match stage {
        Stage::Identity | Stage::Caveats | Stage::Arguments => "capability",
        Stage::Ladder => "principal",
        Stage::Restore | Stage::Protect => "pii",
        Stage::Destinations | Stage::Approval => "policy",
        Stage::Audit => "upstream",
        _ => stage.name(),
    }
}

pub(crate) struct Trace<'a> {
    /// The audit record so far. Stages add to it, and never read it.
    pub(crate) event: AuditEvent,
    /// What to record in place of a denial's own reason, which may quote the arguments.
    reason_to_record: Option<String>,
    metrics: Option<&'a Metrics>,
    is_tool_call: bool,
    started: Instant,
    stage: Stage,
    entered: Instant,
    // The fields are dropped in this order, and a stage must end before its request.
    stage_span: Span,
    span: Span,
}

impl<'a> Trace<'a> {
    /// `message` is `None` for a request whose body has not been read.
    pub(crate) fn new(
        metrics: Option<&'a Metrics>,
        message: Option<&ClientMessage<'_>>,
        evidence: &Evidence<'_>,
    ) -> Self {
        let mut event = AuditEvent::default();
        event.tool = message.map(name_of).unwrap_or_default().into();
        event.remote_ip = evidence.peer.map(remote_ip).unwrap_or_default();
        let call = message.and_then(ClientMessage::call);
        if let Some(call) = call.filter(|call| call.kind == CallKind::Tool) {
            event.arg_keys = argument_keys(&call.arguments);
        }
        let started = Instant::now();
        let stage = Stage::Identity;
        let span = debug_span!(
            "request",
            tool = event.tool,
            decision = field::Empty,
            stage = field::Empty
        );
        trace_context::join(&span, evidence.traceparent);
        let is_tool_call = call.is_some();
        let stage_span = stage_span(&span, stage);
        Self {
            event,
            reason_to_record: None,
            metrics,
            is_tool_call,
            started,
            stage,
            entered: started,
            stage_span,
            span,
        }
    }

    /// Names the tool that a use of a resource or prompt is guarded as.
    pub(crate) fn describe(&mut self, call: &ToolCall<'_>) {
        self.event.tool = call.name.into();
        self.event.arg_keys = argument_keys(call.arguments);
    }

    pub(crate) fn identify(&mut self, caller: &Caller<'_>) {
        self.event.tenant = caller.tenant().into();
        self.event.agent_id = caller.agent().into();
        self.event.capability_token_id = caller.token_id().into();
        self.event.root_capability_token_id = caller.root_token_id().into();
        if let Some(token) = caller.token() {
            self.event.caveat_count = token.token().caveats().len() as i64;
        }
    }

    /// Sets the reason to record for the next denial, regardless of what the caller is told.
    pub(crate) fn record_reason_as(&mut self, reason: String) {
        self.reason_to_record = Some(reason);
    }

    /// Records that the current stage is enabled and has something to check.
    pub(crate) fn note_checked(&mut self) {
        self.event.checked.push(self.stage.name().into());
    }

    /// Returns `denial` if the gateway enforces, or if it is an outage. Otherwise it is only noted.
    pub(crate) fn object(&mut self, mode: Mode, denial: Denial) -> Result<(), Denial> {
        match &denial {
            Denial::Refused { reason, .. } if mode != Mode::Enforce => {
                let reason = self.reason_to_record.take().unwrap_or_else(|| reason.clone());
                let remedy = Remedy::new(default_remedy::of(&denial, self.stage));
                self.note_finding(reason, remedy.needing(denial.needs().iter().cloned()), false);
                Ok(())
            }
            _ => Err(denial),
        }
    }

    /// Notes that the present stage would have refused the call, or made it wait for a person.
    pub(crate) fn note_finding(&mut self, reason: String, remedy: Remedy, waits: bool) {
        let mut finding = Finding::default();
        finding.stage = self.stage.name().into();
        finding.reason = reason;
        finding.remedy = remedy.text;
        finding.needs = remedy.needs;
        finding.waits = waits;
        self.event.observed.push(finding);
    }

    pub(crate) fn enter(&mut self, stage: Stage) {
        self.time_stage();
        self.stage = stage;
        if !self.span.is_disabled() {
            self.stage_span = stage_span(&self.span, stage);
        }
    }

    fn elapsed_millis(&self) -> i64 {
        self.started.elapsed().as_millis().try_into().unwrap_or(i64::MAX)
    }

    /// The record of a decision at this stage.
    pub(crate) fn decided(&mut self, decision: &str, reason: String) -> &mut AuditEvent {
        self.event.latency_ms = self.elapsed_millis();
        self.event.decision = decision.into();
        self.event.check = audit_check(self.stage).into();
        if self.is_tool_call {
            self.event.stage = self.stage.name().into();
        }
        self.event.reason = reason;
        &mut self.event
    }

    /// Ends a request that was answered.
    pub(crate) fn allow(mut self) {
        self.time_stage();
        self.report("allow", self.is_tool_call);
    }

    /// Records a denial. If that fails before the tool has run, there is no decision to report, and
    /// an outage is returned in its place.
    pub(crate) async fn deny(
        mut self,
        audit: &Audit,
        refusals: &RefusalCounts,
        mut denial: Denial,
    ) -> Denial {
        self.time_stage();
        let outcome = match &denial {
            Denial::Refused { .. }
            | Denial::BadCredential { .. }
            | Denial::LacksScope { .. }
            | Denial::Protocol(_) => "block",
            Denial::Pending { .. } => "escalate",
            Denial::Outage { .. } | Denial::Upstream(_) => "outage",
        };
        if let Err(error) = self.record_denial(audit, refusals, &denial).await {
            let outage = Denial::from(error);
            if self.stage < Stage::Upstream {
                denial = outage;
            }
        }
        self.report(outcome, true);
        denial
    }

    fn report(&self, outcome: &'static str, is_counted: bool) {
        let stage = self.stage.name();
        self.span.record("decision", outcome).record("stage", stage);
        if let Some(metrics) = self.metrics.filter(|_| is_counted) {
            metrics.decided(stage, outcome);
        }
    }

    /// Whether a sender without a valid credential could cause this denial any number of times.
    fn is_free_to_cause(&self, denial: &Denial) -> bool {
        let is_anonymous = self.event.agent_id.is_empty();
        match denial {
            Denial::BadCredential { .. } => true,
            Denial::Pending { .. } => false,
            _ => self.stage == Stage::Identity || (is_anonymous && self.stage < Stage::Upstream),
        }
    }

    async fn record_denial(
        &mut self,
        audit: &Audit,
        refusals: &RefusalCounts,
        denial: &Denial,
    ) -> Result<(), StoreError> {
        // Asking the same store again would only double the wait.
        if let Denial::Outage { part: Part::Store | Part::Commit | Part::State, .. } = denial {
            return Ok(());
        }
        if self.is_free_to_cause(denial) {
            refusals.record(audit, self.denied(denial)).await
        } else {
            audit.record(self.denied(denial)).await
        }
    }

    /// The record of a denial at this stage.
    pub(crate) fn denied(&mut self, denial: &Denial) -> &mut AuditEvent {
        let (decision, reason) = match denial {
            Denial::Outage { part, .. } => ("block", format!("{part} unavailable")),
            Denial::Refused { reason, .. }
            | Denial::BadCredential { reason, .. }
            | Denial::LacksScope { reason, .. } => ("block", reason.clone()),
            Denial::Protocol(error) => ("block", error.to_string()),
            Denial::Pending { .. } => ("escalate", "approval pending".into()),
            Denial::Upstream(failure) => {
                if let UpstreamError::Status { status, .. } = failure {
                    self.event.upstream_status = (*status).into();
                }
                ("block", failure.to_string())
            }
        };
        if self.event.remedy.is_empty() {
            self.event.remedy = default_remedy::of(denial, self.stage);
        }
        let reason = self.reason_to_record.take().unwrap_or(reason);
        self.decided(decision, reason)
    }

    fn time_stage(&mut self) {
        if let Some(metrics) = self.metrics {
            let entered = std::mem::replace(&mut self.entered, Instant::now());
            metrics.spent(self.stage.name(), self.entered - entered);
        }
    }
}

/// The tool's name, or else the method's.
fn name_of<'m>(message: &'m ClientMessage<'_>) -> &'m str {
    match message {
        ClientMessage::Request(request) => match message.call() {
            Some(call) if call.kind == CallKind::Tool => &call.target,
            _ => request.method().name(),
        },
        ClientMessage::Cancellation(_) | ClientMessage::Notification => "notifications/*",
        ClientMessage::Response(_) => "response",
    }
}

fn argument_keys(arguments: &Arguments<'_>) -> Vec<String> {
    arguments.keys().take(MAX_KEYS).map(|key| key.chars().take(MAX_KEY_LEN).collect()).collect()
}

fn stage_span(request: &Span, stage: Stage) -> Span {
    debug_span!(parent: request, "stage", otel.name = stage.name())
}
