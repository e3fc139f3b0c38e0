//! Which handler serves each path.

use std::{fmt, sync::Arc};

use axum::Router;
use axum::routing::{get, post};

use super::{authorize, consent, metadata, register, token};
use crate::server::config::Settings;
use crate::server::paths;
use crate::server::shared::{Parts, Shared};

/// An OAuth authorization server whose access tokens are capability tokens. Clones are handles to
/// the same one.
#[derive(Clone)]
pub struct AuthorizationServer(Arc<Shared>);

impl AuthorizationServer {
    /// Builds the server, without contacting the provider or the store.
    pub fn new(parts: Parts, settings: Settings) -> Self {
        Self(Arc::new(Shared::new(parts, settings)))
    }

    /// Applies other settings. A sign-in gets its new profile at its next refresh.
    pub fn reconfigure(&self, settings: Settings) {
        self.0.replace_settings(settings);
    }

    /// The issuer identifier, which the MCP endpoint's metadata must name.
    pub fn issuer(&self) -> &str {
        self.0.public_url.as_str()
    }

    /// The routes that clients call: metadata, registration, tokens and revocation. None of them
    /// reads a cookie.
    pub fn client_routes<S>(&self) -> Router<S> {
        Router::new()
            .route(paths::METADATA, get(metadata::describe))
            .route(paths::REGISTER, post(register::register))
            .route(paths::TOKEN, post(token::issue))
            .route(paths::REVOKE, post(token::revoke))
            .with_state(Arc::clone(&self.0))
    }

    /// The routes that browsers visit. They have their own cross-site protection, and must not be
    /// served with CORS headers.
    pub fn page_routes<S>(&self) -> Router<S> {
        Router::new()
            .route(paths::AUTHORIZE, get(authorize::begin))
            .route(paths::SIGNED_IN, get(consent::prepare))
            .route(paths::CONSENT, get(consent::show).post(consent::decide))
            .with_state(Arc::clone(&self.0))
    }
}

impl fmt::Debug for AuthorizationServer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("AuthorizationServer")
            .field("issuer", &self.issuer())
            .finish_non_exhaustive()
    }
}
