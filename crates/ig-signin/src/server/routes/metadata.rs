//! What the server says about itself (RFC 8414).

use std::sync::Arc;

use axum::{Json, extract::State};
use serde_json::{Value, json};

use super::register::AUTH_METHODS;
use super::token::{AUTHORIZATION_CODE, REFRESH_TOKEN, TOKEN_EXCHANGE};
use crate::server::{paths, shared::Shared};

pub(super) async fn describe(State(server): State<Arc<Shared>>) -> Json<Value> {
    let settings = server.settings();
    let url = &server.public_url;
    let mut metadata = json!({
        "issuer": url.as_str(),
        "authorization_endpoint": url.join(paths::AUTHORIZE),
        "token_endpoint": url.join(paths::TOKEN),
        "revocation_endpoint": url.join(paths::REVOKE),
        "response_types_supported": ["code"],
        "response_modes_supported": ["query"],
        "grant_types_supported": [AUTHORIZATION_CODE, REFRESH_TOKEN, TOKEN_EXCHANGE],
        "code_challenge_methods_supported": ["S256"],
        "token_endpoint_auth_methods_supported": AUTH_METHODS,
        "revocation_endpoint_auth_methods_supported": AUTH_METHODS,
        "authorization_response_iss_parameter_supported": true,
        "client_id_metadata_document_supported": settings.config.client_metadata_documents,
    });
    if settings.config.registration
        && let Some(members) = metadata.as_object_mut()
    {
        members.insert("registration_endpoint".into(), url.join(paths::REGISTER).into());
    }
    Json(metadata)
}
