//! The thread that owns the connection. Requests that arrive together share one commit.

use std::sync::mpsc;
use std::{io, iter, thread};

use ig_store_traits::StoreError;
use rusqlite::Connection;
use tokio::sync::oneshot;

const MAX_BATCH: usize = 256;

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
        let (jobs, queue) = mpsc::channel();
        thread::Builder::new()
            .name("ig-sqlite".into())
            .spawn(move || serve(&connection, &queue))?;
        Ok(Self { jobs })
    }

    /// Runs `work` in a transaction, and returns its result once that is committed.
    pub(super) async fn run<T, F>(&self, access: Access, work: F) -> Result<T, StoreError>
    where
        T: Send + 'static,
        F: FnOnce(&Connection) -> rusqlite::Result<T> + Send + 'static,
    {
        let stopped = || StoreError::new("the SQLite thread has stopped");
        let (reply, answer) = oneshot::channel();
        let request = Request { access, work: Some(work), result: None, reply };
        self.jobs.send(Box::new(request)).map_err(|_| stopped())?;
        answer.await.map_err(|_| stopped())?
    }
}

fn serve(connection: &Connection, queue: &mpsc::Receiver<Box<dyn Job>>) {
    let mut batch = Vec::new();
    while let Ok(first) = queue.recv() {
        batch.extend(iter::once(first).chain(queue.try_iter()).take(MAX_BATCH));
        let outcome = commit(connection, &mut batch).map_err(StoreError::new);
        if !connection.is_autocommit() {
            // If this fails too, the next batch fails to begin and tries again.
            let _ = execute(connection, "ROLLBACK");
        }
        if batch.iter().any(|job| job.access() == Access::Erase) {
            empty_the_log(connection);
        }
        batch.drain(..).for_each(|job| job.finish(outcome.clone()));
    }
}

fn commit(connection: &Connection, batch: &mut [Box<dyn Job>]) -> rusqlite::Result<()> {
    // A transaction that starts as a reader cannot wait for the write lock later.
    let writes = batch.iter().any(|job| job.access() == Access::Write);
    execute(connection, if writes { "BEGIN IMMEDIATE" } else { "BEGIN" })?;
    batch.iter_mut().try_for_each(|job| job.run(connection))?;
    execute(connection, "COMMIT")
}

/// While another process reads for longer than we wait, the log stays until its next checkpoint.
fn empty_the_log(connection: &Connection) {
    let _ = connection.query_row("PRAGMA wal_checkpoint(TRUNCATE)", [], |_| Ok(()));
}

fn execute(connection: &Connection, sql: &str) -> rusqlite::Result<()> {
    connection.prepare_cached(sql)?.execute([]).map(drop)
}

trait Job: Send {
    fn access(&self) -> Access;
    fn run(&mut self, connection: &Connection) -> rusqlite::Result<()>;
    fn finish(self: Box<Self>, committed: Result<(), StoreError>);
}

struct Request<T, F> {
    access: Access,
    work: Option<F>,
    result: Option<T>,
    reply: oneshot::Sender<Result<T, StoreError>>,
}

impl<T: Send, F: FnOnce(&Connection) -> rusqlite::Result<T> + Send> Job for Request<T, F> {
    fn access(&self) -> Access {
        self.access
    }

    fn run(&mut self, connection: &Connection) -> rusqlite::Result<()> {
        self.result = self.work.take().map(|work| work(connection)).transpose()?;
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
