//! Applies the tool's rule with the gate's [`Ladder`]: 404, 401, 403 for a group or a scope, 403 or 503 for
//! a live entitlement, then 429.

use ig_core::{ErrorCode, seconds_rounded_up};
use ig_gate::{EmissionQuery, Ladder, Principal, QuotaError, RateKey, RateSpec, Reason};
use ig_store_traits::{ApprovalStore, CounterStore, StoreError};
use serde_json::json;

use super::approval;
use super::call::Call;
use crate::caller::{Caller, Credential};
use crate::controls::{Controls, Rule, StoreLimiter};
use crate::verdict::{Denial, Part};

/// The tool is open to the caller, who is within its rate limit.
pub(super) struct Admitted(());

pub(super) async fn climb(
    call: &Call<'_>,
    counters: &dyn CounterStore,
    approvals: &dyn ApprovalStore,
) -> Result<Admitted, Denial> {
    let store_limiter = StoreLimiter::new(counters);
    let plugin = call.controls.rate_limiter.as_deref();
    let ladder = Ladder {
        auth: call.controls.auth.as_deref(),
        entitlements: call.rule.entitlements,
        limiter: Some(plugin.unwrap_or(&store_limiter)),
        limiter_has_own_deadline: plugin.is_none(),
        ..Ladder::default()
    };

    if let Credential::Principal(principal) = call.caller.credential() {
        let query = call.rule.query(|scope| ladder.has_scope(principal, scope));
        // A wider scope would not help a caller who is in the wrong group, so that is said first.
        check_groups(call.controls, &call.rule, principal)?;
        ladder.admit(principal, query).await.map_err(|denial| refuse_query(denial, query))?;
    } else {
        admits_token(&call.rule).map_err(refuse)?;
    }
    if let Some(spec) = call.rule.rate_limit {
        // A call that goes on after a question or an approval was counted when it began.
        let is_counted = call.request_state.is_some()
            || call.evidence.was_held
            || approval::is_repeat(call, approvals).await?;
        if !is_counted {
            take_quota(&ladder, call, spec).await?;
        }
    }
    Ok(Admitted(()))
}

/// Makes only the checks that wait for nothing, which decide whether a tool is listed.
pub(super) fn admits(controls: &Controls, rule: &Rule<'_>, caller: &Caller<'_>) -> bool {
    let Credential::Principal(principal) = caller.credential() else {
        return admits_token(rule).is_ok();
    };
    let ladder = Ladder { auth: controls.auth.as_deref(), ..Ladder::default() };
    let query = rule.query(|scope| ladder.has_scope(principal, scope));
    ladder.check_policy(principal, query).is_ok() && check_groups(controls, rule, principal).is_ok()
}

fn check_groups(controls: &Controls, rule: &Rule<'_>, principal: &Principal) -> Result<(), Denial> {
    // A closed tool is refused as unknown, whoever asks.
    let Some(allowed) = rule.groups.filter(|_| !rule.is_closed()) else { return Ok(()) };
    let agent = principal.agent().ok_or_else(|| refuse(Reason::AuthRequired.into()))?;
    let groups = agent.claims().groups(controls.jwt.groups_claim.as_deref());
    if allowed.iter().any(|group| groups.contains(&group.as_str())) {
        return Ok(());
    }
    let reason = format_args!("GROUP_DENIED: the caller is in none of the groups {allowed:?}");
    Err(Denial::refused(ErrorCode::Forbidden, reason))
}

/// A capability token is its own grant, so only a closed tool refuses it.
fn admits_token(rule: &Rule<'_>) -> Result<(), ig_gate::Denial<'static>> {
    if rule.is_closed() { Err(Reason::SurfaceUnavailable.into()) } else { Ok(()) }
}

async fn take_quota(ladder: &Ladder<'_>, call: &Call<'_>, spec: RateSpec) -> Result<(), Denial> {
    let key = RateKey { subject: &rate_subject(call), tag: call.request.name };
    ladder.take_quota(spec, key).await.map_err(|error| match error {
        QuotaError::Exhausted { retry_after } => {
            let seconds = seconds_rounded_up(retry_after);
            let reason = ig_gate::Denial::from(Reason::RateLimited);
            Denial::refused_for(Some(seconds), ErrorCode::RateLimited, reason)
        }
        QuotaError::NoLimiter => refuse(Reason::RateLimitMissing.into()),
        QuotaError::Unavailable(cause) if call.controls.rate_limiter.is_some() => {
            Denial::outage(Part::RateLimiter, cause)
        }
        QuotaError::Unavailable(cause) => match cause.downcast::<StoreError>() {
            Ok(error) => Denial::from(*error),
            Err(cause) => Denial::outage(Part::RateLimiter, cause),
        },
    })
}

/// Says whose quota the call is taken from. It names no token, so a new token does not renew it.
///
/// The text is part of the names of stored counters, and must not change.
fn rate_subject(call: &Call<'_>) -> String {
    let caller = call.caller;
    let subject = match caller.agent() {
        "" => json!(call.evidence.peer.map(|peer| peer.ip())),
        agent => json!([caller.token().is_some(), caller.tenant(), agent]),
    };
    subject.to_string()
}

fn refuse_query(denial: ig_gate::Denial<'_>, query: EmissionQuery<'_>) -> Denial {
    if denial.reason != Reason::ScopeDenied {
        return refuse(denial);
    }
    let scopes = Vec::from_iter(query.scopes()).join(" ");
    Denial::LacksScope { reason: denial.to_string(), scopes }
}

fn refuse(denial: ig_gate::Denial<'_>) -> Denial {
    if denial.reason == Reason::EntitlementUnavailable {
        // The gate has logged the cause.
        return Denial::Outage { part: Part::EntitlementService, may_have_run: false };
    }
    let code = ErrorCode::from_code(denial.reason.json_rpc_code());
    let refusal = Denial::refused(code.unwrap_or(ErrorCode::Forbidden), denial);
    if code == Some(ErrorCode::Unauthenticated) { refusal.of_credential() } else { refusal }
}
