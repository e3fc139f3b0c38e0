//! Reads the value of the `decision` rule.

use ig_gate_traits::{PolicyDecision, PolicyOutcome};

use crate::error::Failure;
use crate::value::Value;

const UNSUPPORTED: &str = "the policy asks for a control that this gateway lacks: ";

pub(crate) fn read(value: Option<&Value>) -> Result<PolicyDecision, Failure> {
    let fields = match value {
        Some(Value::Object(fields)) => fields,
        None => return Err(Failure::Decision("is undefined")),
        _ => return Err(Failure::Decision("is not an object")),
    };
    let mut allow = None;
    let mut escalate = false;
    let mut requires_step_up = false;
    let mut reason = "";
    let mut unsupported = None;
    for (name, value) in fields.iter() {
        let Value::String(name) = name else {
            return Err(Failure::Decision("has a key that is not a string"));
        };
        match (&**name, value) {
            ("allow", Value::Bool(value)) => allow = Some(*value),
            ("escalate", Value::Bool(value)) => escalate = *value,
            ("escalate", _) => return Err(Failure::Decision("has a non-boolean `escalate`")),
            ("reason", Value::String(text)) => reason = text,
            ("requires_step_up", Value::Bool(value)) => requires_step_up = *value,
            ("allow" | "reason" | "requires_step_up", _) => {}
            (name, value) if asks_for_something(value) => unsupported = unsupported.or(Some(name)),
            _ => {}
        }
    }

    let allow = allow.ok_or(Failure::Decision("has no boolean `allow`"))?;
    let (outcome, reason) = match unsupported {
        _ if !allow && !escalate => (PolicyOutcome::Deny, reason.into()),
        Some(field) => (PolicyOutcome::Deny, [UNSUPPORTED, field].concat()),
        None if escalate => (PolicyOutcome::Escalate, reason.into()),
        None => (PolicyOutcome::Allow, reason.into()),
    };
    Ok(PolicyDecision { outcome, reason, requires_step_up })
}

/// The part of a reason that the policy supplied.
pub(crate) fn policy_text_in(reason: &str) -> &str {
    reason.strip_prefix(UNSUPPORTED).unwrap_or(reason)
}

fn asks_for_something(value: &Value) -> bool {
    match value {
        Value::Null | Value::Bool(false) => false,
        // Any number counts, because zero may be a limit.
        Value::Bool(true) | Value::Number(_) => true,
        Value::String(text) => !text.is_empty(),
        Value::Array(items) => !items.is_empty(),
        Value::Set(items) => !items.is_empty(),
        Value::Object(members) => {
            !members.is_empty() && members.get(&"enabled".into()) != Some(&Value::Bool(false))
        }
    }
}
