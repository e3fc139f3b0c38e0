//! What the HTTP routes work with.

use std::sync::Arc;

use super::admin::AdminState;
use super::body::BodyReader;
use super::proxies::TrustedProxies;
use crate::dispatch::Dispatcher;
use crate::mcp::Sessions;

pub(crate) struct ServerState {
    pub(crate) dispatcher: Arc<Dispatcher>,
    pub(crate) sessions: Arc<Sessions>,
    pub(crate) admin: Arc<AdminState>,
    #[cfg(feature = "console")]
    pub(crate) console: ig_console::Console,
    pub(crate) bodies: BodyReader,
    pub(crate) allowed_origins: Vec<String>,
    pub(crate) proxies: TrustedProxies,
    /// Whether the admin API and metrics have a port of their own.
    pub(crate) has_admin_port: bool,
    #[cfg(feature = "signin")]
    pub(crate) openid: Option<ig_signin::OpenId>,
    #[cfg(feature = "signin")]
    pub(crate) signin: Option<ig_signin::AuthorizationServer>,
}

impl ServerState {
    /// The gateway's public URL, if clients get their tokens there by signing in.
    pub(super) fn signin_issuer(&self) -> Option<&str> {
        core::cfg_select! {
            feature = "signin" => { self.signin.as_ref().map(|server| server.issuer()) }
            _ => { None }
        }
    }
}
