//! All the tool servers together.

use std::sync::Arc;
use std::time::Duration;

use futures_util::future::{join_all, select_ok};
use ig_mcp::client::{Owner, SessionPool, UpstreamError};
use tokio::sync::broadcast;
use tokio::time::{Instant, timeout_at};

use super::notifications::{Notifier, UpstreamNotification};
use super::pins::Pins;
use super::registry::ToolRegistry;
use super::settings::ServerSettings;
use super::tool_server::ToolServer;
use crate::config::{Config, ConfigError};
use crate::privacy::Redactor;

/// How long after start-up a handshake still waits for servers that are starting.
const STARTING_GRACE: Duration = Duration::from_secs(3);

/// How long it waits while no server at all has answered.
const LONGEST_START: Duration = Duration::from_secs(30);

/// How long a list of tools waits for one of several servers, before it takes that one's last list.
const LIST_GRACE: Duration = Duration::from_secs(1);

/// How many notifications a slow stream may fall behind by, before it misses some.
const BACKLOG: usize = 256;

pub(crate) struct Upstreams {
    servers: Vec<ToolServer>,
    notifications: broadcast::Sender<UpstreamNotification>,
    started: Instant,
}

impl Upstreams {
    /// One server must work now. Of several, each starts by itself, and none can hold up the others.
    pub(crate) async fn start(
        all_settings: Vec<ServerSettings>,
        redactor: &Redactor,
        pins: Pins,
    ) -> Result<Self, UpstreamError> {
        let notifications = broadcast::Sender::new(BACKLOG);
        let is_alone = all_settings.len() == 1;
        let mut servers = Vec::new();
        for settings in all_settings {
            let notifier = Notifier { server: servers.len(), channel: notifications.clone() };
            let registry = ToolRegistry::new(&settings, pins.clone(), notifier, redactor.clone());
            let registry = Arc::new(registry);
            let ServerSettings { naming, endpoint, mut options, .. } = settings;
            options.observer = registry.clone();
            let pool = if is_alone {
                SessionPool::connect(endpoint, options).await?
            } else {
                SessionPool::start(endpoint, options)
            };
            servers.push(ToolServer { naming, pool, registry });
        }
        Ok(Self { servers, notifications, started: Instant::now() })
    }

    /// Applies the `include_tools` and `exclude_tools` of `config` to the servers that it still has.
    pub(crate) async fn select_tools(&self, config: &Config) -> Result<(), ConfigError> {
        for settings in ServerSettings::all(config)? {
            let name = settings.naming.server();
            if let Some(server) = self.servers.iter().find(|it| it.naming.server() == name) {
                server.registry.select(settings.selection).await;
            }
        }
        Ok(())
    }

    pub(crate) fn servers(&self) -> &[ToolServer] {
        &self.servers
    }

    /// The server, if there is only one. Its failures are then the caller's to hear of.
    pub(crate) fn only(&self) -> Option<&ToolServer> {
        self.servers.first().filter(|_| self.servers.len() == 1)
    }

    pub(crate) fn notifications(&self) -> broadcast::Receiver<UpstreamNotification> {
        self.notifications.subscribe()
    }

    /// Waits for every server that is still starting, since many clients list only once. Each
    /// server's `start_timeout_ms` bounds the wait.
    pub(crate) async fn settle(&self) {
        join_all(self.servers.iter().map(|server| server.pool.first_attempt())).await;
    }

    /// As [`settle`](Self::settle), but only just after start-up. Clients allow a handshake less time.
    pub(crate) async fn settle_briefly(&self) {
        let mut deadline = self.started + STARTING_GRACE;
        while timeout_at(deadline, self.settle()).await.is_err()
            && !self.servers.iter().any(ToolServer::has_answered)
            && deadline < self.started + LONGEST_START
        {
            deadline += STARTING_GRACE;
        }
    }

    /// Lists every server's tools again. One of several that is slow or down keeps its last list.
    pub(crate) async fn refresh(&self, owner: Option<Owner>) -> Result<(), UpstreamError> {
        if let Some(only) = self.only() {
            return only.pool.refresh_tools(owner).await;
        }
        self.settle().await;
        let running = self.servers.iter().filter(|server| server.has_answered());
        join_all(running.map(|server| server.pool.refresh_tools_briefly(owner, LIST_GRACE))).await;
        Ok(())
    }

    /// Whether any server answers. An error is an answer too.
    pub(crate) async fn any_answers(&self) -> bool {
        let pings: Vec<_> =
            self.servers.iter().map(|server| Box::pin(server.pool.ping())).collect();
        !pings.is_empty() && select_ok(pings).await.is_ok()
    }

    pub(crate) async fn close(&self) {
        join_all(self.servers.iter().map(|server| server.pool.close())).await;
    }
}
