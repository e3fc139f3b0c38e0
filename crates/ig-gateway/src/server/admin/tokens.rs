use axum::extract::Request;
use http::{StatusCode, Uri};
use ig_capability::{CaveatKind, Token};
use ig_client::{MintRequest, RevokeRequest};
use ig_core::{base64url, system};
use ig_store_traits::{Revocation, StepUpStore, StoreError};
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::{Admin, Reply, bad_request, body, ok, page, query};
use crate::server::message;
use crate::{issue, stores::child_id, time};

pub(super) async fn mint(admin: Admin, request: Request) -> Reply {
    let mut request: MintRequest = body(request).await?;
    request.tenant = admin.confine(request.tenant.as_deref())?;
    let key = admin.desk.keys.current();
    let token = issue::mint(&request, key, admin.desk.limits.token()).map_err(bad_request)?;
    let minted = issue::describe_minted(&token, request.with_memory_signing_key.then_some(key));
    let (minted, header) = (minted.map_err(bad_request)?, token.header().clone());

    let recorded = admin.record("mint", |event| {
        (event.tenant, event.agent_id) = (header.tenant, header.subject);
        (event.capability_token_id, event.root_capability_token_id) = (header.id, header.root_id);
        event.caveat_count = token.caveats().len() as i64;
    });
    recorded.await?;
    vouch_for_step_up(&*admin.desk.stores.step_ups, &token).await?;
    Ok(message::json(StatusCode::OK, minted.expose().clone()))
}

async fn vouch_for_step_up(store: &dyn StepUpStore, token: &Token) -> Result<(), StoreError> {
    let expiry = token.caveats().iter().find(|it| it.kind == CaveatKind::Expiry).map(|it| it.exp);
    let step_up =
        token.caveats().iter().zip(token.lineage()).find(|(it, _)| it.kind == CaveatKind::StepUp);
    match step_up {
        Some((_, id)) => store.record_step_up(id, expiry).await,
        None => Ok(()),
    }
}

pub(super) async fn revoke(admin: Admin, request: Request) -> Reply {
    let RevokeRequest { jti, reason, fingerprint, tenant } = body(request).await?;
    let jti =
        Some(jti.trim()).filter(|jti| !jti.is_empty()).ok_or(bad_request("jti is required"))?;
    let id = match fingerprint.map(|text| base64url::decode(&text).ok()?.try_into().ok()) {
        None => jti.into(),
        Some(fingerprint) => child_id(
            jti,
            &fingerprint.ok_or(bad_request("fingerprint is not 32 bytes in base64url"))?,
        ),
    };
    let tenant = admin.confine(tenant.as_deref())?;
    let recorded = admin.record("revoke", |event| {
        (event.tenant, event.reason) = (tenant.clone().unwrap_or_default(), reason.clone());
        (event.capability_token_id, event.root_capability_token_id) = (id.clone(), jti.into());
    });
    recorded.await?;
    let revocation = Revocation { id, tenant, reason, revoked_at: system::unix_seconds() };
    admin.desk.stores.revocations.revoke(revocation).await?;
    ok(&json!({"ok": true, "jti": jti}))
}

pub(super) async fn revocations(admin: Admin, uri: Uri) -> Reply {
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
    let (tenant, page) = (admin.confine(tenant.as_deref())?, page(limit, offset));
    let revocations = admin.desk.stores.revocations.revocations(tenant.as_deref(), page).await?;
    let row = |Revocation { id, tenant, reason, revoked_at }| Row {
        jti: id,
        revoked_at: time::rfc_3339(revoked_at.saturating_mul(1000)),
        reason,
        tenant,
    };
    let rows: Vec<_> = revocations.into_iter().map(row).collect();
    ok(&json!({"revocations": rows, "limit": page.limit, "offset": page.offset}))
}
