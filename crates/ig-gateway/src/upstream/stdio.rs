//! MCP over a child's standard input and output: one message on each line, many calls at once.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::{io, pin::pin, time::Duration};

use tokio::io::{AsyncWriteExt, BufReader, BufWriter};
use tokio::process::{ChildStdin, ChildStdout};
use tokio::sync::{mpsc, oneshot, watch};
use tokio::time::timeout;

use super::UpstreamError;
use super::message::{Incoming, Outgoing, Reply};
use super::process::{Process, Program};
use super::switchboard::Switchboard;
use crate::lines::{Line, Lines};

const QUEUED_MESSAGES: usize = 64;
const PIPE_BUFFER: usize = 64 << 10;

/// How long to go on reading once the child has exited or stopped reading.
const LAST_OUTPUT: Duration = Duration::from_millis(200);

/// A message, and its id if it is a request.
type Queued = (Option<u64>, Outgoing);

/// Dropping it stops the child.
pub(super) struct StdioLink {
    outbox: mpsc::Sender<Queued>,
    waiting: Arc<Waiting>,
    /// A change asks the child to stop, and the channel closes once it has.
    stop: watch::Sender<()>,
}

impl StdioLink {
    pub(super) fn spawn(
        program: &Program,
        reply_limit: usize,
        board: Arc<Switchboard>,
    ) -> Result<Self, UpstreamError> {
        let (mut process, stdin, stdout) = Process::spawn(program).map_err(|error| {
            UpstreamError::Unavailable(format!("cannot run {:?}: {error}", program.program))
        })?;
        let (outbox, queue) = mpsc::channel(QUEUED_MESSAGES);
        let (stop, mut stopping) = watch::channel(());
        let waiting = Arc::new(Waiting(Mutex::new(Some(HashMap::new()))));
        let link = Self { outbox: outbox.clone(), waiting: Arc::clone(&waiting), stop };

        tokio::spawn(async move {
            let mut reading = pin!(read_messages(stdout, reply_limit, &waiting, &board, outbox));
            let has_more_output = tokio::select! {
                _ = &mut reading => false,
                _ = write_messages(stdin, queue, &waiting) => true,
                () = process.exited() => true,
                _ = stopping.changed() => false,
            };
            if has_more_output {
                let _ = timeout(LAST_OUTPUT, reading).await;
            }
            waiting.lock().take();
            process.stop().await;
            drop(stopping);
        });
        Ok(link)
    }

    pub(super) async fn exchange(
        &self,
        id: u64,
        request: Outgoing,
    ) -> Result<Reply, UpstreamError> {
        let (sender, reply) = oneshot::channel();
        self.waiting.lock().as_mut().ok_or_else(ended)?.insert(id, sender);
        let _forget = ForgetOnDrop(&self.waiting, id);
        self.send(Some(id), request).await?;
        reply.await.map_err(|_| UpstreamError::Interrupted("its process ended".into()))?
    }

    /// Queues a message. One task writes them, so a caller that gives up leaves no half line.
    pub(super) async fn send(
        &self,
        id: Option<u64>,
        message: Outgoing,
    ) -> Result<(), UpstreamError> {
        self.outbox.send((id, message)).await.map_err(|_| ended())
    }

    pub(super) fn has_ended(&self) -> bool {
        self.outbox.is_closed()
    }

    pub(super) async fn close(&self) {
        self.stop.send_replace(());
        self.stop.closed().await;
    }
}

fn ended() -> UpstreamError {
    UpstreamError::Unavailable("its process ended".into())
}

type Waiters = HashMap<u64, oneshot::Sender<Result<Reply, UpstreamError>>>;

/// The requests that await a reply, or `None` once none can come.
struct Waiting(Mutex<Option<Waiters>>);

impl Waiting {
    fn lock(&self) -> MutexGuard<'_, Option<Waiters>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn answer(&self, id: u64, reply: Result<Reply, UpstreamError>) {
        if let Some(waiter) = self.lock().as_mut().and_then(|waiters| waiters.remove(&id)) {
            let _ = waiter.send(reply);
        }
    }

    fn fail_all(&self, error: &UpstreamError) {
        for (_, waiter) in self.lock().iter_mut().flat_map(HashMap::drain) {
            let _ = waiter.send(Err(error.clone()));
        }
    }
}

struct ForgetOnDrop<'a>(&'a Waiting, u64);

impl Drop for ForgetOnDrop<'_> {
    fn drop(&mut self) {
        if let Some(waiters) = self.0.lock().as_mut() {
            waiters.remove(&self.1);
        }
    }
}

async fn write_messages(
    stdin: ChildStdin,
    mut queue: mpsc::Receiver<Queued>,
    waiting: &Waiting,
) -> io::Result<()> {
    let mut stdin = BufWriter::with_capacity(PIPE_BUFFER, stdin);
    while let Some((id, Outgoing(message))) = queue.recv().await {
        // A call that timed out while it was queued must not run after all.
        if id.is_none_or(|id| waiting.lock().as_ref().is_some_and(|all| all.contains_key(&id))) {
            stdin.write_all(&message).await?;
            stdin.write_all(b"\n").await?;
        }
        if queue.is_empty() {
            stdin.flush().await?;
        }
    }
    Ok(())
}

async fn read_messages(
    stdout: ChildStdout,
    limit: usize,
    waiting: &Waiting,
    board: &Switchboard,
    outbox: mpsc::Sender<Queued>,
) -> io::Result<()> {
    let mut lines = Lines::new(BufReader::with_capacity(PIPE_BUFFER, stdout), limit);
    while let Some(line) = lines.next().await? {
        let Line::Whole(line) = line else {
            // The id may lie in the part that is not read, so this could be anyone's reply.
            waiting.fail_all(&UpstreamError::TooLong(limit));
            continue;
        };
        match Incoming::read(&line) {
            Ok(Incoming::Reply { id: Some(id), reply }) => waiting.answer(id, reply),
            Ok(Incoming::Reply { id: None, .. }) => {
                tracing::warn!("the tool server sent a reply without a usable id")
            }
            Ok(Incoming::Aside(aside)) => {
                // Waiting for room here could deadlock with a child that waits to be read.
                drop(board.route(aside, None).map(|answer| outbox.try_send((None, answer))));
                tokio::task::yield_now().await;
            }
            Err(error) => tracing::warn!("skipped a line: {error}"),
        }
    }
    Ok(())
}
