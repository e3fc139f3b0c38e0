//! Applies the tool's rule with the gate's [`Ladder`]: 404, 401, 403 for a group or a scope, 403 or 503 for
//! a live entitlement, then 429.

use ig_client::Need;
use ig_core::{ErrorCode, seconds_rounded_up};
use ig_gate::EntitlementVerdict;
use ig_gate::{EmissionQuery, Ladder, Principal, QuotaError, RateKey, RateSpec, Reason};
use ig_store_traits::{CounterStore, StoreError};
use serde_json::json;

use super::approval::Approvals;
use super::call::Call;
use crate::caller::{Caller, Credential};
use crate::controls::{Controls, Mode, Rule, StoreLimiter};
use crate::trace::Trace;
use crate::verdict::{Denial, Part, Remedy};

/// Proof that the tool is open to the caller, and that the caller is within its rate limit.
pub(super) struct Admitted {
    repeats: Option<String>,
}

impl Admitted {
    /// The approval that exempted this repeated call from its rate limit. The call must use it.
    pub(super) fn repeats(&self) -> Option<&str> {
        self.repeats.as_deref()
    }
}

pub(super) async fn climb(
    call: &Call<'_>,
    counters: &dyn CounterStore,
    approvals: Approvals<'_>,
    trace: &mut Trace<'_>,
) -> Result<Admitted, Denial> {
    let Call { controls, caller, rule, .. } = call;
    let store_limiter = StoreLimiter::new(counters);
    let ladder = ladder(controls, &store_limiter);

    if let Some(barrier) = barrier(controls, rule, caller, call.request.name) {
        barrier.apply(call, trace)?;
    }
    if let Credential::Principal(principal) = caller.credential()
        && rule.entitlements.is_some()
    {
        Box::pin(check_entitlement(&ladder, rule, principal)).await?;
    }

    let mut repeats = None;
    // A call that goes on after a question or an approval was counted when it began.
    let is_counted = call.request_state.is_some() || call.evidence.was_held;
    if let Some(spec) = rule.rate_limit.filter(|_| !is_counted) {
        repeats = Box::pin(approvals.repeated_by(call)).await?;
        let key = RateKey { subject: &rate_subject(call), tag: call.request.name };
        if repeats.is_none()
            && let Err(denial) = take_quota(&ladder, controls, key, spec).await
        {
            trace.object(controls.mode, denial)?;
        }
    }
    Ok(Admitted { repeats })
}

/// Applies the rule for a model, treating `key.tag` as a tool's name. `caller` is `None` for a
/// reveal key, which authorizes its holder as a capability token does.
#[cfg(feature = "models")]
pub(crate) async fn admit_to_model(
    controls: &Controls,
    caller: Option<&Caller<'_>>,
    key: RateKey<'_>,
    counters: &dyn CounterStore,
    trace: &mut Trace<'_>,
) -> Result<(), Denial> {
    let rule = &controls.rules.of(key.tag);
    let store_limiter = StoreLimiter::new(counters);
    let ladder = ladder(controls, &store_limiter);
    if let Some(barrier) = caller.and_then(|caller| barrier(controls, rule, caller, key.tag)) {
        trace.event.remedy = barrier.remedy;
        return Err(barrier.denial);
    }
    if rule.is_closed() {
        return Err(refuse(Reason::SurfaceUnavailable.into()));
    }
    if let Some(Credential::Principal(principal)) = caller.map(Caller::credential) {
        check_entitlement(&ladder, rule, principal).await?;
    }
    match rule.rate_limit {
        Some(spec) => take_quota(&ladder, controls, key, spec).await,
        None => Ok(()),
    }
}

fn ladder<'a>(controls: &'a Controls, store: &'a StoreLimiter<'_>) -> Ladder<'a> {
    let plugin = controls.rate_limiter.as_deref();
    Ladder {
        auth: controls.auth.as_deref(),
        limiter: Some(plugin.unwrap_or(store)),
        limiter_has_own_deadline: plugin.is_none(),
        ..Ladder::default()
    }
}

/// Checks the caller's live scopes. This runs even if the rule's refusal was waived for the caller,
/// because a denied entitlement is a revocation.
async fn check_entitlement(
    ladder: &Ladder<'_>,
    rule: &Rule<'_>,
    principal: &Principal,
) -> Result<(), Denial> {
    let Some(entitlements) = rule.entitlements else { return Ok(()) };
    // An anonymous caller gets this far only when no scope is needed.
    let Some(entitled) = principal.entitled() else { return Ok(()) };
    let query = rule.query(|scope| ladder.has_scope(principal, scope));
    for scope in query.scopes() {
        let reason = match entitlements.check(scope, entitled, None, None).await {
            EntitlementVerdict::Granted => continue,
            EntitlementVerdict::Denied => Reason::EntitlementDenied,
            EntitlementVerdict::Unavailable => Reason::EntitlementUnavailable,
        };
        let mut denial = ig_gate::Denial::from(reason);
        denial.scope = Some(scope);
        return Err(refuse(denial));
    }
    Ok(())
}

/// Whether a tool is listed for the caller. It makes only the checks that need no I/O.
pub(super) fn lists(controls: &Controls, rule: &Rule<'_>, caller: &Caller<'_>, tool: &str) -> bool {
    let Some(barrier) = barrier(controls, rule, caller, tool) else { return true };
    // An agent calls only the tools that it is shown, so a hidden tool could never be observed.
    barrier.is_by_rule_alone(caller)
        && (controls.mode == Mode::Observe || rule.is_opened_to(caller.tenant(), caller.agent()))
}

/// Why a tool's rule keeps a caller out.
struct Barrier {
    denial: Denial,
    remedy: String,
}

fn barrier(
    controls: &Controls,
    rule: &Rule<'_>,
    caller: &Caller<'_>,
    tool: &str,
) -> Option<Barrier> {
    if rule.is_closed() {
        let remedy = format!(r#"remove call = "none" from the rules for {tool:?}"#);
        return Some(Barrier { denial: refuse(Reason::SurfaceUnavailable.into()), remedy });
    }
    // A capability token carries its own permissions, so only a closed tool refuses it.
    let Credential::Principal(principal) = caller.credential() else { return None };
    // A wider scope would not help a caller who is in the wrong group, so that is said first.
    if let Err(denial) = check_groups(controls, rule, principal) {
        let remedy = format!("add one of the caller's groups to tools.{tool:?}.groups");
        return Some(Barrier { denial, remedy });
    }
    let ladder = Ladder { auth: controls.auth.as_deref(), ..Ladder::default() };
    let query = rule.query(|scope| ladder.has_scope(principal, scope));
    let denial = ladder.check_policy(principal, query).err()?;
    let remedy = match denial.scope {
        Some(scope) => {
            format!("give the caller the scope {scope:?}, or change tools.{tool:?}.scope")
        }
        None if caller.owner().is_none() => format!(r#"set tools.{tool:?}.call = "anonymous""#),
        None => format!(r#"set tools.{tool:?}.call = "verified", or give the rule a scope"#),
    };
    Some(Barrier { denial: refuse_query(denial, query), remedy })
}

impl Barrier {
    /// Whether the caller has a valid credential, and is refused only because of a setting.
    fn is_by_rule_alone(&self, caller: &Caller<'_>) -> bool {
        caller.owner().is_some()
            && matches!(self.denial, Denial::Refused { .. } | Denial::LacksScope { .. })
    }

    fn apply(self, call: &Call<'_>, trace: &mut Trace<'_>) -> Result<(), Denial> {
        let Call { controls, caller, rule, .. } = call;
        let can_be_lifted = self.is_by_rule_alone(caller);
        if can_be_lifted && rule.is_opened_to(caller.tenant(), caller.agent()) {
            return Ok(());
        }
        if can_be_lifted && controls.mode != Mode::Enforce {
            let reason = "the tool's rule does not admit this caller".into();
            trace.note_finding(reason, Remedy::new(self.remedy).needing([Need::Caller]), false);
            return Ok(());
        }
        trace.event.remedy = self.remedy;
        Err(self.denial)
    }
}

fn check_groups(controls: &Controls, rule: &Rule<'_>, principal: &Principal) -> Result<(), Denial> {
    let Some(allowed) = rule.groups else { return Ok(()) };
    let agent = principal.agent().ok_or_else(|| refuse(Reason::AuthRequired.into()))?;
    let groups = agent.claims().groups(controls.jwt.groups_claim.as_deref());
    if allowed.iter().any(|group| groups.contains(&group.as_str())) {
        return Ok(());
    }
    let reason = format_args!("GROUP_DENIED: the caller is in none of the groups {allowed:?}");
    Err(Denial::refused(ErrorCode::Forbidden, reason))
}

async fn take_quota(
    ladder: &Ladder<'_>,
    controls: &Controls,
    key: RateKey<'_>,
    spec: RateSpec,
) -> Result<(), Denial> {
    let name = key.tag;
    ladder.take_quota(spec, key).await.map_err(|error| match error {
        QuotaError::Exhausted { retry_after } => {
            let seconds = seconds_rounded_up(retry_after);
            let reason = ig_gate::Denial::from(Reason::RateLimited);
            let remedy = format!("raise tools.{name:?}.rate_limit, which is {spec}");
            let remedy = Remedy::new(remedy).needing([Need::RateLimit(spec.to_string())]);
            Denial::refused_for(Some(seconds), ErrorCode::RateLimited, reason).with_remedy(remedy)
        }
        QuotaError::NoLimiter => refuse(Reason::RateLimitMissing.into()),
        QuotaError::Unavailable(cause) if controls.rate_limiter.is_some() => {
            Denial::outage(Part::RateLimiter, cause)
        }
        QuotaError::Unavailable(cause) => match cause.downcast::<StoreError>() {
            Ok(error) => Denial::from(*error),
            Err(cause) => Denial::outage(Part::RateLimiter, cause),
        },
    })
}

/// Identifies whose quota the call counts against. It does not include the token, so getting a new
/// token does not reset the quota.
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
        return Denial::down(Part::EntitlementService);
    }
    let code = ErrorCode::from_code(denial.reason.json_rpc_code());
    let refusal = Denial::refused(code.unwrap_or(ErrorCode::Forbidden), denial);
    if code == Some(ErrorCode::Unauthenticated) { refusal.of_credential() } else { refusal }
}
