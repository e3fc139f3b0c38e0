//! A connection pool in which every operation has a deadline.

use std::time::Duration;

use deadpool::managed::{self, Manager, Metrics, Object, PoolError, RecycleError, RecycleResult};
use tokio::time::{Instant, timeout_at};

use super::failure::{Failure, Result};
use super::session::{Server, Session};

/// How long an operation may take, queueing included.
pub(super) const TIME_LIMIT: Duration = Duration::from_secs(3);
/// Work with less time left than this is not started, since interrupting it costs a connection.
pub(super) const LEAST_TIME: Duration = Duration::from_millis(500);

#[derive(Clone)]
pub(super) struct Pool(managed::Pool<Server>);

impl Pool {
    pub(super) fn new(server: Server, size: usize) -> Result<Self> {
        managed::Pool::builder(server).max_size(size).build().map(Self).map_err(Failure::new)
    }

    pub(super) async fn run<T, F: Future<Output = Result<T>>>(
        &self,
        deadline: Instant,
        work: impl FnOnce(Session) -> F,
    ) -> Result<T> {
        let lease = match timeout_at(deadline - LEAST_TIME, self.0.get()).await {
            Ok(Ok(lease)) => lease,
            Ok(Err(PoolError::Backend(failure))) => return Err(failure),
            Ok(Err(_)) => return Err(Failure::stopped()),
            Err(_) => return Err(Failure::new("no connection in time")),
        };
        let outcome = timeout_at(deadline, work(Session::clone(&lease))).await;
        let mut outcome = outcome.unwrap_or_else(|_| {
            // If the network silently dropped this connection, the idle ones would time out too.
            self.0.retain(|_, _| false);
            Err(Failure::late())
        });
        let has_sent_commit = lease.take_has_sent_commit();
        if let Err(failure) = &mut outcome {
            failure.follows_commit = has_sent_commit;
            // Discard the connection. It may be in a transaction, or lead to a former primary.
            drop(Object::take(lease));
        }
        outcome
    }
}

impl Manager for Server {
    type Type = Session;
    type Error = Failure;

    async fn create(&self) -> Result<Session> {
        Session::open(self).await
    }

    async fn recycle(&self, session: &mut Session, _: &Metrics) -> RecycleResult<Failure> {
        if session.is_closed() { Err(RecycleError::message("closed")) } else { Ok(()) }
    }
}
