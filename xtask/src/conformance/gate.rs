//! The suites of `ig-gate`.

use anyhow::{Context, Result, bail};
use ig_gate::{
    AuthPlugin, CallPolicy, EmissionQuery, Principal, PrincipalSource, ReadPolicy, Session,
};
use ig_gate::{Value, VerifiedClaims, async_trait, json};

use super::case::{Case, Comparison};

struct Recorded {
    can_verify: bool,
    claims: Option<VerifiedClaims>,
}

#[async_trait]
impl AuthPlugin for Recorded {
    async fn verify(&self, _: &str) -> Option<VerifiedClaims> {
        self.claims.clone()
    }

    fn can_verify(&self) -> bool {
        self.can_verify
    }
}

pub(super) async fn resolve_principal(case: Case<'_>) -> Result<Comparison> {
    let claims = case.read::<Option<_>>("verified_claims")?.map(VerifiedClaims::new);
    let plugin = match case.text("plugin")? {
        "absent" => None,
        "cannot-verify" => Some(Recorded { can_verify: false, claims }),
        "verifies" => Some(Recorded { can_verify: true, claims }),
        other => bail!("unknown plugin {other:?}"),
    };
    let (session, tier): (Option<Session>, _) = (case.read("session")?, case.read("ua_tier")?);
    let source = PrincipalSource {
        jwt: case.read("jwt")?,
        user_agent: Some("any"),
        session: session.as_ref(),
    };
    let plugin = plugin.as_ref().map(|plugin| plugin as &dyn AuthPlugin);
    let principal = ig_gate::resolve_principal(source, plugin, |_| tier).await;

    let class = principal.class();
    let ours = match &principal {
        Principal::Anonymous { crawler, failure } => {
            json!({"class": class, "uaTier": crawler, "credentialFailure": failure})
        }
        Principal::VerifiedAgent(agent) | Principal::ScopedAgent(agent) => {
            json!({"class": class, "sub": agent.subject(), "scopes": Vec::from_iter(agent.scopes())})
        }
        Principal::HumanSession(Session { sub, scopes }) => {
            json!({"class": class, "sub": sub, "scopes": scopes})
        }
    };
    Ok(Comparison::of("principal", case.expected().0.clone(), ours))
}

pub(super) fn decide_emission(case: Case<'_>) -> Result<Comparison> {
    let (given, asked) = (case.get("principal"), case.get("query"));
    let principal = match given.text("class")? {
        "anonymous" => Principal::Anonymous {
            crawler: given.read("uaTier")?,
            failure: given.read("credentialFailure")?,
        },
        "human-session" => Principal::HumanSession(case.read("principal")?),
        _ => Principal::from_claims(VerifiedClaims::new(case.read("principal")?))
            .context("no subject")?,
    };
    let (call, read): (CallPolicy, ReadPolicy);
    let query = if asked.text("axis")? == "call" {
        call = CallPolicy::from_json(asked.get("value").0);
        let member_rate_limited = asked.read::<Option<bool>>("memberRateLimited")?.unwrap_or(false);
        EmissionQuery::Call {
            policy: &call,
            member_scope: asked.read("memberScope")?,
            member_rate_limited,
        }
    } else {
        read = asked.read("value")?;
        EmissionQuery::Read(&read)
    };

    let decision = ig_gate::decide_emission(&principal, query);
    let denial = decision.outcome.err();
    let ours: [(_, Value); _] = [
        ("allow", denial.is_none().into()),
        ("axis", json!(decision.axis)),
        ("tier", json!(decision.tier)),
        ("code", denial.map(|denial| denial.reason.status()).into()),
        ("reason", denial.map(|denial| denial.reason.as_str()).into()),
        ("missing_scope", denial.and_then(|denial| denial.scope).into()),
    ];
    let compare =
        |all: Comparison, (name, ours)| all.and(name, case.expected().get(name).0.clone(), ours);
    Ok(ours.into_iter().fold(Comparison::default(), compare))
}

pub(super) fn surface_call_policy(case: Case<'_>) -> Result<Comparison> {
    let ours = ig_gate::surface_call_policy(Some(case.get("meta").0));
    Ok(Comparison::of("policy", case.expected().0.clone(), serde_json::to_value(ours)?))
}
