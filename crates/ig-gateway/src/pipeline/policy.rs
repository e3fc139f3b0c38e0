//! Whether the policy allows the call, refuses it, or wants a person to decide.

use std::collections::HashSet;

use ig_core::{ErrorCode, Printable};
use ig_gate::{PluginError, PolicyDecision, PolicyEngine, PolicyOutcome};
use serde_json::Value;

use super::policy_input::Input;
use super::{Call, Trace, intent::Intended, provenance::Sourced, restore::Restored};
use crate::verdict::Denial;

const MAX_REASON_LEN: usize = 1000;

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
    trace.event.reason = if is_fixed { reason.clone() } else { without_values(&reason, call) };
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

/// `reason` as the audit may keep it: without the words that stand in the call's arguments.
fn without_values(reason: &str, call: &Call<'_>) -> String {
    let arguments = call.request.arguments.map_or("{}", |arguments| arguments.get());
    let Ok(arguments) = serde_json::from_str::<Value>(arguments) else { return "refused".into() };
    let is_gap = |character: char| !character.is_alphanumeric();
    let mut kept: HashSet<_> = reason.split(is_gap).map(str::to_lowercase).collect();
    let mut unread = vec![&arguments];
    while let Some(value) = unread.pop() {
        match value {
            Value::Array(items) => unread.extend(items),
            Value::Object(members) => unread.extend(members.values()),
            _ => {
                let text = value.as_str().map_or_else(|| value.to_string(), str::to_lowercase);
                for word in text.split(is_gap) {
                    kept.remove(word);
                }
            }
        }
    }
    let blank = |piece: &str| match piece.trim_end_matches(is_gap) {
        word if word.is_empty() || kept.contains(&word.to_lowercase()) => piece.into(),
        word => piece.replacen(word, "*", 1),
    };
    reason.split_inclusive(is_gap).map::<String, _>(blank).collect()
}

pub(super) fn refuse(reason: impl ToString) -> Denial {
    Denial::refused(ErrorCode::Policy, reason)
}
