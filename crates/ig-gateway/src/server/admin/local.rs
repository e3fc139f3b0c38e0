//! Calls the admin routes in process, so that a command runs the same code with or without a
//! gateway.

use std::sync::Arc;

use axum::Router;
use axum::response::IntoResponse;
use http::{Method, Request, Response};
use http_body_util::BodyExt;
use ig_capability::Token;
use ig_client::Client;
use ig_client::transport::{Bytes, Transport, TransportError, async_trait};
use ig_core::KeyRing;
use ig_store_traits::StoreError;
use tower_service::Service;

use super::routes::{reveal_route, routes};
use super::state::{AdminState, Admins};
use super::{access::Admin, tokens};
use crate::server::message::Rejection;
use crate::stores::Stores;

struct LocalTransport {
    routes: Router,
    state: Arc<AdminState>,
}

/// A client whose admin calls act on `stores` directly, with the authority of `keys`. A gateway
/// that runs on the same stores sees the changes from its next call on.
///
/// ```no_run
/// # async fn run() -> Result<(), Box<dyn std::error::Error>> {
/// let state = ig_gateway::StateDir::locate()?;
/// let admin = ig_gateway::local_admin(state.keys()?, state.open_stores().await?)?;
/// assert!(admin.verify_audit().await?.ok);
/// # Ok(()) }
/// ```
///
/// # Errors
///
/// Fails only if the client cannot be built. Each of its calls reports its own errors.
pub fn local_admin(keys: KeyRing, stores: Stores) -> Result<Client, ig_client::Error> {
    let state = Arc::new(AdminState::without_gateway(Admins::Local, keys, stores));
    let routes = routes(Arc::clone(&state)).merge(reveal_route(Arc::clone(&state)));
    let local = LocalTransport { routes, state };
    let client = Client::with_transport("http://local", local)?;
    // There is no timeout, because verifying a long chain can take a long time.
    Ok(client.with_timeout(std::time::Duration::MAX))
}

/// Puts a token that was just minted or renewed under one of `keys` in the audit and the list of
/// tokens, as the admin API does with its own. [Check](Stores::check) the stores first.
///
/// # Errors
///
/// Fails if none of `keys` signed the token, or if a store does not answer.
pub async fn record_token(token: &Token, keys: KeyRing, stores: Stores) -> Result<(), StoreError> {
    token.clone().verify(&keys).map_err(StoreError::new)?;
    let admin = Admin::local(Arc::new(AdminState::without_gateway(Admins::Local, keys, stores)));
    // Only a renewal has a time from which it is valid.
    let action = if token.header().not_before == 0 { "mint" } else { "renew" };
    let recorded = tokens::record(&admin, action, token).await;
    recorded.map_err(|Rejection(_, reason)| StoreError::new(reason))
}

#[async_trait]
impl Transport for LocalTransport {
    async fn send(&self, request: Request<Bytes>) -> Result<Response<Bytes>, TransportError> {
        let response = if request.method() == Method::POST
            && let Err(rejection) = self.state.require_own_key().await
        {
            rejection.into_response()
        } else {
            self.routes.clone().call(request.map(axum::body::Body::from)).await?
        };
        let (head, body) = response.into_parts();
        Ok(Response::from_parts(head, body.collect().await?.to_bytes()))
    }
}
