//! The HTTP side: routes, and the loop that accepts connections.

mod admin;
mod incoming;
mod listen;
mod message;
mod origin;
mod standard;
mod status;
mod streaming;
mod to_the_end;
mod v1;

use std::sync::Arc;

pub use admin::local_admin;
pub(crate) use admin::{Admins, Desk};
use axum::routing::{get, post};
use axum::{Router, middleware};
pub(crate) use listen::{DRAIN_TIMEOUT, serve};
use status::RESOURCE_METADATA;

use crate::Gateway;

pub(crate) fn router(gateway: Gateway) -> Router {
    let mut routes = Router::new()
        .route("/mcp", post(standard::handle).get(standard::handle).delete(standard::handle))
        .route("/v1/mcp", post(v1::handle))
        .route("/healthz", get(status::health))
        .route("/readyz", get(status::readiness))
        .route(RESOURCE_METADATA, get(status::resource_metadata))
        .route(&format!("{RESOURCE_METADATA}/{{*path}}"), get(status::resource_metadata));
    if gateway.0.pipeline.metrics.is_some() {
        routes = routes.route("/metrics", get(status::metrics));
    }
    if !gateway.0.desk.admins.is_empty() {
        routes = routes.merge(admin::routes(Arc::clone(&gateway.0.desk)));
    }
    routes
        .route_layer(middleware::from_fn_with_state(gateway.clone(), origin::refuse_foreign))
        .with_state(gateway)
}
