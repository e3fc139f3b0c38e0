//! Dynamic client registration (RFC 7591).

use std::{net::SocketAddr, sync::Arc};

use axum::body::Body;
use axum::http::{Extensions, StatusCode, header::CACHE_CONTROL};
use axum::response::{IntoResponse, Response};
use axum::{Json, extract::State};
use ig_core::SecretString;
use serde_json::json;

use super::input;
use super::token::{AUTHORIZATION_CODE, REFRESH_TOKEN};
use crate::secrets::random_text;
use crate::server::{clients::ClientMetadata, error::OAuthError, shared::Shared};
use crate::time::now;

pub(super) const AUTH_METHODS: [&str; 3] = ["none", "client_secret_post", "client_secret_basic"];

pub(super) async fn register(
    State(server): State<Arc<Shared>>,
    extensions: Extensions,
    body: Body,
) -> Result<Response, OAuthError> {
    let settings = server.settings();
    if !settings.config.registration {
        return Err(OAuthError::invalid_request("signin.registration is off"));
    }
    let limit = settings.config.registrations_per_min;
    if let Some(peer) = extensions.get::<SocketAddr>()
        && !server.registrations.admits(peer.ip(), now().to_seconds().0, limit)
    {
        return Err(OAuthError::too_many(
            "too many clients were registered from this address; the limit is \
             signin.registrations_per_min",
        ));
    }
    let metadata = ClientMetadata::parse(&input::body(body).await?)?;
    // A client that names no method is public, and the answer says so. PKCE protects its codes.
    let asked = metadata.token_endpoint_auth_method.as_deref().unwrap_or("none");
    let Some(method) = AUTH_METHODS.into_iter().find(|method| *method == asked) else {
        let problem = format!("token_endpoint_auth_method must be {}", AUTH_METHODS.join(" or "));
        return Err(OAuthError::new("invalid_client_metadata", problem));
    };
    let secret = (method != "none").then(random_text).transpose()?.map(SecretString::from);
    let client = server.registry.register(metadata, secret.as_ref(), &settings.config).await?;

    let mut answer = json!({
        "client_id": client.identity.id,
        "client_id_issued_at": now().to_seconds().0,
        "client_name": client.identity.name,
        "redirect_uris": client.redirect_uris,
        "token_endpoint_auth_method": method,
        "grant_types": [AUTHORIZATION_CODE, REFRESH_TOKEN],
        "response_types": ["code"],
    });
    if let Some(secret) = secret
        && let Some(members) = answer.as_object_mut()
    {
        members.insert("client_secret".into(), secret.expose().as_str().into());
        // The secret lasts as long as the registration, which each sign-in extends.
        members.insert("client_secret_expires_at".into(), 0.into());
    }
    Ok((StatusCode::CREATED, [(CACHE_CONTROL, "no-store")], Json(answer)).into_response())
}
