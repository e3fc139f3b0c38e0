//! Gives the authorization server the gateway's revocations, audit and JWT verifier.

use std::sync::Arc;

use ig_capability::{Header, Token};
use ig_client::AuditEvent;
use ig_core::{MasterKey, SecretString};
use ig_gate::Value;
use ig_provenance::SessionKey;
use ig_signin::{Host, JwtHolder, JwtRefusal, NewSignIn, Person, Profile};
use ig_store_traits::{Revocation, StoreError, async_trait};
use tokio_util::sync::CancellationToken;

use crate::caller::{Caller, Credential, Evidence};
use crate::dispatch::Dispatcher;
use crate::reveal::reveal_key;
use crate::time;
use crate::token_list::TokenList;
use crate::verdict::Denial;

pub(super) struct GatewayHost(pub(super) Arc<Dispatcher>);

#[async_trait]
impl Host for GatewayHost {
    async fn record(&self, sign_in: NewSignIn<'_>) -> Result<(), StoreError> {
        let pipeline = &self.0.pipeline;
        let summary = format!(
            "sign-in of {} through {}, profile {}",
            sign_in.person.name,
            sign_in.client_name.unwrap_or("a JWT"),
            sign_in.profile.name,
        );
        let mut event = event("admin/sign-in", sign_in.token.header(), &summary);
        event.caveat_count = sign_in.token.caveats().len() as i64;
        pipeline.audit.record(&mut event).await?;
        TokenList::new(&pipeline.keys, &pipeline.stores).add(sign_in.token, &summary).await
    }

    async fn obstacle(&self, token: &Token) -> Result<Option<String>, StoreError> {
        self.0.pipeline.stores.stops(token).await
    }

    async fn revoke(&self, header: &Header, reason: &str) -> Result<(), StoreError> {
        let pipeline = &self.0.pipeline;
        let stores = &pipeline.stores;
        stores.watch.check_decisions().await?;
        pipeline.audit.record(&mut event("admin/revoke", header, reason)).await?;
        let revocation = Revocation {
            id: header.id.clone(),
            tenant: Some(header.tenant.clone()),
            reason: reason.into(),
            revoked_at: time::now().to_seconds(),
        };
        stores.revocations.revoke(revocation).await?;
        stores.watch.commit(pipeline.keys.current()).await
    }

    async fn verify_jwt(&self, jwt: &SecretString) -> Result<JwtHolder, JwtRefusal> {
        let pipeline = &self.0.pipeline;
        let controls = pipeline.controls();
        if controls.auth.is_none() {
            return Err(JwtRefusal::Invalid("the gateway's settings have no [jwt] table".into()));
        }
        // It goes through the same checks as on `/mcp`, revocations and kill switches included.
        let header = SecretString::from(["Bearer ", jwt.expose()].concat());
        let never_hung_up = CancellationToken::new();
        let evidence = Evidence::new(Some(header.expose().as_bytes()), &never_hung_up);
        match pipeline.identify(&controls, &evidence, None).await {
            Ok(caller) => holder(&caller, controls.jwt.groups_claim.as_deref())
                .ok_or_else(|| JwtRefusal::Invalid("subject_token is not a JWT".into())),
            Err(Denial::Refused { reason, .. } | Denial::BadCredential { reason, .. }) => {
                Err(JwtRefusal::Invalid(reason))
            }
            Err(_) => Err(JwtRefusal::Outage),
        }
    }

    fn companion_keys(
        &self,
        token: &Token,
        key: &MasterKey,
        profile: &Profile,
    ) -> Result<Vec<(&'static str, SecretString)>, StoreError> {
        let mut keys = Vec::new();
        if profile.with_memory_signing_key {
            let memory = SessionKey::derive(key, &token.header().id).map_err(StoreError::new)?;
            keys.push(("memory_signing_key", memory.to_base64()));
        }
        if profile.with_reveal_key {
            keys.push(("reveal_key", reveal_key(token, key).map_err(StoreError::new)?));
        }
        Ok(keys)
    }
}

/// `None` unless the caller has a JWT.
fn holder(caller: &Caller<'_>, groups_claim: Option<&str>) -> Option<JwtHolder> {
    let Credential::Principal(principal) = caller.credential() else { return None };
    let scopes = principal.agent()?.scopes().map(String::from).collect();
    let claims = caller.claims()?;
    let issuer = claims.get("iss").and_then(Value::as_str).unwrap_or_default();
    let mut person = Person::new(issuer, caller.agent());
    person.tenant = caller.tenant().into();
    person.groups = claims.groups(groups_claim).into_iter().map(String::from).collect();
    let time = |name| claims.get(name).and_then(Value::as_f64).map(|time| time as i64);
    Some(JwtHolder { person, scopes, issued_at: time("iat"), expires_at: time("exp") })
}

fn event(action: &str, header: &Header, reason: &str) -> AuditEvent {
    let mut event = AuditEvent::default();
    event.tool = action.into();
    event.decision = "allow".into();
    event.decided_by = "sign-in".into();
    event.reason = reason.into();
    event.tenant.clone_from(&header.tenant);
    event.agent_id.clone_from(&header.subject);
    event.capability_token_id.clone_from(&header.id);
    event.root_capability_token_id.clone_from(&header.root_id);
    event
}
