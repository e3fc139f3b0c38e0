//! Starts the sessions with one server: once for all callers, or once for each person.

use std::sync::Arc;

use ig_mcp::client::{Endpoint, Options, SessionPool, UpstreamError};
use ig_mcp::memory::ReplyAllowance;
use ig_store::RecordKeeper;
use tokio::sync::broadcast;

use super::login::{Login, ServerLogins};
use super::notifications::Notifier;
use super::pins::Pins;
use super::registry::ToolRegistry;
use super::settings::ServerSettings;
use super::tool_server::ToolServer;
use super::variants::Variants;
use crate::config::ConfigError;
use crate::privacy::Redactor;

/// How many notifications a slow stream may fall behind by, before it misses some.
const BACKLOG: usize = 256;

pub(crate) struct ServerStarter {
    pub(super) settings: ServerSettings,
    logins: Option<ServerLogins>,
    pins: Pins,
    pub(super) notifier: Notifier,
    redactor: Redactor,
}

/// A server whose pool has yet to be made.
struct Prepared {
    endpoint: Endpoint,
    options: Options,
    registry: Arc<ToolRegistry>,
    login: Option<Login>,
}

impl ServerStarter {
    /// One for each of the servers, whose notifications all go to one channel.
    pub(crate) fn all(
        all_settings: Vec<ServerSettings>,
        redactor: &Redactor,
        pins: &Pins,
        keeper: &RecordKeeper,
        allowance: &ReplyAllowance,
    ) -> Result<Vec<Self>, ConfigError> {
        let channel = broadcast::Sender::new(BACKLOG);
        let mut starters = Vec::new();
        for mut settings in all_settings {
            settings.options.allowance = allowance.clone();
            starters.push(Self {
                logins: settings.login.as_ref().map(|login| login.open(keeper)).transpose()?,
                notifier: Notifier {
                    server: starters.len(),
                    person: None,
                    channel: channel.clone(),
                },
                pins: Pins {
                    variants: settings.is_per_user.then(|| Variants::new(keeper)),
                    ..pins.clone()
                },
                redactor: redactor.clone(),
                settings,
            });
        }
        Ok(starters)
    }

    /// Starts the server in the background. The sessions of different people share only the pins.
    pub(super) fn start(&self, person: Option<&str>) -> ToolServer {
        let Prepared { endpoint, options, registry, login } = self.prepare(person);
        let pool = SessionPool::start(endpoint, options);
        ToolServer { naming: self.settings.naming.clone(), pool, registry, login }
    }

    /// Connects now, and fails if that does not work. A missing login is not an error, since it can
    /// be added while the gateway runs.
    pub(super) async fn connect(&self) -> Result<ToolServer, UpstreamError> {
        let Prepared { endpoint, options, registry, login } = self.prepare(None);
        let pool = match SessionPool::connect(endpoint.clone(), options.clone()).await {
            Err(UpstreamError::NeedsLogin(_)) => SessionPool::start(endpoint, options),
            connected => connected?,
        };
        Ok(ToolServer { naming: self.settings.naming.clone(), pool, registry, login })
    }

    fn prepare(&self, person: Option<&str>) -> Prepared {
        let redactor = self.redactor.for_account();
        let mut endpoint = self.settings.endpoint.clone();
        let login = self.logins.as_ref().map(|it| it.authorize(&mut endpoint, person, &redactor));
        let notifier = Notifier { person: person.map(Into::into), ..self.notifier.clone() };
        let registry = ToolRegistry::new(&self.settings, self.pins.clone(), notifier, redactor);
        let registry = Arc::new(registry);
        let mut options = self.settings.options.clone();
        options.observer = registry.clone();
        Prepared { endpoint, options, registry, login }
    }
}
