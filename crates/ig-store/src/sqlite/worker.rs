//! The connection, and the thread that waits for it. Requests that arrive together share one commit.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex, mpsc};
use std::time::{Duration, Instant};
use std::{io, mem, thread};

use ig_store_traits::StoreError;
use rusqlite::{Connection, ErrorCode};
use tokio::sync::oneshot;

use super::{caller_cache::LEASE, checkpoint, database::Database, schema::LOCK_TIMEOUT};
use crate::lock::lock;

const MAX_BATCH: usize = 256;

/// The lock is awaited in steps of this length, so that each request keeps its own deadline.
const LOCK_STEP: Duration = Duration::from_millis(100);

#[derive(Debug)]
pub(super) struct Worker {
    jobs: mpsc::Sender<Box<dyn Job>>,
    database: Arc<Mutex<Database>>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Access {
    Read,
    /// A read that first checks the database files, however recently they were checked.
    Inspect,
    Write,
    /// A write that is reported only once no process can still have the old state cached.
    Revoke,
    /// Does nothing itself, but then truncates the log, which erases deleted data from it.
    Erase,
}

impl Access {
    fn is_read(self) -> bool {
        matches!(self, Self::Read | Self::Inspect)
    }
}

impl Worker {
    /// The thread ends when the worker is dropped.
    pub(super) fn start(database: Arc<Mutex<Database>>) -> io::Result<Self> {
        let (jobs, queue) = mpsc::channel();
        let shared = Arc::clone(&database);
        thread::Builder::new().name("ig-sqlite".into()).spawn(move || serve(&shared, &queue))?;
        Ok(Self { jobs, database })
    }

    pub(super) fn database(&self) -> &Arc<Mutex<Database>> {
        &self.database
    }

    /// Runs `work` in a transaction, and returns its result once that is committed.
    ///
    /// If the future is dropped before its turn, `work` never runs.
    pub(super) async fn run<T, F>(&self, access: Access, work: F) -> Result<T, StoreError>
    where
        T: Send + 'static,
        F: FnOnce(&Connection) -> rusqlite::Result<T> + Send + 'static,
    {
        self.run_by(Self::queue, access, work).await
    }

    pub(super) async fn run_by<T, F>(
        &self,
        start: fn(&Self, Box<dyn Job>),
        access: Access,
        work: F,
    ) -> Result<T, StoreError>
    where
        T: Send + 'static,
        F: FnOnce(&Connection) -> rusqlite::Result<T> + Send + 'static,
    {
        let (reply, answer) = oneshot::channel();
        let asked_at = Instant::now();
        start(
            self,
            Box::new(ClosureJob { access, asked_at, work: Some(work), result: None, reply }),
        );
        // Opt out of tokio's cooperative budget, which is never renewed for a caller that blocks
        // inside a task.
        let outcome = tokio::task::unconstrained(answer).await.map_err(stopped)?;
        // A read may have shared the commit that failed.
        outcome.map_err(|error| if access.is_read() { error.before_write() } else { error })
    }

    /// Runs a short job on the calling thread, since waking the worker would take longer. If the
    /// job would have to wait for a lock, it is queued for the worker instead.
    pub(super) fn run_here(&self, job: Box<dyn Job>) {
        if let Ok(mut database) = self.database.try_lock()
            && let Ok(connection) = database.connection()
            && begin(connection, job.access() != Access::Read).is_ok()
        {
            return complete(connection, Ok(()), &mut [job].into());
        }
        self.queue(job);
    }

    pub(super) fn queue(&self, job: Box<dyn Job>) {
        // If sending fails, the job is dropped, which gives its caller an error.
        let _ = self.jobs.send(job);
    }
}

impl Drop for Worker {
    /// Closes the database here, because the process may exit before the worker thread does.
    fn drop(&mut self) {
        lock(&self.database).close();
    }
}

pub(super) fn stopped(_: oneshot::error::RecvError) -> StoreError {
    StoreError::new("the SQLite thread has stopped")
}

fn uncommitted(error: rusqlite::Error) -> StoreError {
    StoreError::new(error).before_write()
}

type Jobs = VecDeque<Box<dyn Job>>;

fn serve(database: &Mutex<Database>, queue: &mpsc::Receiver<Box<dyn Job>>) {
    let mut waiting = Jobs::new();
    loop {
        if waiting.is_empty() {
            let Ok(first) = queue.recv() else { return };
            waiting.push_back(first);
        }
        let mut database = lock(database);
        waiting.extend(queue.try_iter());
        let must_inspect = waiting.iter().any(|job| job.access() == Access::Inspect);
        let connection = if must_inspect { database.inspect() } else { database.connection() };
        let connection = match connection {
            Ok(connection) => connection,
            Err(loss) => {
                waiting.drain(..).for_each(|job| job.finish(Err(loss.clone().before_write())));
                continue;
            }
        };
        let writes = waiting
            .iter()
            .take(MAX_BATCH)
            .any(|job| matches!(job.access(), Access::Write | Access::Revoke));
        let _ = connection.busy_timeout(LOCK_STEP);
        match begin(connection, writes) {
            Err(error) if writes && error.sqlite_error_code() == Some(ErrorCode::DatabaseBusy) => {
                serve_without_the_lock(connection, &mut waiting, &uncommitted(error));
            }
            begun => complete(connection, begun, &mut waiting),
        }
        let _ = connection.busy_timeout(Duration::ZERO);
    }
}

/// Takes the write lock up front, because a read transaction cannot wait for it later.
fn begin(connection: &Connection, writes: bool) -> rusqlite::Result<()> {
    execute(connection, if writes { "BEGIN IMMEDIATE" } else { "BEGIN" })
}

/// Answers the reads, and refuses the writes that have waited for too long.
fn serve_without_the_lock(connection: &Connection, waiting: &mut Jobs, locked: &StoreError) {
    let mut reads = Jobs::new();
    for job in mem::take(waiting) {
        if job.access().is_read() {
            reads.push_back(job);
        } else if job.asked_at().elapsed() >= LOCK_TIMEOUT {
            job.finish(Err(locked.clone()));
        } else {
            waiting.push_back(job);
        }
    }
    while !reads.is_empty() {
        complete(connection, begin(connection, false), &mut reads);
    }
}

/// Runs one batch from the front of `jobs` in the transaction that has `begun`, and answers it.
fn complete(connection: &Connection, begun: rusqlite::Result<()>, jobs: &mut Jobs) {
    let size = jobs.len().min(MAX_BATCH);
    let outcome = begun
        .and_then(|()| jobs.range_mut(..size).try_for_each(|job| job.run(connection)))
        .map_err(uncommitted)
        .and_then(|()| execute(connection, "COMMIT").map_err(StoreError::new));
    if !connection.is_autocommit() {
        // If this fails too, the next batch fails to begin and tries again.
        let _ = execute(connection, "ROLLBACK");
    }
    if jobs.range(..size).any(|job| job.access() == Access::Erase) {
        let _ = checkpoint::empty_the_log(connection);
    }
    if jobs.range(..size).any(|job| job.access() == Access::Revoke) {
        thread::sleep(LEASE);
    }
    jobs.drain(..size).for_each(|job| job.finish(outcome.clone()));
}

fn execute(connection: &Connection, sql: &str) -> rusqlite::Result<()> {
    connection.prepare_cached(sql)?.execute([]).map(drop)
}

pub(super) trait Job: Send {
    fn access(&self) -> Access;
    fn asked_at(&self) -> Instant;
    fn run(&mut self, connection: &Connection) -> rusqlite::Result<()>;
    fn finish(self: Box<Self>, committed: Result<(), StoreError>);
}

struct ClosureJob<T, F> {
    access: Access,
    asked_at: Instant,
    work: Option<F>,
    result: Option<T>,
    reply: oneshot::Sender<Result<T, StoreError>>,
}

impl<T: Send, F: FnOnce(&Connection) -> rusqlite::Result<T> + Send> Job for ClosureJob<T, F> {
    fn access(&self) -> Access {
        self.access
    }

    fn asked_at(&self) -> Instant {
        self.asked_at
    }

    fn run(&mut self, connection: &Connection) -> rusqlite::Result<()> {
        let wanted = self.work.take().filter(|_| !self.reply.is_closed());
        self.result = wanted.map(|work| work(connection)).transpose()?;
        Ok(())
    }

    fn finish(self: Box<Self>, committed: Result<(), StoreError>) {
        let Self { result, reply, .. } = *self;
        if let Some(answer) = committed.map(|()| result).transpose() {
            // The caller may have stopped waiting.
            let _ = reply.send(answer);
        }
    }
}
