//! Whether the policy allows the call, refuses it, or wants a person to decide.

use std::collections::HashSet;

use ig_core::{ErrorCode, Printable};
use ig_gate::{PluginError, PolicyDecision, PolicyEngine, PolicyOutcome};
use serde_json::Value;
use unicase::UniCase;

use super::policy_input::Input;
use super::{Call, Trace, intent::Intended, provenance::Sourced, restore::Restored};
use crate::verdict::Denial;

const MAX_REASON_LEN: usize = 1000;
const NOT_KEPT: &str = "the policy composed a reason, which may quote the arguments";

/// The policy does not refuse the call.
pub(super) struct Judged {
    /// Its reason, if it wants a person to decide.
    escalation: Option<String>,
}

impl Judged {
    pub(super) fn into_escalation(self) -> Option<String> {
        self.escalation
    }
}

pub(super) async fn judge(
    call: &Call<'_>,
    intended: &Intended,
    sourced: &Sourced,
    restored: &Restored<'_>,
    trace: &mut Trace<'_>,
) -> Result<Judged, Denial> {
    let Some(engine) = call.controls.policy.as_deref() else {
        return Ok(Judged { escalation: None });
    };
    let arguments = serde_json::from_str(restored.arguments().map_or("{}", |it| it.get()));
    if has_twin_keys(
        &arguments
            .map_err(|_| refuse("the arguments are too deep or a number too big for the policy"))?,
    ) {
        return Err(refuse("the arguments have two keys that differ only by case"));
    }
    let input = Input::new(call, intended, sourced).await?.restored(call, restored);
    let mut decision = evaluate(engine, &input).await.map_err(|error| {
        tracing::warn!("the policy failed: {}", Printable(&error));
        refuse(format_args!("the policy failed: {error}"))
    })?;
    trace.event.requires_step_up = decision.requires_step_up;
    if decision.outcome == PolicyOutcome::Allow {
        return Ok(Judged { escalation: None });
    }

    let is_fixed = engine.is_fixed_text(&decision.reason);
    if restored.holds_values() && !is_fixed {
        // The reason may hold any part of a value. What the policy says of the placeholders cannot.
        let masked = evaluate(engine, &Input::new(call, intended, sourced).await?).await;
        let masked = masked.ok().filter(|masked| masked.outcome == decision.outcome);
        let withheld = || "the policy's reason is withheld, as it may hold personal data".into();
        decision.reason = masked.map_or_else(withheld, |masked| masked.reason);
    }
    let reason = match decision.reason.as_str() {
        "" => "the policy gave no reason".into(),
        reason => format!("{reason:.MAX_REASON_LEN$}"),
    };
    trace.event.reason =
        if is_fixed || decision.reason.is_empty() { reason.clone() } else { NOT_KEPT.into() };
    match decision.outcome {
        PolicyOutcome::Escalate => Ok(Judged { escalation: Some(reason) }),
        _ => Err(refuse(reason)),
    }
}

async fn evaluate(
    engine: &dyn PolicyEngine,
    input: &Input<'_>,
) -> Result<PolicyDecision, PluginError> {
    engine.evaluate(&serde_json::to_string(input)?).await
}

/// Whether an object has two keys that differ only by case. The policy would judge one, and a server
/// that ignores case may use the other.
fn has_twin_keys(value: &Value) -> bool {
    match value {
        Value::Array(items) => items.iter().any(has_twin_keys),
        Value::Object(members) => {
            members.keys().map(UniCase::new).collect::<HashSet<_>>().len() < members.len()
                || members.values().any(has_twin_keys)
        }
        _ => false,
    }
}

pub(super) fn refuse(reason: impl ToString) -> Denial {
    Denial::refused(ErrorCode::Policy, reason)
}
