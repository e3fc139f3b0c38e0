//! The checks that run before and after the admin routes use the state.

use axum::extract::Request;
use axum::middleware::Next;
use http::Method;

use super::access::Admin;
use super::json::AdminReply;

/// Refuses requests while the state has lost writes. An answer would be wrong, and a change might
/// have no effect.
pub(super) async fn require_whole(admin: Admin, request: Request, next: Next) -> AdminReply {
    admin.state.stores.watch.check_decisions().await?;
    Ok(next.run(request).await)
}

/// Delays the response to a change until it is on disk and the store's mark has advanced, so that
/// an earlier copy of the store cannot pass for the current one.
pub(super) async fn commit_decision(admin: Admin, request: Request, next: Next) -> AdminReply {
    let is_decision = request.method() == Method::POST;
    let response = next.run(request).await;
    if is_decision && response.status().is_success() {
        admin.state.stores.watch.commit(admin.state.keys.current()).await?;
    }
    Ok(response)
}
