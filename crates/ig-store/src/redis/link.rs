//! The one connection that all requests share, and its replacement when it breaks.

use std::sync::Arc;
use std::time::Duration;

use ig_store_traits::StoreError;
use redis::aio::MultiplexedConnection;
use redis::io::tcp::TcpSettings;
use redis::{AsyncConnectionConfig, Client, Cmd, ConnectionAddr, IntoConnectionInfo};
use redis::{FromRedisValue, RedisError, RedisResult, Script, ToRedisArgs};
use tokio::sync::{Notify, watch};
use tokio::time::{Instant, sleep, timeout, timeout_at};

use super::format::{self, failure};
use super::settings::{self, Settings};
use crate::background::{Spawner, stopped};

const DEADLINE: Duration = Duration::from_secs(2);
const PAUSE_BETWEEN_ATTEMPTS: Duration = Duration::from_millis(100);
/// How many requests can leave in one write.
const QUEUE_LENGTH: usize = 1024;

/// The outcome of the last attempt to connect, or `None` during the first of a series.
type Status = Option<Result<Arc<CheckedConnection>, StoreError>>;

#[derive(Clone)]
pub(super) struct Link {
    spawner: Spawner,
    status: watch::Receiver<Status>,
}

struct CheckedConnection {
    connection: MultiplexedConnection,
    settings: Settings,
    broken: Notify,
}

impl Link {
    pub(super) fn start(url: &str, spawner: Spawner) -> Result<Self, StoreError> {
        // Discard the parser's error, because it could quote the URL.
        let client = client(url).map_err(|_| {
            StoreError::new(
                "the Redis URL is not redis[s]://[[user]:password@]host[:port][/database]; \
                 percent-encode any punctuation in the password",
            )
        })?;
        let (report, status) = watch::channel(None);
        spawner.spawn(stay_connected(client, report));
        Ok(Self { spawner, status })
    }

    pub(super) async fn settings(&self) -> Result<Settings, StoreError> {
        Ok(session(self.status.clone()).await?.settings.clone())
    }

    pub(super) async fn command<T: FromRedisValue + Send + 'static>(
        &self,
        name: &str,
        arguments: impl ToRedisArgs,
    ) -> Result<T, StoreError> {
        let mut command = redis::cmd(name);
        command.arg(arguments);
        self.spawner.run_while_awaited(request(self.status.clone(), command, None)).await
    }

    pub(super) async fn eval<T: FromRedisValue + Send + 'static>(
        &self,
        script: &'static Script,
        keys: &[&str],
        arguments: impl ToRedisArgs,
    ) -> Result<T, StoreError> {
        let mut command = redis::cmd("EVALSHA");
        command.arg(script.get_hash()).arg(keys.len()).arg(keys).arg(arguments);
        self.spawner.run_while_awaited(request(self.status.clone(), command, Some(script))).await
    }

    /// As [`command`](Self::command), for one that changes nothing.
    pub(super) async fn read<T: FromRedisValue + Send + 'static>(
        &self,
        name: &str,
        arguments: impl ToRedisArgs,
    ) -> Result<T, StoreError> {
        self.command(name, arguments).await.map_err(StoreError::before_write)
    }

    /// As [`eval`](Self::eval), for a script that changes nothing.
    pub(super) async fn eval_read<T: FromRedisValue + Send + 'static>(
        &self,
        script: &'static Script,
        keys: &[&str],
        arguments: impl ToRedisArgs,
    ) -> Result<T, StoreError> {
        self.eval(script, keys, arguments).await.map_err(StoreError::before_write)
    }
}

fn client(url: &str) -> RedisResult<Client> {
    let info = url.into_connection_info()?;
    if matches!(info.addr(), ConnectionAddr::TcpTls { .. }) {
        // The client uses the process's default TLS provider, and panics if that is ambiguous.
        let _ = rustls::crypto::aws_lc_rs::default_provider().install_default();
    }
    Client::open(info.set_tcp_settings(TcpSettings::default().set_nodelay(true)))
}

async fn stay_connected(client: Client, report: watch::Sender<Status>) {
    loop {
        let attempt = timeout(DEADLINE, connect(&client)).await.unwrap_or_else(|_| Err(silence()));
        report.send_replace(Some(attempt.clone()));
        if let Ok(session) = attempt {
            session.broken.notified().await;
            report.send_replace(None);
        }
        sleep(PAUSE_BETWEEN_ATTEMPTS).await;
    }
}

/// Connects and checks the server. The address may lead to a different server each time.
async fn connect(client: &Client) -> Result<Arc<CheckedConnection>, StoreError> {
    let config = AsyncConnectionConfig::new()
        .set_connection_timeout(None)
        .set_response_timeout(None)
        .set_pipeline_buffer_size(QUEUE_LENGTH);
    let connecting = client.get_multiplexed_async_connection_with_config(&config);
    let mut connection = connecting.await.map_err(|error| refusal(client, &error))?;
    let settings = settings::check(&mut connection).await?;
    format::check(&format::claim(&mut connection).await.map_err(failure)?)?;
    Ok(Arc::new(CheckedConnection { connection, settings, broken: Notify::new() }))
}

async fn session(
    mut status: watch::Receiver<Status>,
) -> Result<Arc<CheckedConnection>, StoreError> {
    let known = status.wait_for(Option::is_some).await.ok().and_then(|status| status.clone());
    known.ok_or_else(stopped)?
}

async fn request<T: FromRedisValue>(
    status: watch::Receiver<Status>,
    command: Cmd,
    script: Option<&Script>,
) -> Result<T, StoreError> {
    let deadline = Instant::now() + DEADLINE;
    let session = timeout_at(deadline, session(status)).await.unwrap_or_else(|_| Err(silence()));
    let session = session.map_err(StoreError::before_write)?;
    let answer = timeout_at(deadline, send(session.connection.clone(), &command, script)).await;
    // After a failover the old primary stays connected, and refuses every write.
    let is_lost = |error: &RedisError| {
        error.is_io_error() || error.is_unrecoverable_error() || error.code() == Some("READONLY")
    };
    if answer.as_ref().map_or(true, |answer| answer.as_ref().is_err_and(is_lost)) {
        session.broken.notify_one();
    }
    answer.map_err(|_| silence())?.map_err(failure)
}

async fn send<T: FromRedisValue>(
    mut connection: MultiplexedConnection,
    command: &Cmd,
    script: Option<&Script>,
) -> RedisResult<T> {
    match (command.query_async(&mut connection).await, script) {
        // Only `NOSCRIPT` proves that nothing ran, so only then is it safe to retry.
        (Err(error), Some(script)) if error.code() == Some("NOSCRIPT") => {
            script.load_async(&mut connection).await?;
            command.query_async(&mut connection).await
        }
        (answer, _) => answer,
    }
}

/// Builds a connection error without the password. A server that does not know the login command
/// quotes its arguments, possibly truncated.
fn refusal(client: &Client, error: &RedisError) -> StoreError {
    let has_password = client.get_connection_info().redis_settings().password().is_some();
    let reason = if has_password && !error.is_io_error() {
        error.category().into()
    } else {
        error.to_string()
    };
    StoreError::new(format!("cannot connect to Redis: {reason}"))
}

fn silence() -> StoreError {
    StoreError::new(format!("Redis did not answer within {DEADLINE:?}"))
}
