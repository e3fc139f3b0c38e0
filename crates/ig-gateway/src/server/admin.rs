//! `/v1/admin/*`, for the holder of the admin token.

use axum::extract::{Request, State};
use axum::response::{IntoResponse, Response};
use http::StatusCode;
use ig_client::{MintRequest, RevokeRequest};
use ig_core::crypto::{constant_time_eq, sha256};
use ig_core::{header::bearer_token, strict::Object, system};
use ig_store_traits::Revocation;
use serde::de::DeserializeOwned;
use serde_json::json;

use super::message::{self, Rejection};
use crate::{Gateway, issue};

const MAX_BODY_BYTES: usize = 64 << 10;

pub(super) async fn mint(
    State(gateway): State<Gateway>,
    request: Request,
) -> Result<Response, Rejection> {
    let request: MintRequest = read_as_admin(&gateway, request).await?;
    let pipeline = &gateway.0.pipeline;
    let minted = issue::mint(&request, pipeline.keys.current(), pipeline.limits.token());
    Ok(message::json(StatusCode::OK, minted.map_err(bad_request)?.expose().clone()))
}

pub(super) async fn revoke(
    State(gateway): State<Gateway>,
    request: Request,
) -> Result<Response, Rejection> {
    let RevokeRequest { jti, reason } = read_as_admin(&gateway, request).await?;
    let jti = jti.trim();
    if jti.is_empty() {
        return Err(bad_request("jti is required"));
    }
    let revocation = Revocation { id: jti.into(), reason, revoked_at: system::unix_seconds() };
    gateway.0.pipeline.stores.revocations.revoke(revocation).await.map_err(|error| {
        tracing::error!("a revocation was not stored: {error}");
        Rejection(
            StatusCode::SERVICE_UNAVAILABLE,
            "the store is unavailable; nothing was revoked".into(),
        )
    })?;
    Ok(message::json(StatusCode::OK, json!({"ok": true, "jti": jti}).to_string()))
}

async fn read_as_admin<T: DeserializeOwned>(
    gateway: &Gateway,
    request: Request,
) -> Result<T, Rejection> {
    let presented = message::single(request.headers(), "authorization")?;
    let presented = presented.and_then(|value| bearer_token(str::from_utf8(value).ok()?).ok());
    // Comparing hashes also hides the token's length.
    let is_admin =
        presented.zip(gateway.0.admin_token.as_ref()).is_some_and(|(presented, token)| {
            constant_time_eq(&sha256(presented.as_bytes()), &sha256(token.expose().as_bytes()))
        });
    if !is_admin {
        return Err(Rejection(StatusCode::UNAUTHORIZED, "invalid or missing admin token".into()));
    }
    let body = message::read_body(request.into_body(), MAX_BODY_BYTES).await;
    let body = body.map_err(|Rejection(_, reason)| bad_request(reason))?;
    serde_json::from_slice(&body).map(|Object(request)| request).map_err(bad_request)
}

fn bad_request(reason: impl ToString) -> Rejection {
    Rejection(StatusCode::BAD_REQUEST, reason.to_string())
}

impl IntoResponse for Rejection {
    fn into_response(self) -> Response {
        let response = message::error(self.0, &self.1);
        if self.0 == StatusCode::SERVICE_UNAVAILABLE {
            message::outage(response, Some(1))
        } else {
            response
        }
    }
}
