//! `POST /v1/reveal`, which takes an admin token or a reveal key, and the route that hands keys out.

use std::sync::Arc;

use axum::extract::{FromRequestParts, Request, State};
use http::header::CACHE_CONTROL;
use http::{HeaderValue, StatusCode, request::Parts};
use ig_capability::Token;
use ig_client::RevealRequest;
use ig_core::SecretString;
use serde::Deserialize;
use serde_json::json;
use tokio_util::sync::CancellationToken;

use super::access::{Admin, bearer_of};
use super::json::{AdminReply, MAX_BODY_BYTES, bad_request, body_within, ok};
use super::state::AdminState;
use crate::caller::Evidence;
use crate::dispatch::Dispatcher;
use crate::reveal::{self, RevealKey};
use crate::server::message::Rejection;
use crate::verdict::Denial;

/// Whoever may have values revealed.
pub(super) struct Reader {
    admin: Admin,
    /// What its reveal key says, if it has one in place of an admin token.
    key: Option<RevealKey>,
}

impl FromRequestParts<Arc<AdminState>> for Reader {
    type Rejection = Rejection;

    async fn from_request_parts(
        request: &mut Parts,
        state: &Arc<AdminState>,
    ) -> Result<Self, Rejection> {
        let unknown = || {
            let reason = "this needs an admin token or a reveal key; an agent's token is neither";
            Rejection(StatusCode::UNAUTHORIZED, reason.into())
        };
        let bearer = bearer_of(request)?;
        if !reveal::is_reveal_key(bearer) {
            let admin = Admin::from_request_parts(request, state).await.map_err(|_| unknown())?;
            return Ok(Self { admin, key: None });
        }
        let key = RevealKey::read(bearer, &state.keys, state.limits.token());
        let key = key.ok_or_else(unknown)?;
        require_alive(&key, state).await?;
        let tenant = Some(key.tenant().into());
        Ok(Self { admin: Admin::new(request, state, "reveal key".into(), tenant)?, key: Some(key) })
    }
}

pub(super) async fn reveal(
    State(state): State<Arc<AdminState>>,
    Reader { admin, key }: Reader,
    request: Request,
) -> AdminReply {
    let gateway = request.extensions().get().cloned();
    let request: RevealRequest = body_within(request, state.limits.request_bytes).await?;
    let named = match &request.token {
        Some(token) => Some(verify(token, &admin, gateway).await?),
        None => None,
    };
    if let (Some(key), Some(named)) = (&key, &named)
        && key.scope() != named.scope()
    {
        return Err(Rejection(StatusCode::FORBIDDEN, "this key is for another token".into()));
    }
    let token =
        key.or(named).ok_or_else(|| bad_request("with an admin token, token is required"))?;

    let revealed =
        reveal::reveal(&request.text, &token.scope(), &state.keys, &state.stores).await?;
    // A vault that has lost records may have given their placeholders to other values.
    state.stores.watch.check_decisions().await?;
    let recorded = admin.record("reveal", |event| {
        token.name_in(event);
        event.reason = reveal::summary(&revealed);
    });
    recorded.await?;
    let mut response = ok(&revealed)?;
    response.headers_mut().insert(CACHE_CONTROL, HeaderValue::from_static("no-store"));
    Ok(response)
}

pub(super) async fn hand_out_key(admin: Admin, request: Request) -> AdminReply {
    #[derive(Deserialize)]
    #[serde(deny_unknown_fields)]
    struct KeyRequest {
        token: SecretString,
    }

    let state = &admin.state;
    let limit = state.limits.token_bytes.saturating_add(MAX_BODY_BYTES);
    let gateway = request.extensions().get().cloned();
    let KeyRequest { token } = body_within(request, limit).await?;
    let token = verify(&token, &admin, gateway).await?;
    require_alive(&token, state).await?;
    let key = token.encode(&state.keys).map_err(bad_request)?;
    admin.record("reveal-key", |event| token.name_in(event)).await?;
    ok(&json!({"reveal_key": key.expose()}))
}

/// Reads a genuine token or JWT of a tenant that `admin` sees. `gateway` is `None` for a command
/// that works on the state alone.
async fn verify(
    text: &SecretString,
    admin: &Admin,
    gateway: Option<Arc<Dispatcher>>,
) -> Result<RevealKey, Rejection> {
    let text = text.expose().trim();
    // A JWT has dots, and a capability token has none.
    let key = if text.contains('.') {
        let offline = "only a running gateway can check a JWT; name one with --gateway";
        verify_jwt(text, &gateway.ok_or_else(|| bad_request(offline))?).await?
    } else {
        let token = Token::decode_within(text, admin.state.limits.token());
        RevealKey::of_token(token.and_then(|it| it.verify(&admin.state.keys)).map_err(bad_request)?)
    };
    if admin.sees(key.tenant()) {
        Ok(key)
    } else {
        Err(Rejection(StatusCode::FORBIDDEN, "this token belongs to another tenant".into()))
    }
}

async fn verify_jwt(jwt: &str, gateway: &Arc<Dispatcher>) -> Result<RevealKey, Rejection> {
    let pipeline = &gateway.pipeline;
    let header = SecretString::from(["Bearer ", jwt].concat());
    let hung_up = CancellationToken::new();
    let evidence = Evidence::new(Some(header.expose().as_bytes()), &hung_up);
    let caller =
        pipeline.verify(&pipeline.controls(), &evidence).await.map_err(|denial| match denial {
            Denial::BadCredential { reason, .. } => bad_request(reason),
            _ => Rejection(StatusCode::SERVICE_UNAVAILABLE, "the JWT cannot be checked now".into()),
        })?;
    RevealKey::of_jwt(&caller, &pipeline.keys)
        .ok_or_else(|| bad_request("the JWT names no subject"))
}

async fn require_alive(key: &RevealKey, state: &AdminState) -> Result<(), Rejection> {
    match key.why_dead(&state.keys, &state.stores).await? {
        Some(reason) => Err(Rejection(StatusCode::FORBIDDEN, reason)),
        None => Ok(()),
    }
}
