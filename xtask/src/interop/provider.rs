//! A real OpenID provider on loopback: npm's `oidc-provider`.

use std::net::TcpListener;

use anyhow::Result;
use serde_json::Value;

use super::peers::Peers;
use super::process::Server;

/// It ends with this value.
pub(super) struct Provider {
    pub(super) issuer: String,
    _server: Server,
}

impl Provider {
    /// `xtask/interop/provider.mjs` describes the settings.
    pub(super) fn start(peers: &Peers, settings: &Value) -> Result<Self> {
        let mut command = peers.node_script("provider.mjs");
        let server = Server::start_quietly(command.arg(settings.to_string()))?;
        Ok(Self { issuer: server.url.clone(), _server: server })
    }
}

/// A port for a server whose address must be registered at the provider before it starts.
pub(super) fn free_port() -> Result<u16> {
    Ok(TcpListener::bind("127.0.0.1:0")?.local_addr()?.port())
}
