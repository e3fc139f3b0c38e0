//! Sets the authorization server up from the settings.

use std::sync::Arc;

use ig_core::Printable;
use ig_signin::{AuthorizationServer, OpenId, Parts};

use super::host::GatewayHost;
use crate::config::{Config, ConfigError};
use crate::dispatch::Dispatcher;

/// Gives `None` if the settings have no `[signin]`.
pub(crate) fn start(
    config: &Config,
    openid: Option<&OpenId>,
    dispatcher: &Arc<Dispatcher>,
) -> Result<Option<AuthorizationServer>, ConfigError> {
    let (Some(settings), Some(openid)) = (config.signin_settings()?, openid) else {
        return Ok(None);
    };
    let pipeline = &dispatcher.pipeline;
    let parts = Parts {
        public_url: config.public_url.as_deref().unwrap_or_default().parse()?,
        resources: &["/mcp", "/sse"],
        openid: openid.clone(),
        keys: pipeline.keys.clone(),
        records: pipeline.stores.record_keeper(&pipeline.keys),
        host: Arc::new(GatewayHost(Arc::clone(dispatcher))),
    };
    // Tokens work while the provider is down, so that does not stop start-up.
    let openid = openid.clone();
    tokio::spawn(async move {
        if let Err(error) = openid.probe().await {
            tracing::warn!("nobody can sign in yet: {}", Printable(error));
        }
    });
    Ok(Some(AuthorizationServer::new(parts, settings)))
}

/// Applies the new `[signin]` to a server that is running.
pub(crate) fn reload(
    server: Option<&AuthorizationServer>,
    config: &Config,
) -> Result<(), ConfigError> {
    if let (Some(server), Some(settings)) = (server, config.signin_settings()?) {
        server.reconfigure(settings);
    }
    Ok(())
}
