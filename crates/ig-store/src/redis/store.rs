use std::fmt;

use ig_store_traits::StoreError;

use super::settings::{Persistence, Settings};
use super::{feed::Feed, link::Link};
use crate::background::Background;
use crate::mirror::Mirror;

/// A gateway's state, except its audit log, on one Redis server that replicas share.
///
/// Each request is atomic, and has two seconds to finish. One that fails is never sent again, and
/// [may have been applied](StoreError::may_have_been_applied). A lost connection is made anew.
///
/// The store runs on a thread of its own, so its futures need no runtime and any thread may block
/// on them.
///
/// # The server
///
/// Every key starts with `ig:`, and none has a TTL, so call the traits' sweep methods. A server
/// that may evict such keys is refused, as are a read-only replica and Redis Cluster. The state is
/// only as durable as the server's settings make it, so check [`warnings`](Self::warnings). If the
/// server loses writes, budgets and revocations are lost too. The
/// [mark](ig_store_traits::MarkStore) detects that.
///
/// # Examples
///
/// ```no_run
/// # async fn connect() -> Result<(), ig_store_traits::StoreError> {
/// let store = ig_store::RedisStore::connect("redis://localhost").await?;
/// assert!(!store.lacks_persistence(), "a restart would lose revocations");
/// # Ok(()) }
/// ```
pub struct RedisStore {
    pub(super) link: Link,
    pub(super) mirror: Mirror<Feed>,
    settings: Settings,
    pub(super) background: Background,
}

impl RedisStore {
    /// Connects to `redis://[[user]:password@]host[:port][/database]`, and checks the server's
    /// settings and the format of its data.
    ///
    /// `rediss://` is TLS, verified against the system's roots or those in `SSL_CERT_FILE`. It
    /// makes aws-lc-rs the process's rustls provider, unless one is installed.
    ///
    /// # Errors
    ///
    /// The URL is malformed, the server cannot be reached or refuses the login, its settings cannot
    /// keep the state, or its data has a newer format. No error quotes the password.
    pub async fn connect(url: &str) -> Result<Self, StoreError> {
        let background = Background::start("ig-redis")?;
        let link = Link::start(url, background.spawner())?;
        let settings = link.settings().await?;
        let mirror =
            background.spawner().run_while_awaited(Mirror::start(Feed(link.clone()))).await?;
        Ok(Self { link, mirror, settings, background })
    }

    /// Returns a warning for each server setting, read at connection time, that weakens the
    /// guarantees.
    pub fn warnings(&self) -> &[String] {
        &self.settings.warnings
    }

    /// Whether the server said that it has no append-only file, when the store connected.
    pub fn lacks_persistence(&self) -> bool {
        self.settings.persistence == Persistence::Off
    }
}

impl fmt::Debug for RedisStore {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("RedisStore").finish_non_exhaustive()
    }
}
