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
    pub(crate) bodies: BodyReader,
    pub(crate) allowed_origins: Vec<String>,
    pub(crate) proxies: TrustedProxies,
    /// Whether the admin API and metrics have a port of their own.
    pub(crate) has_admin_port: bool,
    #[cfg(feature = "signin")]
    pub(crate) openid: Option<ig_signin::OpenId>,
}
