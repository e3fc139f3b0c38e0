//! The token endpoint, and revocation (RFC 7009).

use std::sync::Arc;

use axum::body::Body;
use axum::http::header::{CACHE_CONTROL, PRAGMA};
use axum::http::{HeaderMap, StatusCode};
use axum::response::{IntoResponse, Response};
use axum::{Json, extract::State};
use ig_core::SecretString;
use serde::Deserialize;
use serde_json::{Map, Value};

use super::input::{self, required};
use crate::server::clients::{Credentials, Documents};
use crate::server::grants::{Redemption, Tokens};
use crate::server::{error::OAuthError, shared::Shared};

pub(super) const AUTHORIZATION_CODE: &str = "authorization_code";
pub(super) const REFRESH_TOKEN: &str = "refresh_token";
pub(super) const TOKEN_EXCHANGE: &str = "urn:ietf:params:oauth:grant-type:token-exchange";

const ACCESS_TOKEN_TYPE: &str = "urn:ietf:params:oauth:token-type:access_token";

/// What a service may call its JWT.
const SUBJECT_TOKEN_TYPES: [&str; 3] = [
    "urn:ietf:params:oauth:token-type:jwt",
    "urn:ietf:params:oauth:token-type:id_token",
    ACCESS_TOKEN_TYPE,
];

/// The parameters of every grant type, and of a revocation.
#[derive(Deserialize)]
struct Form {
    client_id: Option<String>,
    client_secret: Option<SecretString>,
    grant_type: Option<String>,
    resource: Option<String>,
    code: Option<SecretString>,
    code_verifier: Option<SecretString>,
    redirect_uri: Option<String>,
    refresh_token: Option<SecretString>,
    subject_token: Option<SecretString>,
    subject_token_type: Option<String>,
    requested_token_type: Option<String>,
    actor_token: Option<SecretString>,
    audience: Option<String>,
    token: Option<SecretString>,
}

pub(super) async fn issue(
    State(server): State<Arc<Shared>>,
    headers: HeaderMap,
    body: Body,
) -> Result<Response, OAuthError> {
    let form: Form = input::parameters(&input::body(body).await?)?;
    let credentials = &form.credentials(&headers)?;
    server.check_resource(form.resource.as_deref())?;
    let answer = match required("grant_type", &form.grant_type)?.as_str() {
        AUTHORIZATION_CODE => describe(redeem(&server, &form, credentials).await?),
        REFRESH_TOKEN => describe(refresh(&server, &form, credentials).await?),
        TOKEN_EXCHANGE => {
            let mut answer = describe(exchange(&server, &form).await?);
            answer.insert("issued_token_type".into(), ACCESS_TOKEN_TYPE.into());
            answer
        }
        _ => {
            let problem = "grant_type is not among the metadata's grant_types_supported";
            return Err(OAuthError::new("unsupported_grant_type", problem));
        }
    };
    Ok(([(CACHE_CONTROL, "no-store"), (PRAGMA, "no-cache")], Json(answer)).into_response())
}

pub(super) async fn revoke(
    State(server): State<Arc<Shared>>,
    headers: HeaderMap,
    body: Body,
) -> Result<StatusCode, OAuthError> {
    let form: Form = input::parameters(&input::body(body).await?)?;
    server.sign_ins.revoke(required("token", &form.token)?, &form.credentials(&headers)?).await?;
    Ok(StatusCode::OK)
}

async fn redeem(
    server: &Shared,
    form: &Form,
    credentials: &Credentials,
) -> Result<Tokens, OAuthError> {
    let redemption = Redemption {
        code: required("code", &form.code)?,
        code_verifier: required("code_verifier", &form.code_verifier)?,
        redirect_uri: form.redirect_uri.as_deref(),
        credentials,
    };
    server.codes.redeem(&redemption, &server.sign_ins, &server.settings()).await
}

async fn refresh(
    server: &Shared,
    form: &Form,
    credentials: &Credentials,
) -> Result<Tokens, OAuthError> {
    let token = required("refresh_token", &form.refresh_token)?;
    let outcome = server.sign_ins.refresh(token, credentials, &server.settings()).await;
    // A client that is told here that its registration is gone registers again by itself. At the
    // authorization endpoint, only the person would see the error.
    if outcome.is_err()
        && let Some(id) = credentials.id.as_deref().filter(|id| !Documents::is_named_by(id))
    {
        server.registry.find(id).await?;
    }
    outcome
}

async fn exchange(server: &Shared, form: &Form) -> Result<Tokens, OAuthError> {
    let jwt = required("subject_token", &form.subject_token)?;
    let kind = required("subject_token_type", &form.subject_token_type)?;
    if !SUBJECT_TOKEN_TYPES.contains(&kind.as_str()) {
        return Err(OAuthError::invalid_request("subject_token_type must name a JWT"));
    }
    if form.requested_token_type.as_ref().is_some_and(|kind| kind != ACCESS_TOKEN_TYPE) {
        return Err(OAuthError::invalid_request("only an access token can be requested"));
    }
    if form.actor_token.is_some() {
        return Err(OAuthError::invalid_request("actor_token is not supported"));
    }
    server.check_resource(form.audience.as_deref())?;
    server.services.exchange(jwt, &server.sign_ins, &server.settings()).await
}

fn describe(tokens: Tokens) -> Map<String, Value> {
    let mut answer = Map::new();
    answer.insert("access_token".into(), tokens.access_token.encode().expose().as_str().into());
    answer.insert("token_type".into(), "Bearer".into());
    answer.insert("expires_in".into(), tokens.expires_in.into());
    for (name, secret) in tokens.companions {
        answer.insert(name.into(), secret.expose().as_str().into());
    }
    answer
}

impl Form {
    fn credentials(&self, headers: &HeaderMap) -> Result<Credentials, OAuthError> {
        let in_form =
            Credentials { id: self.client_id.clone(), secret: self.client_secret.clone() };
        input::credentials(headers, in_form)
    }
}
