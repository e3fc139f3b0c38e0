//! Who sends a request to a model: a host program with a reveal key, or an agent.

use std::net::SocketAddr;

use ig_core::crypto::sha256;
use ig_core::{ErrorCode, SecretString, system};
use ig_gate::RateKey;
use serde_json::json;
use tokio_util::sync::CancellationToken;

use crate::caller::{Caller, Evidence};
use crate::pipeline::{Pipeline, admit_to_model};
use crate::reveal::{self, RevealKey};
use crate::shares::CallerId;
use crate::trace::Trace;
use crate::verdict::Denial;

/// What a request presents.
pub(crate) struct Credential {
    /// A reveal key, a capability token or a JWT. It is empty if there is none.
    pub(crate) bearer: SecretString,
    pub(crate) peer: Option<SocketAddr>,
}

pub(super) struct Sender {
    /// The scope that its tool calls use.
    pub(super) scope: String,
    /// Whether the sender presented a reveal key, and so acts for a person.
    pub(super) has_reveal_key: bool,
}

impl Sender {
    /// It is the id of the scope's tool calls too, so the two share their limits.
    pub(super) fn id(&self) -> CallerId {
        sha256(self.scope.as_bytes())
    }
}

impl Credential {
    pub(super) fn trace(&self) -> Trace<'static> {
        let hung_up = CancellationToken::new();
        Trace::new(None, None, &Evidence { peer: self.peer, ..Evidence::new(None, &hung_up) })
    }

    /// Checks the credential, and then the rule for the model that `trace` names.
    pub(super) async fn admit(
        &self,
        pipeline: &Pipeline,
        trace: &mut Trace<'_>,
    ) -> Result<Sender, Denial> {
        let (sender, caller) = self.check(pipeline, trace).await?;
        // The key does not include the token, so getting a new token does not reset the quota.
        let subject = json!(["model", trace.event.tenant, trace.event.agent_id]).to_string();
        let key = RateKey { subject: &subject, tag: &trace.event.tool.clone() };
        let counters = &*pipeline.stores.counters;
        admit_to_model(&pipeline.controls(), caller.as_ref(), key, counters, trace).await?;
        Ok(sender)
    }

    /// Refuses a credential that is forged, expired, revoked or halted. A reveal key has no caller.
    pub(super) async fn check<'a>(
        &self,
        pipeline: &'a Pipeline,
        trace: &mut Trace<'_>,
    ) -> Result<(Sender, Option<Caller<'a>>), Denial> {
        let bearer = self.bearer.expose();
        if reveal::is_reveal_key(bearer) {
            return Ok((check_reveal_key(bearer, pipeline, trace).await?, None));
        }
        if bearer.is_empty() {
            return Err(unknown("set the API key to the agent's reveal key, or to its token"));
        }
        let header = SecretString::from(["Bearer ", bearer].concat());
        let hung_up = CancellationToken::new();
        let evidence = Evidence::new(Some(header.expose().as_bytes()), &hung_up);
        let caller = pipeline.identify(&pipeline.controls(), &evidence, Some(trace)).await?;
        Pipeline::check_without_tool(&caller)?;
        let scope = caller.scope().ok_or_else(|| unknown("this credential names no caller"))?;
        Ok((Sender { scope: scope.into(), has_reveal_key: false }, Some(caller)))
    }
}

async fn check_reveal_key(
    bearer: &str,
    pipeline: &Pipeline,
    trace: &mut Trace<'_>,
) -> Result<Sender, Denial> {
    let key = RevealKey::read(bearer, &pipeline.keys, pipeline.limits.token());
    let key = key.ok_or_else(|| unknown("this reveal key is not valid"))?;
    key.name_in(&mut trace.event);
    // An expired key may still reveal a last answer, but may not request a new one, which costs
    // money.
    if key.expires_at().is_some_and(|expiry| expiry <= system::unix_seconds()) {
        return Err(unknown(
            "this reveal key's token has expired; renew the token and use the new reveal key",
        ));
    }
    match key.why_dead(&pipeline.keys, &pipeline.stores).await? {
        Some(reason) => Err(Denial::refused(ErrorCode::Capability, reason)),
        None => Ok(Sender { scope: key.scope(), has_reveal_key: true }),
    }
}

fn unknown(reason: &str) -> Denial {
    Denial::refused(ErrorCode::Unauthenticated, reason).of_credential()
}
