//! Checks that the credential is genuine, and that no revocation or kill switch applies to it.

use ig_capability::Header;
use ig_core::ErrorCode;
use ig_core::header::{NotBearer, bearer_token, bearer_token_any_case};
use ig_gate::{Principal, PrincipalSource, Reason, Value, resolve_principal};
use ig_guard::steps;
use ig_mcp::ProtocolError;

use super::capability::refuse;
use crate::caller::{Caller, Evidence, TokenCache};
use crate::controls::Controls;
use crate::stores::Stores;
use crate::verdict::{Denial, Part};
use crate::watch::ENDED;

/// Turns a bearer into a caller.
pub(super) async fn verify<'a>(
    tokens: &'a TokenCache,
    controls: &Controls,
    evidence: &Evidence<'_>,
) -> Result<Caller<'a>, Denial> {
    let bearer = bearer_of(evidence).map_err(bad_token)?;
    // A JWT has dots, and a capability token has none.
    let is_jwt = controls.auth.is_some() && bearer.contains('.');
    if !is_jwt {
        match tokens.verify(bearer) {
            Ok(cached) => {
                let keys = tokens.keys();
                let minting_key = keys.iter().nth(cached.token().key_index());
                return Ok(Caller::with_token(cached, minting_key.unwrap_or(keys.current())));
            }
            Err(ig_guard::Error::NoToken) if controls.rules.admit_anyone() => {}
            // A plugin may know this kind of credential.
            Err(ig_guard::Error::Unreadable(_)) if controls.auth.is_some() => {}
            Err(error) => return Err(error.into()),
        }
    }
    Box::pin(verify_principal(controls, bearer)).await.map_err(Denial::of_credential)
}

/// It is empty if the request has no credential.
fn bearer_of<'a>(evidence: &Evidence<'a>) -> Result<&'a str, NotBearer> {
    let header = evidence.authorization.unwrap_or_default();
    let header = str::from_utf8(header).map_err(|_| NotBearer)?;
    if evidence.is_scheme_exact || header.is_empty() {
        return bearer_token(header);
    }
    bearer_token_any_case(header)
}

async fn verify_principal(controls: &Controls, bearer: &str) -> Result<Caller<'static>, Denial> {
    let source = PrincipalSource { jwt: Some(bearer), ..PrincipalSource::default() };
    let principal = resolve_principal(source, controls.auth.as_deref(), |_| None).await;
    if principal.is_undecided() {
        // The gate has logged the cause.
        return Err(Denial::down(Part::AuthService));
    }
    // A bad credential is not treated as anonymous, or its holder would never learn that it has
    // expired.
    if principal.entitled().is_none() && !bearer.is_empty() {
        let reason = ig_gate::Denial::from(Reason::AuthInvalid);
        return Err(Denial::refused(ErrorCode::Unauthenticated, reason));
    }
    let tenant = tenant_of(&principal, controls.jwt.tenant_claim.as_deref())?;
    Ok(Caller::with_principal(principal, tenant))
}

fn tenant_of(principal: &Principal, tenant_claim: Option<&str>) -> Result<String, Denial> {
    let (Some(name), Principal::VerifiedAgent(agent) | Principal::ScopedAgent(agent)) =
        (tenant_claim, principal)
    else {
        return Ok(Header::DEFAULT_TENANT.into());
    };
    match agent.claims().get(name).and_then(Value::as_str) {
        Some(tenant) if !tenant.is_empty() => Ok(tenant.into()),
        _ => {
            let reason = format_args!("the JWT has no {name:?}");
            Err(Denial::refused(ErrorCode::Unauthenticated, reason))
        }
    }
}

/// Refuses a caller that is revoked, halted by a kill switch, or in another caller's session.
pub(super) async fn check_standing(
    caller: &Caller<'_>,
    stores: &Stores,
    evidence: &Evidence<'_>,
) -> Result<(), Denial> {
    let revocations = &*stores.revocations;
    let standing = match caller.cached_token() {
        Some(cached) => cached.check_standing(revocations).await,
        None => {
            let ids = [caller.token_id().into()];
            steps::check_standing(revocations, caller.tenant(), caller.agent(), &ids).await
        }
    };
    // The store's answer counts only if the store had lost nothing when it answered.
    let ended_before = stores.watch.check_cached()?.0;
    if ended_before > 0 {
        require_issued_since(caller, ended_before)?;
    }
    standing?;
    if evidence.session.is_some_and(|session| session.owner != caller.session_owner()) {
        return Err(ProtocolError::UnknownSession.into());
    }
    Ok(())
}

/// Refuses a credential that was issued before a recovery, since its revocation may have been lost.
fn require_issued_since(caller: &Caller<'_>, second: i64) -> Result<(), Denial> {
    let claim = |name| caller.claims().and_then(|claims| claims.get(name));
    let issued_at = match caller.token() {
        Some(token) => Some(token.header().issued_at),
        None => claim("iat").and_then(Value::as_f64).map(|time| time as i64),
    };
    match issued_at {
        Some(time) if time < second => Err(bad_token(ENDED)),
        None if claim("exp").or(claim("jti")).is_some() => Err(bad_token(
            "the JWT needs an `iat`, to show that it was issued after `igctl recover`",
        )),
        // An anonymous caller or a plugin's long-lived key cannot have been revoked.
        _ => Ok(()),
    }
}

fn bad_token(reason: impl ToString) -> Denial {
    refuse(reason).of_credential()
}
