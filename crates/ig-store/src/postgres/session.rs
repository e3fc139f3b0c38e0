//! One connection, with its settings and prepared statements.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use deadpool_postgres::ClientWrapper;
use futures_util::future::try_join;
use tokio_postgres::config::SslMode;
use tokio_postgres::types::ToSql;
use tokio_postgres::{Config, Row, Statement};
use tokio_postgres_rustls::MakeRustlsConnect;

use super::failure::{Failure, Result};

/// Session settings. A replica that freezes in a transaction loses its locks before the other
/// replicas time out. The isolation level lets a statement after a lock see what the previous
/// holder wrote.
const SETTINGS: &str = "
    SET idle_in_transaction_session_timeout = '1500ms';
    SET lock_timeout = '2s';
    SET statement_timeout = '2500ms';
    SET default_transaction_isolation = 'read committed';
    SET jit = off";

/// Where to connect, and how.
#[derive(Clone)]
pub(super) struct Server {
    pub(super) config: Config,
    pub(super) tls: MakeRustlsConnect,
}

impl Server {
    /// A connection with the server's own settings. It closes when the client is dropped.
    pub(super) async fn connect(&self) -> Result<ClientWrapper> {
        let connected = self.config.connect(self.tls.clone()).await;
        let (client, socket) = connected.map_err(|error| self.explain(error))?;
        // The client's next request reports a socket that has failed.
        Ok(ClientWrapper::new(client, tokio::spawn(async { drop(socket.await) })))
    }

    fn explain(&self, error: tokio_postgres::Error) -> Failure {
        let is_tls = error.to_string().contains("TLS");
        let failure = Failure::from(error);
        if is_tls && self.config.get_ssl_mode() == SslMode::Require {
            return failure.hint("name its authority with sslrootcert=FILE, or set sslmode");
        }
        failure
    }
}

/// A shared connection. Dropping the last clone closes the socket at once, which rolls back any
/// transaction.
#[derive(Clone)]
pub(super) struct Session(Arc<Connection>);

struct Connection {
    client: ClientWrapper,
    has_sent_commit: AtomicBool,
}

impl Session {
    pub(super) async fn open(server: &Server) -> Result<Self> {
        let client = server.connect().await?;
        let session = Self(Arc::new(Connection { client, has_sent_commit: false.into() }));
        session.script(SETTINGS).await?;
        Ok(session)
    }

    pub(super) fn is_closed(&self) -> bool {
        self.0.client.is_closed()
    }

    pub(super) async fn script(&self, sql: &str) -> Result<()> {
        Ok(self.0.client.batch_execute(sql).await?)
    }

    pub(super) async fn query(
        &self,
        sql: &'static str,
        values: &[&(dyn ToSql + Sync)],
    ) -> Result<Vec<Row>> {
        Ok(self.0.client.query(&self.prepare(sql).await?, values).await?)
    }

    pub(super) async fn query_one(
        &self,
        sql: &'static str,
        values: &[&(dyn ToSql + Sync)],
    ) -> Result<Row> {
        Ok(self.0.client.query_one(&self.prepare(sql).await?, values).await?)
    }

    /// Returns whether the statement changed or found a row.
    pub(super) async fn execute(
        &self,
        sql: &'static str,
        values: &[&(dyn ToSql + Sync)],
    ) -> Result<bool> {
        Ok(self.0.client.execute(&self.prepare(sql).await?, values).await? > 0)
    }

    /// Starts a transaction and `work` in one round trip.
    pub(super) async fn begin<T>(&self, work: impl Future<Output = Result<T>>) -> Result<T> {
        Ok(try_join(self.script("BEGIN"), work).await?.1)
    }

    pub(super) async fn commit(&self) -> Result<()> {
        self.note_commit();
        self.script("COMMIT").await
    }

    /// Call it before a statement that commits by itself.
    pub(super) fn note_commit(&self) {
        self.0.has_sent_commit.store(true, Relaxed);
    }

    /// Whether a commit was sent since this was last asked.
    pub(super) fn take_has_sent_commit(&self) -> bool {
        self.0.has_sent_commit.swap(false, Relaxed)
    }

    /// Takes an exclusive lock on `key` of `table` until the transaction ends.
    pub(super) async fn lock(&self, table: &str, key: &[u8]) -> Result<()> {
        self.execute("SELECT ig_lock($1::text::regclass, $2)", &[&table, &key]).await.map(drop)
    }

    async fn prepare(&self, sql: &'static str) -> Result<Statement> {
        Ok(self.0.client.prepare_cached(sql).await?)
    }
}
