//! The thread that owns the connection. Requests that arrive together share one commit.

use std::collections::VecDeque;
use std::sync::mpsc;
use std::time::{Duration, Instant};
use std::{io, mem, thread};

use ig_store_traits::StoreError;
use rusqlite::{Connection, ErrorCode};
use tokio::sync::oneshot;

use super::schema::LOCK_TIMEOUT;

const MAX_BATCH: usize = 256;

/// The lock is awaited in steps of this length, so that each request keeps its own deadline.
const LOCK_STEP: Duration = Duration::from_millis(100);

/// How long emptying the log may wait for readers, and hold up every writer.
const ERASE_TIMEOUT: Duration = Duration::from_secs(1);

#[derive(Debug)]
pub(super) struct Worker {
    jobs: mpsc::Sender<Box<dyn Job>>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Access {
    Read,
    Write,
    /// It does nothing, but afterwards the log is emptied into the file, with what it held.
    Erase,
}

impl Worker {
    /// The thread ends when the worker is dropped.
    pub(super) fn start(connection: Connection) -> io::Result<Self> {
        connection.busy_timeout(LOCK_STEP).map_err(io::Error::other)?;
        let (jobs, queue) = mpsc::channel();
        thread::Builder::new()
            .name("ig-sqlite".into())
            .spawn(move || serve(&connection, &queue))?;
        Ok(Self { jobs })
    }

    /// Runs `work` in a transaction, and returns its result once that is committed.
    ///
    /// If the future is dropped before its turn, `work` never runs.
    pub(super) async fn run<T, F>(&self, access: Access, work: F) -> Result<T, StoreError>
    where
        T: Send + 'static,
        F: FnOnce(&Connection) -> rusqlite::Result<T> + Send + 'static,
    {
        let stopped = || StoreError::new("the SQLite thread has stopped");
        let (reply, answer) = oneshot::channel();
        let request =
            Request { access, asked_at: Instant::now(), work: Some(work), result: None, reply };
        self.jobs.send(Box::new(request)).map_err(|_| stopped())?;
        answer.await.map_err(|_| stopped())?
    }
}

type Jobs = VecDeque<Box<dyn Job>>;

fn serve(connection: &Connection, queue: &mpsc::Receiver<Box<dyn Job>>) {
    let mut waiting = Jobs::new();
    loop {
        if waiting.is_empty() {
            let Ok(first) = queue.recv() else { return };
            waiting.push_back(first);
        }
        waiting.extend(queue.try_iter());
        // A transaction that starts as a reader cannot wait for the write lock later.
        let writes = waiting.iter().take(MAX_BATCH).any(|job| job.access() == Access::Write);
        match execute(connection, if writes { "BEGIN IMMEDIATE" } else { "BEGIN" }) {
            Err(error) if writes && error.sqlite_error_code() == Some(ErrorCode::DatabaseBusy) => {
                serve_without_the_lock(connection, &mut waiting, &StoreError::new(error));
            }
            begun => complete(connection, begun, &mut waiting),
        }
    }
}

/// Answers the reads, and refuses the writes that have waited for too long.
fn serve_without_the_lock(connection: &Connection, waiting: &mut Jobs, locked: &StoreError) {
    let mut reads = Jobs::new();
    for job in mem::take(waiting) {
        if job.access() == Access::Read {
            reads.push_back(job);
        } else if job.asked_at().elapsed() >= LOCK_TIMEOUT {
            job.finish(Err(locked.clone()));
        } else {
            waiting.push_back(job);
        }
    }
    while !reads.is_empty() {
        complete(connection, execute(connection, "BEGIN"), &mut reads);
    }
}

/// Runs one batch from the front of `jobs` in the transaction that has `begun`, and answers it.
fn complete(connection: &Connection, begun: rusqlite::Result<()>, jobs: &mut Jobs) {
    let size = jobs.len().min(MAX_BATCH);
    let outcome = begun
        .and_then(|()| jobs.range_mut(..size).try_for_each(|job| job.run(connection)))
        .and_then(|()| execute(connection, "COMMIT"))
        .map_err(StoreError::new);
    if !connection.is_autocommit() {
        // If this fails too, the next batch fails to begin and tries again.
        let _ = execute(connection, "ROLLBACK");
    }
    if jobs.range(..size).any(|job| job.access() == Access::Erase) {
        empty_the_log(connection);
    }
    jobs.drain(..size).for_each(|job| job.finish(outcome.clone()));
}

/// While another process reads for longer than we wait, the log stays until its next checkpoint.
fn empty_the_log(connection: &Connection) {
    let _ = connection.busy_timeout(ERASE_TIMEOUT);
    let _ = connection.query_row("PRAGMA wal_checkpoint(TRUNCATE)", [], |_| Ok(()));
    let _ = connection.busy_timeout(LOCK_STEP);
}

fn execute(connection: &Connection, sql: &str) -> rusqlite::Result<()> {
    connection.prepare_cached(sql)?.execute([]).map(drop)
}

trait Job: Send {
    fn access(&self) -> Access;
    fn asked_at(&self) -> Instant;
    fn run(&mut self, connection: &Connection) -> rusqlite::Result<()>;
    fn finish(self: Box<Self>, committed: Result<(), StoreError>);
}

struct Request<T, F> {
    access: Access,
    asked_at: Instant,
    work: Option<F>,
    result: Option<T>,
    reply: oneshot::Sender<Result<T, StoreError>>,
}

impl<T: Send, F: FnOnce(&Connection) -> rusqlite::Result<T> + Send> Job for Request<T, F> {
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
