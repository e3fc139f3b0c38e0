//! All the tool servers together.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use futures_util::future::{join_all, select_ok};
use ig_mcp::client::{Owner, UpstreamError};
use tokio::sync::broadcast;
use tokio::time::{Instant, sleep, timeout_at};

use super::login::Login;
use super::naming::Naming;
use super::notifications::UpstreamNotification;
use super::people::People;
use super::settings::ServerSettings;
use super::starter::ServerStarter;
use super::tool_server::ToolServer;
use crate::config::{Config, ConfigError};
use crate::lock::lock;

/// How long after start-up a handshake still waits for servers that are starting.
const STARTING_GRACE: Duration = Duration::from_secs(3);

/// How long it waits while no server at all has answered.
const LONGEST_START: Duration = Duration::from_secs(30);

/// How long after start-up a list still waits. Clients give up on it after a minute, and would then
/// have no server's tools.
const LONGEST_WAIT: Duration = Duration::from_secs(45);

/// How long a list of tools waits for one of several servers, before it takes that one's last list.
const LIST_GRACE: Duration = Duration::from_secs(1);

/// How often the sessions of people who have gone away are looked for.
const SWEEP_INTERVAL: Duration = Duration::from_mins(1);

pub(crate) struct Upstreams {
    servers: Vec<ToolServer>,
    notifications: broadcast::Sender<UpstreamNotification>,
    started: Instant,
    /// `None` if no server is `per_user`, and in a person's own servers.
    per_user: Option<Arc<PerUser>>,
}

struct PerUser {
    /// Of the servers that are `per_user`.
    starters: Mutex<Vec<ServerStarter>>,
    people: People<Upstreams>,
}

impl Upstreams {
    /// Starts the servers. A single server must connect now. If there are several, each starts in
    /// the background and cannot block the others.
    pub(crate) async fn start(starters: Vec<ServerStarter>) -> Result<Self, UpstreamError> {
        let mut servers = Vec::new();
        for starter in &starters {
            let is_alone = starter.settings.naming.is_alone();
            servers.push(if is_alone { starter.connect().await? } else { starter.start(None) });
        }
        let notifications = starters.first().map(|first| first.notifier.channel.clone());
        let notifications = notifications.unwrap_or_else(|| broadcast::Sender::new(1));
        let starters: Vec<_> = starters.into_iter().filter(|it| it.settings.is_per_user).collect();
        let per_user = (!starters.is_empty()).then(|| PerUser::start(starters));
        Ok(Self { servers, notifications, started: Instant::now(), per_user })
    }

    /// The servers as one person sees them: the shared ones, and their own sessions with the
    /// `per_user` ones. It is `None` if no server is `per_user`, or the caller is not a person.
    pub(crate) fn of_person(&self, person: impl FnOnce() -> Option<String>) -> Option<Arc<Self>> {
        let per_user = self.per_user.as_ref()?;
        let person = person()?;
        let own = per_user.people.get(&person, || {
            let mut servers = self.servers.clone();
            for starter in lock(&per_user.starters).iter() {
                if let Some(server) = servers.get_mut(starter.notifier.server) {
                    *server = starter.start(Some(&person));
                }
            }
            let notifications = self.notifications.clone();
            Self { servers, notifications, started: Instant::now(), per_user: None }
        });
        // They may have connected an account through another replica.
        own.personal().filter_map(|server| server.login.as_ref()).for_each(Login::look_again);
        Some(own)
    }

    /// Keeps a person's own sessions open, if they have any.
    pub(crate) fn keep_person(&self, person: impl FnOnce() -> Option<String>) {
        if let Some(per_user) = &self.per_user
            && let Some(person) = person()
        {
            per_user.people.keep(&person);
        }
    }

    /// The servers whose sessions serve one person alone.
    fn personal(&self) -> impl Iterator<Item = &ToolServer> {
        self.servers.iter().filter(|server| server.connect_link().is_some())
    }

    fn people(&self) -> Vec<Arc<Self>> {
        self.per_user.as_ref().map(|per_user| per_user.people.all()).unwrap_or_default()
    }

    /// Applies the `include_tools` and `exclude_tools` of `config` to the servers that it still has.
    pub(crate) async fn select_tools(&self, config: &Config) -> Result<(), ConfigError> {
        for settings in ServerSettings::all(config)? {
            let is_it = |naming: &Naming| naming.server() == settings.naming.server();
            if let Some(per_user) = &self.per_user {
                let mut starters = lock(&per_user.starters);
                if let Some(starter) = starters.iter_mut().find(|it| is_it(&it.settings.naming)) {
                    starter.settings.selection = settings.selection.clone();
                }
            }
            let people = self.people();
            let mut servers = Vec::from_iter(&self.servers);
            servers.extend(people.iter().flat_map(|own| own.personal()));
            for server in servers {
                if is_it(&server.naming) {
                    server.registry.select(settings.selection.clone()).await;
                }
            }
        }
        Ok(())
    }

    pub(crate) fn servers(&self) -> &[ToolServer] {
        &self.servers
    }

    /// The server, if there is only one. Its failures are then reported to the caller.
    pub(crate) fn only(&self) -> Option<&ToolServer> {
        self.servers.first().filter(|server| server.naming.is_alone())
    }

    pub(crate) fn notifications(&self) -> broadcast::Receiver<UpstreamNotification> {
        self.notifications.subscribe()
    }

    /// Waits for every server that is still starting, since many clients list only once.
    pub(crate) async fn settle(&self) {
        let attempts = join_all(self.servers.iter().map(|server| server.pool.first_attempt()));
        let _ = timeout_at(self.started + LONGEST_WAIT, attempts).await;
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
            return match only.pool.refresh_tools(owner).await {
                // The person is offered the connect tool in place of the server's tools.
                Err(UpstreamError::NeedsLogin(needed)) if needed.link.is_some() => Ok(()),
                outcome => outcome,
            };
        }
        self.settle().await;
        let running = self.servers.iter().filter(|server| server.is_worth_asking());
        join_all(running.map(|server| server.pool.refresh_tools_briefly(owner, LIST_GRACE))).await;
        Ok(())
    }

    /// Whether any server answers. An error is an answer too, and so is a demand for a login.
    pub(crate) async fn any_answers(&self) -> bool {
        let pings: Vec<_> = self.servers.iter().map(|server| Box::pin(server.ping())).collect();
        !pings.is_empty() && select_ok(pings).await.is_ok()
    }

    pub(crate) async fn close(&self) {
        join_all(self.servers.iter().map(|server| server.pool.close())).await;
        close_personal(&self.people()).await;
    }
}

impl PerUser {
    fn start(starters: Vec<ServerStarter>) -> Arc<Self> {
        let per_user = Arc::new(Self { starters: Mutex::new(starters), people: People::new() });
        let weak = Arc::downgrade(&per_user);
        tokio::spawn(async move {
            loop {
                sleep(SWEEP_INTERVAL).await;
                let Some(idle) = weak.upgrade().map(|it| it.people.take_idle()) else { return };
                close_personal(&idle).await;
            }
        });
        per_user
    }
}

async fn close_personal(people: &[Arc<Upstreams>]) {
    let mut closings = Vec::new();
    for own in people {
        closings.extend(own.personal().map(|server| server.pool.close()));
    }
    join_all(closings).await;
}
