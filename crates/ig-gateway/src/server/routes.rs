//! Which handler serves each path.

use std::{convert::Infallible, sync::Arc};

use axum::extract::{Request, State};
use axum::routing::{get, post};
use axum::{Router, middleware, response::Response};
use http::{Method, header::ORIGIN};
use tower_service::Service;

use super::state::ServerState;
use super::status::RESOURCE_METADATA;
use super::{admin, http_sse, origin, standard, status, v1};

const STANDARD: &str = "/mcp";
const STANDARD_WITH_SLASH: &str = "/mcp/";
const V1: &str = "/v1/mcp";

/// Whom a listener serves.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Port {
    /// Agents, and also the operator if there is no admin port.
    Main,
    Admin,
}

/// Tool calls bypass the router, whose layers cost as much as checking a token.
pub(super) async fn respond(
    state: Arc<ServerState>,
    port: Port,
    router: Arc<Router>,
    mut request: Request,
) -> Result<Response, Infallible> {
    let is_plain_post = port == Port::Main
        && request.method() == Method::POST
        && !request.headers().contains_key(ORIGIN);
    match request.uri().path() {
        STANDARD if is_plain_post => {
            state.proxies.apply(&mut request);
            Ok(standard::handle(State(state), request).await)
        }
        V1 if is_plain_post => {
            state.proxies.apply(&mut request);
            Ok(v1::handle(State(state), request).await)
        }
        _ => Router::clone(&router).call(request).await,
    }
}

pub(crate) fn router(state: Arc<ServerState>, port: Port) -> Router {
    let mut routes = Router::new()
        .route("/healthz", get(status::health))
        .route("/readyz", get(status::readiness));
    if port == Port::Main {
        routes = routes.merge(agent_routes(&state));
        #[cfg(feature = "models")]
        {
            routes = routes.merge(super::models::routes());
        }
    }
    if port == Port::Admin || !state.has_admin_port {
        routes = routes.merge(admin_routes(&state));
    }
    routes = routes
        .route_layer(origin::cors(Arc::clone(&state)))
        .route_layer(middleware::from_fn_with_state(Arc::clone(&state), origin::refuse_foreign));
    #[cfg(feature = "signin")]
    if port == Port::Main {
        routes = routes.merge(page_routes(&state));
    }
    // The console has a stricter guard of its own, which `allowed_origins` does not loosen.
    #[cfg(feature = "console")]
    if port == Port::Admin {
        routes = routes.merge(state.console.router());
    }
    routes
        .layer(middleware::map_request_with_state(Arc::clone(&state), find_client))
        .layer(axum::Extension(Arc::clone(&state.dispatcher)))
        .with_state(state)
}

fn agent_routes(state: &ServerState) -> Router<Arc<ServerState>> {
    let streamable = post(standard::handle).get(standard::handle).delete(standard::handle);
    let routes = Router::new();
    #[cfg(feature = "signin")]
    let routes = state.signin.as_ref().map_or(routes, |signin| signin.client_routes());
    routes
        .route(STANDARD, streamable.clone())
        .route(STANDARD_WITH_SLASH, streamable)
        .route(http_sse::STREAM, get(http_sse::open))
        .route(http_sse::MESSAGES, post(http_sse::post))
        .route(V1, post(v1::handle))
        .route(RESOURCE_METADATA, get(status::resource_metadata))
        .route(&format!("{RESOURCE_METADATA}/{{*path}}"), get(status::resource_metadata))
        .merge(admin::reveal_route(Arc::clone(&state.admin)))
}

/// The routes of the web pages. They have their own cross-site protection, which `allowed_origins`
/// does not loosen.
#[cfg(feature = "signin")]
fn page_routes(state: &ServerState) -> Router<Arc<ServerState>> {
    let mut routes = Router::new();
    if let Some(openid) = &state.openid {
        routes = routes.merge(openid.callback_route());
    }
    if let Some(signin) = &state.signin {
        routes = routes.merge(signin.page_routes());
    }
    #[cfg(feature = "oauth")]
    let routes = routes.merge(super::connect::routes());
    routes
}

fn admin_routes(state: &ServerState) -> Router<Arc<ServerState>> {
    let mut routes = Router::new();
    if state.dispatcher.metrics.is_some() {
        routes = routes.route("/metrics", get(status::metrics));
    }
    if !state.admin.admins.is_empty() {
        routes = routes.merge(admin::routes(Arc::clone(&state.admin)));
    }
    routes
}

async fn find_client(State(state): State<Arc<ServerState>>, mut request: Request) -> Request {
    state.proxies.apply(&mut request);
    request
}
