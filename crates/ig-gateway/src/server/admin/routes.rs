//! Which handler serves each admin route.

use std::sync::Arc;

use axum::Router;
use axum::middleware::from_fn_with_state;
use axum::routing::{get, post};

use super::state::AdminState;
use super::{approvals, audit, kill_switch, middleware, observe, reveal, servers, tokens, tools};

pub(in crate::server) fn routes<S>(state: Arc<AdminState>) -> Router<S> {
    // A layer applies only to the routes above it. The audit routes have none, because they are
    // needed to investigate a loss.
    Router::new()
        .route("/v1/admin/revoke", post(tokens::revoke))
        .route("/v1/admin/revocations", get(tokens::revocations))
        .route("/v1/admin/kill-switch", get(kill_switch::list).post(kill_switch::engage))
        .route("/v1/admin/kill-switch/release", post(kill_switch::release))
        .route("/v1/admin/approvals", get(approvals::list))
        .route("/v1/admin/approvals/{id}/decide", post(approvals::decide))
        .route("/v1/admin/tools", get(tools::list))
        .route("/v1/admin/tools/accept", post(tools::accept))
        .route_layer(from_fn_with_state(Arc::clone(&state), middleware::commit_decision))
        .route("/v1/admin/mint", post(tokens::mint))
        .route("/v1/admin/renew", post(tokens::renew))
        .route("/v1/admin/approvals/{id}/reveal", post(approvals::reveal))
        .route("/v1/admin/tokens", get(tokens::list))
        .route("/v1/admin/tokens/{id}/renew", post(tokens::renew_listed))
        .route("/v1/admin/servers", get(servers::list))
        .route("/v1/admin/reveal-key", post(reveal::hand_out_key))
        .route_layer(from_fn_with_state(Arc::clone(&state), middleware::require_whole))
        .route("/v1/admin/observe", get(observe::status))
        .route("/v1/admin/audit", get(audit::list))
        .route("/v1/admin/audit/{id}", get(audit::explain))
        .route("/v1/admin/audit/histogram", get(audit::histogram))
        .route("/v1/admin/audit/verify", get(audit::verify))
        .with_state(state)
}

/// It is apart from the others, since a reveal key works where there is no admin token.
pub(in crate::server) fn reveal_route<S>(state: Arc<AdminState>) -> Router<S> {
    Router::new().route("/v1/reveal", post(reveal::reveal)).with_state(state)
}
