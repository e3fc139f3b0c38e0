//! The authorization endpoint, which checks a client's request and has the person sign in.

use std::sync::Arc;

use axum::extract::{RawQuery, State};
use axum::response::{IntoResponse, Response};
use ig_core::base64url;
use serde::Deserialize;

use super::input::{self, required};
use crate::page::redirect;
use crate::server::{error::OAuthError, grants::Request, paths, shared::Shared};

/// `scope` is not read, since the person's profile decides what a token may do.
#[derive(Deserialize)]
struct Query {
    client_id: Option<String>,
    redirect_uri: Option<String>,
    response_type: Option<String>,
    state: Option<String>,
    code_challenge: Option<String>,
    code_challenge_method: Option<String>,
    resource: Option<String>,
}

pub(super) async fn begin(
    State(server): State<Arc<Shared>>,
    RawQuery(query): RawQuery,
) -> Response {
    let (query, request) = match read(&server, query.as_deref().unwrap_or_default()).await {
        Ok(read) => read,
        Err(error) => return error.into_page().into_response(),
    };
    match check(&server, &query) {
        Ok(()) => {
            let return_to = server.public_url.join(paths::SIGNED_IN);
            server.openid.begin(&return_to, &request).await.into_response()
        }
        Err(error) if request.redirect_uri.is_local() => {
            redirect(&request.answer(Err(&error), &server.public_url))
        }
        // Show an error page. Anyone can register any site, so a redirect here would be an open
        // redirect.
        Err(error) => error.into_page().into_response(),
    }
}

/// Finds the client, and the address that it may be answered at.
async fn read(server: &Shared, query: &str) -> Result<(Query, Request), OAuthError> {
    let query: Query = input::parameters(query.as_bytes())?;
    let client = server.client(required("client_id", &query.client_id)?).await?;
    let request = Request {
        redirect_uri: client.redirect_uri(required("redirect_uri", &query.redirect_uri)?)?,
        client: client.identity,
        state: query.state.clone(),
        code_challenge: query.code_challenge.clone().unwrap_or_default(),
    };
    Ok((query, request))
}

fn check(server: &Shared, query: &Query) -> Result<(), OAuthError> {
    if required("response_type", &query.response_type)? != "code" {
        return Err(OAuthError::new("unsupported_response_type", "response_type must be code"));
    }
    let challenge = base64url::decode(required("code_challenge", &query.code_challenge)?);
    if query.code_challenge_method.as_deref() != Some("S256") {
        return Err(OAuthError::invalid_request("code_challenge_method must be S256"));
    }
    if !challenge.is_ok_and(|hash| hash.len() == 32) {
        return Err(OAuthError::invalid_request("code_challenge must be a SHA-256 in base64url"));
    }
    server.check_resource(query.resource.as_deref())
}
