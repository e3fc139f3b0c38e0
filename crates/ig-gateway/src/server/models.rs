//! `/models/NAME/...`, which a model's SDK uses in place of the provider's URL.

use std::sync::Arc;

use axum::body::Body;
use axum::extract::{Request, State};
use axum::{Router, response::Response, routing::any};
use http::request::Parts;
use ig_core::header::bearer_token;

use super::incoming::require_plain_json;
use super::message::{self, Rejection, single};
use super::state::ServerState;
use crate::models::{self, Admitted, Credential, Failure, Route};

pub(super) fn routes() -> Router<Arc<ServerState>> {
    Router::new().route(&format!("{}{{*path}}", models::PREFIX), any(handle))
}

async fn handle(State(state): State<Arc<ServerState>>, request: Request) -> Response {
    let (head, body) = request.into_parts();
    let route = Route::of(&head);
    let api = route.api();
    answer(&state, route, &head, body).await.unwrap_or_else(|failure| {
        let body = api.error_body(failure.status.as_u16(), &failure.message);
        message::retry_after(message::json(failure.status, body), failure.retry_after)
    })
}

async fn answer(
    state: &ServerState,
    route: Route,
    head: &Parts,
    mut body: Body,
) -> Result<Response, Failure> {
    let read = async {
        let admitted = models::admit(&state.dispatcher, route, credential(head)?).await?;
        match read(state, &admitted, head, &mut body).await {
            Ok(bytes) => Ok((admitted, bytes)),
            Err(rejection) => Err(admitted.refuse("route", rejection.into()).await),
        }
    };
    let (admitted, bytes) = read.await.inspect_err(|_| state.bodies.discard(body))?;
    models::relay(admitted, bytes).await
}

async fn read(
    state: &ServerState,
    admitted: &Admitted,
    head: &Parts,
    body: &mut Body,
) -> Result<bytes::Bytes, Rejection> {
    require_plain_json(&head.headers)?;
    let limit = state.dispatcher.pipeline.limits.request_bytes;
    state.bodies.read_from(admitted.caller(), body, limit).await
}

/// Anthropic's SDK sends its API key in a header of its own.
fn credential(head: &Parts) -> Result<Credential, Rejection> {
    let text = |name| single(&head.headers, name).map(|it| str::from_utf8(it?).ok());
    let api_key = text("x-api-key")?.filter(|key| !key.is_empty());
    let bearer = api_key.or(text("authorization")?.and_then(|header| bearer_token(header).ok()));
    Ok(Credential {
        bearer: bearer.unwrap_or_default().into(),
        peer: head.extensions.get().copied(),
    })
}

impl From<Rejection> for Failure {
    fn from(Rejection(status, reason): Rejection) -> Self {
        Self::new(status, reason)
    }
}
