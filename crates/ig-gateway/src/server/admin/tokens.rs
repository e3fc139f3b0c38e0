//! Lists, mints, renews and revokes tokens.

use std::time::Duration;

use axum::extract::{Path, Request};
use http::{StatusCode, Uri};
use ig_capability::{CaveatKind, Token};
use ig_client::{AuditQuery, MintRequest, Minted, RenewRequest, RevokeRequest, TokenQuery};
use ig_core::{MasterKey, base64url};
use ig_guard::steps::child_id;
use ig_store_traits::{Revocation, StepUpStore, StoreError, UnixSeconds};
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::access::Admin;
use super::json::{AdminReply, MAX_BODY_BYTES, bad_request, body, body_within, ok, page, query};
use crate::audit::AuditFilter;
use crate::issue::{self, IssueError};
use crate::reveal::reveal_key;
use crate::server::message::{self, Rejection};
use crate::time;

pub(super) async fn list(admin: Admin, uri: Uri) -> AdminReply {
    let mut query: TokenQuery = query(&uri)?;
    query.tenant = admin.confine(query.tenant.as_deref())?;
    let limit = page(query.limit, None).limit as usize;
    ok(&admin.state.token_list.page(&query, limit).await?)
}

pub(super) async fn mint(admin: Admin, request: Request) -> AdminReply {
    let mut request: MintRequest = body(request).await?;
    request.tenant = admin.confine(request.tenant.as_deref())?;
    let key = admin.state.keys.current();
    let token = issue::mint(&request, key, admin.state.limits.token()).map_err(bad_request)?;
    let memory_from = request.with_memory_signing_key.then_some(key);
    hand_out(&admin, "mint", &token, memory_from, request.with_reveal_key.then_some(key)).await
}

pub(super) async fn renew(admin: Admin, request: Request) -> AdminReply {
    let state = &admin.state;
    let limit = state.limits.token_bytes.saturating_add(MAX_BODY_BYTES);
    renew_as_asked(&admin, body_within(request, limit).await?).await
}

/// Renews a token in the list, which the admin need not hold.
pub(super) async fn renew_listed(
    admin: Admin,
    Path(id): Path<String>,
    request: Request,
) -> AdminReply {
    #[derive(Deserialize)]
    #[serde(deny_unknown_fields)]
    struct Lifetime {
        ttl_seconds: Option<u64>,
    }

    let Lifetime { ttl_seconds } = body(request).await?;
    let token = admin.state.token_list.token(&id).await?;
    // Another tenant's token is reported as not found.
    let token = token.filter(|token| admin.sees(&token.header().tenant));
    let token = token.ok_or(Rejection(StatusCode::NOT_FOUND, "no such token is listed".into()))?;
    let mut request = RenewRequest::new(token);
    request.ttl_seconds = ttl_seconds;
    renew_as_asked(&admin, request).await
}

async fn renew_as_asked(admin: &Admin, request: RenewRequest) -> AdminReply {
    let state = &admin.state;
    let old = Token::decode_within(request.token.expose().trim(), state.limits.token());
    let old = old.map_err(bad_request)?;
    admin.confine(Some(&old.header().tenant))?;

    let lifetime = request.ttl_seconds.map(Duration::from_secs);
    let (token, key) = match issue::renew(old, lifetime, &state.keys, Some(&state.stores)).await {
        Ok(renewed) => renewed,
        Err(IssueError::Store(error)) => return Err(error.into()),
        Err(IssueError::Stopped(reason)) => return Err(Rejection(StatusCode::FORBIDDEN, reason)),
        Err(error) => return Err(bad_request(error)),
    };
    token.fits(state.limits.token()).map_err(bad_request)?;
    let memory_from = request.with_memory_signing_key.then_some(key);
    hand_out(admin, "renew", &token, memory_from, request.with_reveal_key.then_some(key)).await
}

/// Records that `action` made `token`, and answers with it.
async fn hand_out(
    admin: &Admin,
    action: &str,
    token: &Token,
    memory_from: Option<&MasterKey>,
    reveal_from: Option<&MasterKey>,
) -> AdminReply {
    let key = reveal_from.map(|key| reveal_key(token, key)).transpose().map_err(bad_request)?;
    let minted = Minted::describe(token, memory_from, key.as_ref()).map_err(bad_request)?;
    record(admin, action, token).await?;
    Ok(message::json(StatusCode::OK, minted.expose().clone()))
}

/// Puts a new token in the audit and in the list.
pub(super) async fn record(admin: &Admin, action: &str, token: &Token) -> Result<(), Rejection> {
    let header = token.header().clone();
    let recorded = admin.record(action, |event| {
        event.tenant = header.tenant;
        event.agent_id = header.subject;
        event.capability_token_id = header.id;
        event.root_capability_token_id = header.root_id;
        event.caveat_count = token.caveats().len() as i64;
    });
    recorded.await?;
    admin.state.token_list.add(token, admin.name()).await?;
    Ok(vouch_for_step_up(&*admin.state.stores.step_ups, token).await?)
}

async fn vouch_for_step_up(store: &dyn StepUpStore, token: &Token) -> Result<(), StoreError> {
    let expiry = token.caveats().iter().find(|it| it.kind == CaveatKind::Expiry).map(|it| it.exp);
    let step_up =
        token.caveats().iter().zip(token.lineage()).find(|(it, _)| it.kind == CaveatKind::StepUp);
    match step_up {
        Some((_, id)) => store.record_step_up(id, expiry.map(UnixSeconds)).await,
        None => Ok(()),
    }
}

pub(super) async fn revoke(admin: Admin, request: Request) -> AdminReply {
    let RevokeRequest { jti, reason, fingerprint, renewal_id, tenant } = body(request).await?;
    let jti =
        Some(jti.trim()).filter(|jti| !jti.is_empty()).ok_or(bad_request("jti is required"))?;
    let id = child_named(jti, "fingerprint", fingerprint)?.unwrap_or_else(|| jti.into());
    let renewals = child_named(jti, "renewal_id", renewal_id)?;
    let tenant = admin.confine(tenant.as_deref())?;
    let recorded = admin.record("revoke", |event| {
        event.tenant = tenant.clone().unwrap_or_default();
        event.reason = reason.clone();
        event.capability_token_id = id.clone();
        event.root_capability_token_id = jti.into();
    });
    recorded.await?;
    let revoked_at = time::now().to_seconds();
    for (stored, id) in renewals.into_iter().chain([id]).enumerate() {
        let revocation =
            Revocation { id, tenant: tenant.clone(), reason: reason.clone(), revoked_at };
        let revoked = admin.state.stores.revocations.revoke(revocation).await;
        revoked.map_err(|error| if stored > 0 { error.after_write() } else { error })?;
    }
    // The revocation has already succeeded, so a failed lookup does not fail the request.
    if matches!(has_seen(&admin, jti, tenant).await, Ok(false)) {
        return ok(&json!({"ok": true, "jti": jti, "never_seen": true}));
    }
    ok(&json!({"ok": true, "jti": jti}))
}

/// Whether a credential with this id was minted or used, in `tenant` if there is one.
async fn has_seen(admin: &Admin, jti: &str, tenant: Option<String>) -> Result<bool, Rejection> {
    if let Some(listed_in) = admin.state.token_list.tenant_of(jti).await? {
        return Ok(tenant.is_none_or(|tenant| tenant == listed_in));
    }
    // The audit also knows JWTs, and tokens from before there was a list.
    let query = AuditQuery { jti: Some(jti.into()), tenant, ..AuditQuery::default() };
    let filter = AuditFilter::new(query).map_err(bad_request)?;
    let mut is_seen = false;
    let search = admin.state.audit.search(&filter, |event| {
        is_seen = !event.check.is_empty() || event.tool != "admin/revoke";
        !is_seen
    });
    search.await?;
    Ok(is_seen)
}

/// The id under which to revoke the child of `jti` that a request's `field` names, if it is given.
fn child_named(jti: &str, field: &str, text: Option<String>) -> Result<Option<String>, Rejection> {
    let Some(text) = text else { return Ok(None) };
    let hash = base64url::decode(&text).ok().and_then(|bytes| bytes.try_into().ok());
    match hash {
        Some(hash) => Ok(Some(child_id(jti, &hash))),
        None => Err(bad_request(format_args!("{field} is not 32 bytes in base64url"))),
    }
}

pub(super) async fn revocations(admin: Admin, uri: Uri) -> AdminReply {
    #[derive(Deserialize)]
    #[serde(deny_unknown_fields)]
    struct Query {
        tenant: Option<String>,
        limit: Option<i64>,
        offset: Option<u32>,
    }

    #[derive(Serialize)]
    struct Row {
        jti: String,
        revoked_at: Option<String>,
        #[serde(skip_serializing_if = "String::is_empty")]
        reason: String,
        #[serde(skip_serializing_if = "Option::is_none")]
        tenant: Option<String>,
    }

    let Query { tenant, limit, offset } = query(&uri)?;
    let tenant = admin.confine(tenant.as_deref())?;
    let page = page(limit, offset);
    let revocations = admin.state.stores.revocations.revocations(tenant.as_deref(), page).await?;
    let row = |Revocation { id, tenant, reason, revoked_at }| Row {
        jti: id,
        revoked_at: time::rfc_3339(revoked_at.to_millis()),
        reason,
        tenant,
    };
    let rows: Vec<_> = revocations.into_iter().map(row).collect();
    ok(&json!({"revocations": rows, "limit": page.limit, "offset": page.offset}))
}
