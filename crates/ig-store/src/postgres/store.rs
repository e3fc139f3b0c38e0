use std::fmt;

use ig_store_traits::StoreError;

use super::executor::Executor;
use super::feed::RevocationFeed;
use super::group_commit::GroupCommit;
use super::pool::Pool;
use super::{durability, pooler, schema, url};
use crate::background::Background;
use crate::mirror::Mirror;

/// Group commits and the mirror each have one more connection, so that other work cannot starve
/// them.
const SHARED_CONNECTIONS: usize = 6;

/// All of a gateway's state in a Postgres database, which any number of replicas may share.
///
/// A change is reported only after its commit. Every operation ends within three seconds; sweeps
/// take that limit for each batch. A write that fails is never sent again, and is not applied
/// later, unless the connection was lost during the commit itself. Its error
/// [says which](StoreError::may_have_been_applied).
///
/// The store has its own thread and up to eight connections. Its futures need no runtime. It relies
/// on session settings and prepared statements, so a connection pooler must be in session mode.
/// Other modes are refused.
///
/// ```no_run
/// # async fn connect() -> Result<(), ig_store_traits::StoreError> {
/// let store = ig_store::PostgresStore::connect("postgres://gateway@localhost/state").await?;
/// for warning in store.warnings() {
///     eprintln!("{warning}");
/// }
/// # Ok(()) }
/// ```
pub struct PostgresStore {
    pub(super) database: Executor,
    pub(super) commits: GroupCommit,
    pub(super) mirror: Mirror<RevocationFeed>,
    warnings: Vec<String>,
    _thread: Background,
}

impl PostgresStore {
    /// Connects to a `postgres://` URL as libpq writes them, and creates or upgrades the tables,
    /// whose names start with `ig_`.
    ///
    /// | `sslmode` | Without `sslrootcert` | With `sslrootcert=FILE` |
    /// |---|---|---|
    /// | none | `disable` on loopback, or else `verify-full` | `verify-full` |
    /// | `disable` | No TLS | No TLS |
    /// | `allow`, `prefer` | TLS if it is offered, unverified | TLS if it is offered; the chain is verified |
    /// | `require`, `verify-ca` | `verify-full` | The chain is verified |
    /// | `verify-full` | Chain and name are verified, by the system's roots | Chain and name are verified |
    ///
    /// `sslrootcert=system` uses the system's roots, and so also verifies the name. `sslcert` and
    /// `sslkey` give a client certificate. A Unix socket never uses TLS.
    ///
    /// # Errors
    ///
    /// The URL or a file that it names is unusable, the server cannot be reached or refuses the
    /// login, a pooler is not in session mode, or the database has a newer format. No error quotes
    /// the password.
    pub async fn connect(url: &str) -> Result<Self, StoreError> {
        let server = url::parse(url)?;
        let pool = |size| Pool::new(server.clone(), size);
        let thread = Background::start("ig-postgres")?;
        let probed = server.clone();
        thread
            .spawner()
            .run(async move { Ok(pooler::require_session_mode(&probed).await?) })
            .await?;
        let database = Executor::new(pool(SHARED_CONNECTIONS)?, thread.spawner());

        schema::prepare(&database).await?;
        let warnings = durability::warnings(&database).await?;
        let feed = RevocationFeed(Executor::new(pool(1)?, thread.spawner()));
        let mirror = thread.spawner().run(Mirror::start(feed)).await?;
        let commits = GroupCommit::start(pool(1)?, &thread.spawner());
        Ok(Self { database, commits, mirror, warnings, _thread: thread })
    }

    /// Returns a warning for each server setting, read at connection time, that could lose commits.
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }
}

impl fmt::Debug for PostgresStore {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("PostgresStore").finish_non_exhaustive()
    }
}
