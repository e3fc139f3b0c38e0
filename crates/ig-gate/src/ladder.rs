//! The checks that a request goes through once its principal is known, in their order.

use std::{fmt, time::Duration};

use ig_gate_traits::{AuthPlugin, PluginError, RateKey, RateLimiter, RateOutcome, RateSpec};

use crate::deadline;
use crate::emission::{Denial, EmissionQuery, decide_emission_with};
use crate::entitlements::{EntitlementMemo, EntitlementVerdict, Entitlements};
use crate::principal::Principal;
use crate::reason::Reason;

/// The gate's checks in sequence, for a host that routes its own tools and writes its own replies.
///
/// Call [`admit`](Self::admit), and then [`take_quota`](Self::take_quota) if the tool has a rate
/// limit. In that order, a call that is refused uses no quota. An
/// [`AgentService`](crate::AgentService) does both for you.
///
/// ```
/// use ig_gate::{CallPolicy, EmissionQuery, Ladder, Principal, VerifiedClaims};
///
/// let claims = VerifiedClaims::from_iter([("sub", "bot"), ("scope", "orders")]);
/// let bot = Principal::from_claims(claims).unwrap();
/// let policy = &CallPolicy::scope("refunds");
/// let query = EmissionQuery::Call { policy, member_scope: None, member_rate_limited: false };
/// assert_eq!(Ladder::default().check_policy(&bot, query).unwrap_err().reason.status(), 403);
/// ```
#[derive(Clone, Copy, Default)]
#[expect(clippy::exhaustive_structs, reason = "a host writes it as a literal")]
pub struct Ladder<'a> {
    /// The plugin that verified the principal. It makes the final decision on scopes.
    pub auth: Option<&'a dyn AuthPlugin>,
    /// The scopes that are checked live.
    pub entitlements: Option<&'a Entitlements>,
    /// The request's cache of entitlement results, for a request that is checked more than once.
    pub entitlement_memo: Option<&'a EntitlementMemo>,
    /// The request's URL, for entitlement resolvers.
    pub url: Option<&'a str>,
    /// Counts the calls.
    pub limiter: Option<&'a dyn RateLimiter>,
    /// Set this if the limiter enforces its own timeout. Otherwise it gets 2 seconds, and a panic
    /// in it counts as an outage.
    pub limiter_has_own_deadline: bool,
}

/// Why a call was not counted against its rate limit.
#[derive(Debug, thiserror::Error)]
#[expect(clippy::exhaustive_enums, reason = "a host must render every case")]
pub enum QuotaError {
    /// The quota is used up.
    #[error("the quota is used up")]
    Exhausted {
        /// How long to wait before retrying.
        retry_after: Duration,
    },
    /// The ladder has no limiter.
    #[error("there is no rate limiter")]
    NoLimiter,
    /// The limiter failed, panicked or was late. This is an outage, not a verdict.
    #[error("the rate limiter gave no answer")]
    Unavailable(#[source] PluginError),
}

impl Ladder<'_> {
    /// Checks the policy and the scopes. It is synchronous, so it is suitable for filtering a list.
    ///
    /// # Errors
    ///
    /// The denial is a 404 for a closed surface, a 401 for a missing principal, a 403, or a 503
    /// if the auth plugin was down.
    pub fn check_policy<'q>(
        &self,
        principal: &Principal,
        query: EmissionQuery<'q>,
    ) -> Result<(), Denial<'q>> {
        decide_emission_with(principal, query, |scope| self.has_scope(principal, scope)).outcome
    }

    /// Whether `principal` has `scope`. The auth plugin can override the principal's own list.
    pub fn has_scope(&self, principal: &Principal, scope: &str) -> bool {
        let is_listed = principal.has_scope(scope);
        match (self.auth, principal.agent()) {
            (Some(auth), Some(agent)) => auth.check_scope(agent.claims(), scope, is_listed),
            _ => is_listed,
        }
    }

    /// Checks the policy and the scopes, and then that each live scope is still in force.
    ///
    /// # Errors
    ///
    /// As [`check_policy`](Self::check_policy), or a 403 or 503 for a live scope. The 503,
    /// [`Reason::EntitlementUnavailable`], is an outage and not a verdict.
    pub async fn admit<'q>(
        &self,
        principal: &Principal,
        query: EmissionQuery<'q>,
    ) -> Result<(), Denial<'q>> {
        self.check_policy(principal, query)?;

        let Some(entitlements) = self.entitlements else { return Ok(()) };
        // An anonymous principal gets this far only when no scope is needed.
        let Some(principal) = principal.entitled() else { return Ok(()) };
        for scope in query.scopes() {
            let verdict = entitlements.check(scope, principal, self.entitlement_memo, self.url);
            let reason = match verdict.await {
                EntitlementVerdict::Granted => continue,
                EntitlementVerdict::Denied => Reason::EntitlementDenied,
                EntitlementVerdict::Unavailable => Reason::EntitlementUnavailable,
            };
            return Err(Denial { reason, scope: Some(scope) });
        }
        Ok(())
    }

    /// Takes one call from the quota of `key`.
    ///
    /// # Errors
    ///
    /// The quota is used up, or there is no limiter, or the limiter gave no answer.
    pub async fn take_quota(&self, spec: RateSpec, key: RateKey<'_>) -> Result<(), QuotaError> {
        let limiter = self.limiter.ok_or(QuotaError::NoLimiter)?;
        let outcome = if self.limiter_has_own_deadline {
            limiter.take(spec, key).await
        } else {
            deadline::answer_within(deadline::DEFAULT, limiter.take(spec, key)).await
        };
        match outcome.map_err(QuotaError::Unavailable)? {
            RateOutcome::Allowed => Ok(()),
            RateOutcome::Exhausted { retry_after } => Err(QuotaError::Exhausted { retry_after }),
        }
    }
}

impl fmt::Debug for Ladder<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Ladder").field("entitlements", &self.entitlements).finish_non_exhaustive()
    }
}
