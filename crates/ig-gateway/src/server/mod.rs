//! The HTTP side: routes, and the loop that accepts connections.

mod admin;
mod listen;
mod message;
mod origin;
mod to_the_end;
mod v1;

use axum::routing::{get, post};
use axum::{Router, middleware};
use http::StatusCode;

use crate::Gateway;
pub(crate) use listen::serve;

pub(crate) fn router(gateway: Gateway) -> Router {
    const HEALTHY: &str =
        concat!(r#"{"status":"ok","version":""#, env!("CARGO_PKG_VERSION"), "\"}");

    let mut routes = Router::new()
        .route("/v1/mcp", post(v1::handle))
        .route("/healthz", get(async || message::json(StatusCode::OK, HEALTHY)));
    if gateway.0.admin_token.is_some() {
        routes = routes
            .route("/v1/admin/mint", post(admin::mint))
            .route("/v1/admin/revoke", post(admin::revoke));
    }
    routes
        .route_layer(middleware::from_fn_with_state(gateway.clone(), origin::refuse_foreign))
        .with_state(gateway)
}
