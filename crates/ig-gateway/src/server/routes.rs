//! Which handler serves each path.

use std::{convert::Infallible, sync::Arc};

use axum::extract::{Request, State};
use axum::routing::{get, post};
use axum::{Router, middleware, response::Response};
use http::Method;
use tower_service::Service;

use super::state::ServerState;
use super::status::RESOURCE_METADATA;
use super::{admin, origin, standard, status, v1};

const STANDARD: &str = "/mcp";
const V1: &str = "/v1/mcp";

/// Tool calls go round the router, whose layers cost as much as checking a token.
pub(super) async fn respond(
    state: Arc<ServerState>,
    router: Arc<Router>,
    request: Request,
) -> Result<Response, Infallible> {
    let is_plain_post =
        request.method() == Method::POST && origin::refusal(&state, request.headers()).is_none();
    match request.uri().path() {
        STANDARD if is_plain_post => Ok(standard::handle(State(state), request).await),
        V1 if is_plain_post => Ok(v1::handle(State(state), request).await),
        _ => Router::clone(&router).call(request).await,
    }
}

pub(crate) fn router(state: Arc<ServerState>) -> Router {
    let mut routes = Router::new()
        .route(STANDARD, post(standard::handle).get(standard::handle).delete(standard::handle))
        .route(V1, post(v1::handle))
        .route("/healthz", get(status::health))
        .route("/readyz", get(status::readiness))
        .route(RESOURCE_METADATA, get(status::resource_metadata))
        .route(&format!("{RESOURCE_METADATA}/{{*path}}"), get(status::resource_metadata))
        .merge(admin::reveal_route(Arc::clone(&state.admin)));
    if state.dispatcher.metrics.is_some() {
        routes = routes.route("/metrics", get(status::metrics));
    }
    if !state.admin.admins.is_empty() {
        routes = routes.merge(admin::routes(Arc::clone(&state.admin)));
    }
    routes = routes
        .route_layer(middleware::from_fn_with_state(Arc::clone(&state), origin::refuse_foreign));
    // Pages come after that layer, since each guards itself against other sites.
    #[cfg(feature = "signin")]
    if let Some(openid) = &state.openid {
        routes = routes.merge(openid.callback_route());
    }
    routes.with_state(state)
}
