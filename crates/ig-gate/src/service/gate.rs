//! Finds the action or binding that a call names, runs the [`Ladder`]'s checks, and dispatches it.

use std::{panic::AssertUnwindSafe, sync::Arc, time::Duration};

use foldhash::HashMap;
use futures_util::FutureExt;
use ig_core::Printable;
use ig_gate_traits::{ActionError, AuthPlugin, LiveBinding, RateKey, RateLimiter, RateSpec};
use serde_json::Value;

use super::action::{Action, Prepared};
use super::metadata::{AgentManifest, MemberKind};
use super::{context::RequestContext, registry::RegistryView};
use crate::{
    Agent, CallPolicy, CrawlerTier, Denial, EmissionQuery, Entitlements, Ladder, Principal,
    PrincipalSource, QuotaError, Reason, Rejection, resolve_principal,
};

type Classifier = dyn Fn(&str) -> Option<CrawlerTier> + Send + Sync;

pub(crate) struct Gate {
    pub(super) surfaces: HashMap<String, Surface>,
    /// The actions, keyed by their full `<tag>/<action>` name.
    pub(super) actions: HashMap<String, Action>,
    pub(super) manifest: AgentManifest,
    pub(super) bindings: RegistryView,
    pub(super) auth: Option<Box<dyn AuthPlugin>>,
    pub(super) classify: Box<Classifier>,
    pub(super) entitlements: Entitlements,
    pub(super) limiter: Option<Box<dyn RateLimiter>>,
    pub(super) auth_discovery_url: Option<String>,
    pub(super) retry_after: Duration,
    #[cfg(feature = "tower")]
    pub(crate) resolve_auth: Option<Box<super::context::AuthResolver>>,
}

pub(super) struct Surface {
    pub(super) policy: CallPolicy,
    pub(super) members: HashMap<String, MemberKind>,
}

/// A call that has passed every check. Only such a call can reach an action or a binding.
pub(super) enum Admitted<'a> {
    Action(Prepared, Principal),
    Member(MemberCall<'a>),
}

pub(super) struct MemberCall<'a> {
    /// `None` on a surface that anyone may call, where no credential is read.
    principal: Option<Principal>,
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
        if let Some(action) = self.actions.get(tool) {
            return self.admit_action(action, params, context).await;
        }
        let malformed =
            || Rejection::explained(Reason::BadRequest, "a tool's name is <tag>/<member>");
        let (tag, member) = tool.split_once('/').ok_or_else(malformed)?;
        let surface = self.surfaces.get(tag).ok_or(Reason::SurfaceUnavailable)?;
        let kind = *surface.members.get(member).ok_or(Reason::SurfaceUnavailable)?;
        let binding = self.bindings.get(tag).ok_or(Reason::SurfaceUnavailable)?;

        let limit = binding.rate_limit();
        let query = EmissionQuery::Call {
            policy: &surface.policy,
            member_scope: binding.scope(),
            member_rate_limited: limit.is_some(),
        };
        let source = PrincipalSource { jwt: context.jwt(), ..PrincipalSource::default() };
        let principal = if query.is_open_call() {
            None
        } else {
            Some(self.admit(query, source, context).await?)
        };

        if kind == MemberKind::State && is_write(params) {
            return Err(Rejection::explained(
                Reason::BadRequest,
                format_args!("{member:?} is read-only"),
            ));
        }
        if let Some(spec) = limit {
            self.take_quota(spec, principal.as_ref(), tag, context).await?;
        }
        Ok(Admitted::Member(MemberCall { principal, binding, member, kind }))
    }

    async fn admit_action(
        &self,
        action: &Action,
        params: &Value,
        context: &RequestContext,
    ) -> Result<Admitted<'static>, Rejection> {
        let query = |member_scope| EmissionQuery::Call {
            policy: &action.policy,
            member_scope,
            member_rate_limited: action.rate_limit.is_some(),
        };
        let source = PrincipalSource { jwt: context.jwt(), ..PrincipalSource::default() };
        let principal = self.admit(query(None), source, context).await?;
        // During an auth outage, even an open action must not treat a signed-in caller as
        // anonymous.
        if principal.is_undecided() {
            return Err(self.reject(Reason::AuthUnavailable.into()));
        }

        // Check that the credential lists every scope before querying any entitlement resolver.
        let ladder = self.ladder(context);
        for scope in &action.scopes {
            ladder.check_policy(&principal, query(Some(scope))).map_err(|it| self.reject(it))?;
        }
        for scope in &action.scopes {
            ladder.admit(&principal, query(Some(scope))).await.map_err(|it| self.reject(it))?;
        }

        let prepared = (action.prepare)(params)?;
        if let Some(spec) = action.rate_limit {
            // An action's name contains a `/`, so its quota key cannot equal a binding's tag.
            self.take_quota(spec, Some(&principal), &action.name, context).await?;
        }
        Ok(Admitted::Action(prepared, principal))
    }

    async fn take_quota(
        &self,
        spec: RateSpec,
        principal: Option<&Principal>,
        tag: &str,
        context: &RequestContext,
    ) -> Result<(), Rejection> {
        let caller = principal.and_then(Principal::entitled).ok_or(Reason::AuthRequired)?;
        let key = RateKey { subject: caller.subject, tag };
        let taken = self.ladder(context).take_quota(spec, key).await;
        taken.map_err(|error| self.reject_for_quota(error))
    }

    /// Finds the principal, and makes the checks that calling and reading share.
    pub(super) async fn admit(
        &self,
        query: EmissionQuery<'_>,
        source: PrincipalSource<'_>,
        context: &RequestContext,
    ) -> Result<Principal, Rejection> {
        let principal = resolve_principal(source, self.auth.as_deref(), &*self.classify).await;
        let admitted = self.ladder(context).admit(&principal, query).await;
        admitted.map_err(|denial| self.reject(denial))?;
        Ok(principal)
    }

    fn ladder<'a>(&'a self, context: &'a RequestContext) -> Ladder<'a> {
        Ladder {
            auth: self.auth.as_deref(),
            entitlements: Some(&self.entitlements),
            entitlement_memo: context.entitlement_memo.as_ref(),
            url: context.url.as_deref(),
            limiter: self.limiter.as_deref(),
            limiter_has_own_deadline: false,
        }
    }

    fn reject_for_quota(&self, error: QuotaError) -> Rejection {
        match error {
            QuotaError::Exhausted { retry_after } => {
                Rejection::from(Reason::RateLimited).retry_after(retry_after)
            }
            QuotaError::NoLimiter => Reason::RateLimitMissing.into(),
            QuotaError::Unavailable(cause) => {
                tracing::warn!("the rate limiter gave no answer: {}", Printable(cause));
                self.reject(Reason::RateLimitUnavailable.into())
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
        match self {
            Self::Action(prepared, principal) => prepared(principal).await,
            Self::Member(call) => call.run(params).await,
        }
    }
}

impl MemberCall<'_> {
    async fn run(self, params: Value) -> Result<Value, ActionError> {
        let Self { principal, binding, member, kind } = self;
        match (kind, params) {
            (MemberKind::Action, params) => {
                let caller = principal.as_ref().and_then(Principal::agent).map(Agent::claims);
                binding.call_action_as(caller, member, arguments_in(params)).await
            }
            (MemberKind::Input, value) if is_write(&value) => {
                binding.set_signal(member, value).and_then(|()| binding.get_signal(member))
            }
            (MemberKind::Input | MemberKind::State, _) => binding.get_signal(member),
        }
    }
}

fn arguments_in(params: Value) -> Vec<Value> {
    match params {
        Value::Null => Vec::new(),
        Value::Array(arguments) => arguments,
        argument => vec![argument],
    }
}

/// Clients send `{}` for "no parameters", which must not overwrite a signal.
fn is_write(params: &Value) -> bool {
    !params.is_null() && params.as_object().is_none_or(|members| !members.is_empty())
}
