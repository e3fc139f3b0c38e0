//! Who sends a request to a model: a host program with a reveal key, or an agent.

use std::net::SocketAddr;

use ig_core::crypto::sha256;
use ig_core::{ErrorCode, SecretString};
use tokio_util::sync::CancellationToken;

use crate::caller::Evidence;
use crate::pipeline::Pipeline;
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
    /// Whether it speaks for a person.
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

    /// Refuses a credential that is forged, revoked or halted, and a token that has expired.
    pub(super) async fn check(
        &self,
        pipeline: &Pipeline,
        trace: &mut Trace<'_>,
    ) -> Result<Sender, Denial> {
        let bearer = self.bearer.expose();
        if reveal::is_reveal_key(bearer) {
            return check_reveal_key(bearer, pipeline, trace).await;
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
        Ok(Sender { scope: scope.into(), has_reveal_key: false })
    }
}

async fn check_reveal_key(
    bearer: &str,
    pipeline: &Pipeline,
    trace: &mut Trace<'_>,
) -> Result<Sender, Denial> {
    let key = RevealKey::read(bearer, &pipeline.keys, pipeline.limits.token());
    let key = key.ok_or_else(|| unknown("this reveal key is not genuine"))?;
    key.name_in(&mut trace.event);
    match key.why_dead(&pipeline.keys, &pipeline.stores).await? {
        Some(reason) => Err(Denial::refused(ErrorCode::Capability, reason)),
        None => Ok(Sender { scope: key.scope(), has_reveal_key: true }),
    }
}

fn unknown(reason: &str) -> Denial {
    Denial::refused(ErrorCode::Unauthenticated, reason).of_credential()
}
