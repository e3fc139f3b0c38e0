//! Whether the policy allows the call, refuses it, or wants a person to decide.

use ig_core::{ErrorCode, Printable};
use ig_gate::{PluginError, PolicyDecision, PolicyEngine, PolicyOutcome};
use ig_store_traits::StepUpStore;

use super::call::Call;
use super::policy_input::{Facts, PolicyInput, has_more_values};
use super::restore::Restored;
use crate::controls::Mode;
use crate::privacy::Redactor;
use crate::trace::Trace;
use crate::verdict::{Denial, Remedy};

const MAX_REASON_LEN: usize = 1000;
const NO_REASON: &str = "the policy gave no reason";
const WITHHELD: &str = "the policy's reason is withheld, as it may hold personal data";

/// Proof that the policy does not refuse the call. It holds the escalation, if there is one.
pub(super) struct Judged(Option<Escalation>);

/// The policy wants a person to decide.
pub(super) struct Escalation {
    /// What the reviewer is told.
    pub(super) reason: String,
    /// What the audit keeps.
    pub(super) reason_to_record: String,
    /// The reason sent to the webhook. It never quotes the arguments.
    pub(super) fixed_reason: String,
    /// What would let such a call go on without a person.
    pub(super) remedy: Remedy,
    pub(super) requires_step_up: bool,
}

impl Escalation {
    /// For a reason that quotes no argument.
    pub(super) fn with_fixed_reason(reason: String, remedy: Remedy) -> Self {
        Self {
            reason_to_record: reason.clone(),
            fixed_reason: reason.clone(),
            reason,
            remedy,
            requires_step_up: false,
        }
    }

    /// Combines two escalations. One approval covers both, so the reviewer must see both reasons.
    pub(super) fn and(self, other: Self) -> Self {
        Self {
            reason: format!("{}; {}", self.reason, other.reason),
            reason_to_record: format!("{}; {}", self.reason_to_record, other.reason_to_record),
            fixed_reason: format!("{}; {}", self.fixed_reason, other.fixed_reason),
            remedy: Remedy::new(format!("{}, and {}", self.remedy.text, other.remedy.text)),
            requires_step_up: self.requires_step_up || other.requires_step_up,
        }
    }

    /// Returns the escalation in enforcing mode. In other modes it is only recorded as a finding.
    pub(super) fn unless_observed(self, call: &Call<'_>, trace: &mut Trace<'_>) -> Option<Self> {
        if call.controls.mode == Mode::Enforce {
            return Some(self);
        }
        trace.note_finding(self.reason_to_record, self.remedy, call.controls.approvals.enabled);
        None
    }
}

impl Judged {
    pub(super) fn into_escalation(self) -> Option<Escalation> {
        self.0
    }
}

pub(super) async fn judge(
    facts: Facts<'_>,
    restored: &Restored<'_>,
    step_ups: &dyn StepUpStore,
    redactor: &Redactor,
    trace: &mut Trace<'_>,
) -> Result<Judged, Denial> {
    let call = facts.call;
    let Some(engine) = call.controls.policy.as_deref() else { return Ok(Judged(None)) };
    trace.note_checked();
    let hearing = Hearing { engine, facts, restored, step_ups, redactor };
    match hearing.decide(trace).await {
        Ok(escalation) => Ok(Judged(escalation.and_then(|it| it.unless_observed(call, trace)))),
        Err(denial) => trace.object(call.controls.mode, denial).map(|()| Judged(None)),
    }
}

/// The context for evaluating the policy on one call.
struct Hearing<'a> {
    engine: &'a dyn PolicyEngine,
    facts: Facts<'a>,
    restored: &'a Restored<'a>,
    step_ups: &'a dyn StepUpStore,
    redactor: &'a Redactor,
}

impl Hearing<'_> {
    async fn decide(&self, trace: &mut Trace<'_>) -> Result<Option<Escalation>, Denial> {
        // The policy would check one of the keys, and a server that ignores case might use the
        // other.
        if self.restored.arguments().has_twin_keys() {
            let remedy = Remedy::new("no setting allows this; the agent must send each key once");
            let refusal = refuse("the arguments have two keys that differ only by case");
            return Err(refusal.with_remedy(remedy));
        }
        // A policy's input takes many times the memory of its text.
        let most = self.facts.limits.policy_values;
        if has_more_values(self.restored.arguments().text(), most) {
            let refusal = refuse(format_args!(
                "the arguments hold more than {most} values, which is too many for the policy; send \
                 them in several calls, or the operator can raise limits.policy_values"
            ));
            return Err(refusal.with_remedy(Remedy::new("raise limits.policy_values")));
        }
        let input = PolicyInput::new(self.facts, self.step_ups).await?;
        let input = input.restored(self.facts.call, self.restored);
        let input = serde_json::to_string(&input).map_err(|error| failure(&error.into()))?;
        let decision = self.engine.evaluate(&input).await.map_err(|error| failure(&error))?;
        trace.event.requires_step_up = decision.requires_step_up;
        if decision.outcome == PolicyOutcome::Allow {
            return Ok(None);
        }
        let objection = Box::pin(self.explain(&decision, &input)).await?;
        if decision.outcome == PolicyOutcome::Escalate {
            return Ok(Some(objection));
        }
        trace.record_reason_as(objection.reason_to_record);
        Err(refuse(objection.reason).with_remedy(objection.remedy))
    }

    /// Builds the reasons for the policy's objection: one each for the reviewer, the audit log and
    /// the webhook.
    async fn explain(&self, decision: &PolicyDecision, input: &str) -> Result<Escalation, Denial> {
        let place = self.engine.locate(input).await;
        let remedy = Remedy::new(match &place {
            Some(place) => format!("change the policy: {place}"),
            None => "change the policy".into(),
        });
        let reason = match decision.reason.as_str() {
            "" => NO_REASON.into(),
            reason => format!("{reason:.MAX_REASON_LEN$}"),
        };
        let mut objection = Escalation::with_fixed_reason(reason, remedy);
        objection.requires_step_up = decision.requires_step_up;
        if decision.reason.is_empty() || self.engine.is_fixed_text(&decision.reason) {
            return Ok(objection);
        }

        let words = self.engine.fixed_words(&objection.reason);
        objection.fixed_reason = composed(place.as_deref(), words);
        if self.restored.holds_values() {
            objection.reason = self.reason_without_values(decision.outcome).await?;
        }
        let controls = self.facts.call.controls;
        objection.reason_to_record = match (controls.mode, &controls.audit_arguments) {
            // A trial is not recorded, and is shown only to whoever wrote its arguments.
            (Mode::Trial, _) => objection.reason.clone(),
            (Mode::Enforce, Some(protector)) => {
                composed(place.as_deref(), Some(protector.text(self.redactor, &objection.reason)))
            }
            // Observed reasons may be copied into a settings file, which must not contain argument
            // values.
            (Mode::Observe, _) | (Mode::Enforce, None) => objection.fixed_reason.clone(),
        };
        Ok(objection)
    }

    /// Evaluates the policy again with placeholders in place of the values. The original reason may
    /// quote any part of a value, but this one cannot.
    async fn reason_without_values(&self, outcome: PolicyOutcome) -> Result<String, Denial> {
        let input = PolicyInput::new(self.facts, self.step_ups).await?;
        let input = serde_json::to_string(&input).map_err(|error| failure(&error.into()))?;
        Ok(match self.engine.evaluate(&input).await {
            Ok(masked) if masked.outcome != outcome => WITHHELD.into(),
            Ok(masked) if masked.reason.is_empty() => NO_REASON.into(),
            Ok(masked) => format!("{:.MAX_REASON_LEN$}", masked.reason),
            Err(_) => WITHHELD.into(),
        })
    }
}

/// The audit log's wording for a reason that the policy built at run time, with its location in the
/// policy.
fn composed(place: Option<&str>, words: Option<String>) -> String {
    let place = place.map(|place| format!(" ({place})")).unwrap_or_default();
    match words {
        Some(words) => format!("the policy composed a reason{place}: {words}"),
        None => format!("the policy composed a reason{place}, which may quote the arguments"),
    }
}

fn failure(error: &PluginError) -> Denial {
    tracing::warn!("the policy failed: {}", Printable(error));
    refuse(format_args!("the policy failed: {error}"))
}

pub(super) fn refuse(reason: impl ToString) -> Denial {
    Denial::refused(ErrorCode::Policy, reason)
}
