//! The ladder. Each rung answers before any later one, or its plugin, is consulted.

use std::{panic::AssertUnwindSafe, sync::Arc, time::Duration};

use foldhash::HashMap;
use futures_util::FutureExt;
use ig_core::Printable;
use ig_gate_traits::{
    ActionError, AuthPlugin, LiveBinding, RateKey, RateLimiter, RateOutcome, RateSpec,
};
use serde_json::Value;

use super::metadata::MemberKind;
use super::{AgentManifest, RegistryView, RequestContext};
use crate::{
    CallPolicy, CrawlerTier, Denial, EmissionQuery, EntitlementVerdict, Entitlements, Principal,
    PrincipalSource, Reason, Rejection, deadline, decide_emission_with, resolve_principal,
};

type Classifier = dyn Fn(&str) -> Option<CrawlerTier> + Send + Sync;

pub(crate) struct Gate {
    pub(super) surfaces: HashMap<String, Surface>,
    pub(super) manifest: AgentManifest,
    pub(super) bindings: RegistryView,
    pub(super) auth: Option<Box<dyn AuthPlugin>>,
    pub(super) classify: Box<Classifier>,
    pub(super) entitlements: Entitlements,
    pub(super) limiter: Option<Box<dyn RateLimiter>>,
    pub(super) auth_discovery_url: Option<String>,
    pub(super) retry_after: Duration,
    #[cfg(feature = "tower")]
    pub(crate) resolve_auth: Option<Box<crate::layer::AuthResolver>>,
}

pub(super) struct Surface {
    pub(super) policy: CallPolicy,
    pub(super) members: HashMap<String, MemberKind>,
}

/// A call that has passed every rung. Nothing else can reach a binding.
pub(super) struct Admitted<'a> {
    binding: Arc<dyn LiveBinding>,
    member: &'a str,
    kind: MemberKind,
}

impl Gate {
    pub(super) async fn admit_call<'a>(
        &self,
        tool: &'a str,
        params: &Value,
        context: &RequestContext,
    ) -> Result<Admitted<'a>, Rejection> {
        let malformed =
            || Rejection::explained(Reason::BadRequest, "a tool's name is <tag>/<member>");
        let (tag, member) = tool.split_once('/').ok_or_else(malformed)?;
        let found = self.surfaces.get(tag).and_then(|surface| {
            Some((&surface.policy, *surface.members.get(member)?, self.bindings.get(tag)?))
        });
        let (policy, kind, binding) = found.ok_or(Reason::SurfaceUnavailable)?;

        let limit = binding.rate_limit();
        let query = EmissionQuery::Call {
            policy,
            member_scope: binding.scope(),
            member_rate_limited: limit.is_some(),
        };
        let source = PrincipalSource { jwt: context.jwt(), ..PrincipalSource::default() };
        let principal = match query.is_open_call() {
            true => None,
            false => Some(self.admit(query, source, context).await?),
        };

        if kind == MemberKind::State && is_write(params) {
            return Err(Rejection::explained(
                Reason::BadRequest,
                format_args!("{member:?} is read-only"),
            ));
        }
        if let Some(spec) = limit {
            let caller =
                principal.as_ref().and_then(Principal::entitled).ok_or(Reason::AuthRequired)?;
            self.take_quota(spec, RateKey { subject: caller.subject, tag }).await?;
        }
        Ok(Admitted { binding, member, kind })
    }

    /// The rungs that both axes share: 401, 403 for a scope, then the live entitlements.
    pub(super) async fn admit(
        &self,
        query: EmissionQuery<'_>,
        source: PrincipalSource<'_>,
        context: &RequestContext,
    ) -> Result<Principal, Rejection> {
        let principal = resolve_principal(source, self.auth.as_deref(), &*self.classify).await;
        let entitled = principal.entitled();
        let has_scope = |scope: &str| match (&self.auth, entitled.and_then(|it| it.claims)) {
            (Some(auth), Some(claims)) => {
                auth.check_scope(claims, scope, principal.has_scope(scope))
            }
            _ => principal.has_scope(scope),
        };
        decide_emission_with(&principal, query, has_scope)
            .outcome
            .map_err(|denial| self.reject(denial))?;

        // An anonymous principal gets this far only when no scope is needed.
        let Some(entitled) = entitled else { return Ok(principal) };
        for scope in query.scopes() {
            let (memo, url) = (context.entitlement_memo.as_ref(), context.url.as_deref());
            let reason = match self.entitlements.check(scope, entitled, memo, url).await {
                EntitlementVerdict::Granted => continue,
                EntitlementVerdict::Denied => Reason::EntitlementDenied,
                EntitlementVerdict::Unavailable => Reason::EntitlementUnavailable,
            };
            return Err(self.reject(Denial { reason, scope: Some(scope) }));
        }
        Ok(principal)
    }

    async fn take_quota(&self, spec: RateSpec, key: RateKey<'_>) -> Result<(), Rejection> {
        let limiter = self.limiter.as_ref().ok_or(Reason::RateLimitMissing)?;
        match deadline::answer_within(deadline::DEFAULT, limiter.take(spec, key)).await {
            Ok(RateOutcome::Allowed) => Ok(()),
            Ok(RateOutcome::Exhausted { retry_after }) => {
                Err(Rejection::from(Reason::RateLimited).retry_after(retry_after))
            }
            Err(cause) => {
                tracing::warn!("the rate limiter gave no answer: {}", Printable(cause));
                Err(self.reject(Reason::RateLimitUnavailable.into()))
            }
        }
    }

    fn reject(&self, denial: Denial<'_>) -> Rejection {
        let rejection = Rejection::from(denial);
        match denial.reason.status() {
            401 => Rejection { auth_discovery_url: self.auth_discovery_url.clone(), ..rejection },
            503 => rejection.retry_after(self.retry_after),
            _ => rejection,
        }
    }
}

impl Admitted<'_> {
    pub(super) async fn dispatch(self, params: Value) -> Result<Value, ActionError> {
        let outcome = AssertUnwindSafe(self.run(params)).catch_unwind().await;
        outcome.unwrap_or_else(|_| Err(ActionError::Failed("the tool panicked".into())))
    }

    async fn run(self, params: Value) -> Result<Value, ActionError> {
        let Self { binding, member, kind } = self;
        match (kind, params) {
            (MemberKind::Action, Value::Null) => binding.call_action(member, Vec::new()).await,
            (MemberKind::Action, Value::Array(arguments)) => {
                binding.call_action(member, arguments).await
            }
            (MemberKind::Action, argument) => binding.call_action(member, vec![argument]).await,
            (MemberKind::Input, value) if is_write(&value) => {
                binding.set_signal(member, value).and_then(|()| binding.get_signal(member))
            }
            (MemberKind::Input | MemberKind::State, _) => binding.get_signal(member),
        }
    }
}

/// Clients send `{}` for "no parameters", which must not overwrite a signal.
fn is_write(params: &Value) -> bool {
    !params.is_null() && params.as_object().is_none_or(|members| !members.is_empty())
}
