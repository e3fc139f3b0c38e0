//! Follows a request through the stages, for the audit, the metrics and the traces.

use std::time::Instant;

use ig_client::AuditEvent;
use ig_mcp::client::UpstreamError;
use ig_mcp::{Arguments, CallKind, ClientMessage};
use ig_store_traits::StoreError;
use tracing::{Span, debug_span, field};

use crate::audit::Audit;
use crate::caller::{Caller, Evidence, remote_ip};
use crate::metrics::Metrics;
use crate::refusals::RefusalCounts;
use crate::request::ToolCall;
use crate::verdict::{Denial, Part};

/// Callers choose these, so they must not be able to make a record as large as they like.
const MAX_KEYS: usize = 64;
const MAX_KEY_LEN: usize = 128;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Stage {
    Identity,
    Ladder,
    Caveats,
    Route,
    Intent,
    Provenance,
    Restore,
    Arguments,
    Destinations,
    Policy,
    Approval,
    Budget,
    Audit,
    Upstream,
    Protect,
}

impl Stage {
    /// Its name in metrics and traces.
    fn name(self) -> &'static str {
        match self {
            Self::Identity => "identity",
            Self::Ladder => "ladder",
            Self::Caveats => "caveats",
            Self::Route => "route",
            Self::Intent => "intent",
            Self::Provenance => "provenance",
            Self::Restore => "restore",
            Self::Arguments => "arguments",
            Self::Destinations => "destinations",
            Self::Policy => "policy",
            Self::Approval => "approval",
            Self::Budget => "budget",
            Self::Audit => "audit",
            Self::Upstream => "upstream",
            Self::Protect => "protect",
        }
    }

    /// The audit's `check`, which has IntentGate's name where that differs.
    fn audit_check(self) -> &'static str {
        match self {
            Self::Identity | Self::Caveats | Self::Arguments => "capability",
            Self::Ladder => "principal",
            Self::Restore | Self::Protect => "pii",
            Self::Destinations | Self::Approval => "policy",
            Self::Audit => "upstream",
            _ => self.name(),
        }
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

    /// Has the denial that follows recorded with this reason, whatever the caller is told.
    pub(crate) fn record_reason_as(&mut self, reason: String) {
        self.reason_to_record = Some(reason);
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
        self.event.check = self.stage.audit_check().into();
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

    /// Whether the sender can repeat this denial without end, with no credential that is any good.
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
        let (decision, reason) = match denial {
            // Asking the same store again would only double the wait.
            Denial::Outage { part: Part::Store | Part::Commit | Part::State, .. } => return Ok(()),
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
        let reason = self.reason_to_record.take().unwrap_or(reason);
        if self.is_free_to_cause(denial) {
            refusals.record(audit, self.decided(decision, reason)).await
        } else {
            audit.record(self.decided(decision, reason)).await
        }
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
