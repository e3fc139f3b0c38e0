//! MCP over a child's standard input and output: one message on each line, many calls at once.

use std::sync::Arc;
use std::{io, pin::pin, time::Duration};

use tokio::io::{AsyncWriteExt, BufReader, BufWriter};
use tokio::process::{ChildStdin, ChildStdout};
use tokio::sync::{mpsc, watch};
use tokio::time::{Instant, timeout};

use super::endpoint::Command;
use super::outgoing::OutgoingMessage;
use super::pending::PendingRequests;
use super::process::{Process, Spawned};
use crate::client::error::UpstreamError;
use crate::client::options::Options;
use crate::client::routing::Router;
use crate::lines::{Line, LineReader};
use crate::message::Reply;
use crate::offload::offloadable;

const QUEUED_MESSAGES: usize = 64;
const PIPE_BUFFER: usize = 64 << 10;

/// How long to go on reading once the child has exited or stopped reading.
const LAST_OUTPUT: Duration = Duration::from_millis(200);

const ENDED: &str = "its process ended";

/// Dropping it stops the child.
pub(crate) struct StdioTransport {
    /// A single task writes the messages, so a cancelled caller cannot leave a partial line.
    outbox: mpsc::Sender<Queued>,
    pending: Arc<PendingRequests>,
    /// A change asks the child to stop, and the channel closes once it has.
    stop: watch::Sender<()>,
}

struct Queued {
    /// The message's id, if it is a request.
    request: Option<u64>,
    message: OutgoingMessage,
}

impl StdioTransport {
    pub(super) async fn spawn(
        command: &Command,
        options: &Options,
        router: Arc<Router>,
    ) -> Result<Self, UpstreamError> {
        let spawned = Process::spawn(command, &options.observer).await.map_err(|error| {
            UpstreamError::unavailable(format_args!("cannot run {:?}: {error}", command.program))
        })?;
        let Spawned { mut process, stdin, stdout } = spawned;
        let (outbox, queue) = mpsc::channel(QUEUED_MESSAGES);
        let (stop, mut stopping) = watch::channel(());
        let pending = Arc::new(PendingRequests::new(ENDED));
        let transport = Self { outbox: outbox.clone(), pending: Arc::clone(&pending), stop };
        let limit = options.max_reply_bytes;

        tokio::spawn(offloadable(Box::pin(async move {
            let mut reading = pin!(read_messages(stdout, limit, &pending, &router, outbox));
            let has_more_output = tokio::select! {
                _ = &mut reading => false,
                _ = write_messages(stdin, queue, &pending) => true,
                () = process.exited() => true,
                _ = stopping.changed() => false,
            };
            if has_more_output {
                read_last_output(reading, &router).await;
            }
            pending.close();
            drop(router.shared_intake().end_message());
            process.stop().await;
            drop(stopping);
        })));
        Ok(transport)
    }

    pub(super) async fn request(
        &self,
        id: u64,
        message: OutgoingMessage,
    ) -> Result<Reply, UpstreamError> {
        let waiting = self.pending.add(id)?;
        self.enqueue(Queued { request: Some(id), message }).await?;
        waiting.reply().await
    }

    pub(super) async fn send(&self, message: OutgoingMessage) -> Result<(), UpstreamError> {
        self.enqueue(Queued { request: None, message }).await
    }

    async fn enqueue(&self, queued: Queued) -> Result<(), UpstreamError> {
        self.outbox.send(queued).await.map_err(|_| UpstreamError::unavailable(ENDED))
    }

    pub(super) fn has_ended(&self) -> bool {
        self.outbox.is_closed()
    }

    pub(super) async fn close(&self) {
        self.stop.send_replace(());
        self.stop.closed().await;
    }
}

/// Reads what an exited server has left in its pipe. The time is extended while a reply waits for
/// memory, so that the reply is not lost.
async fn read_last_output(mut reading: impl Future + Unpin, router: &Router) {
    loop {
        let started = Instant::now();
        let has_ended = timeout(LAST_OUTPUT, &mut reading).await.is_ok();
        if has_ended || router.shared_intake().last_held_up().is_none_or(|it| it < started) {
            return;
        }
    }
}

async fn write_messages(
    stdin: ChildStdin,
    mut queue: mpsc::Receiver<Queued>,
    pending: &PendingRequests,
) -> io::Result<()> {
    let mut stdin = BufWriter::with_capacity(PIPE_BUFFER, stdin);
    while let Some(Queued { request, message }) = queue.recv().await {
        // A call that timed out while it was queued must not run after all.
        if request.is_none_or(|id| pending.contains(id)) {
            stdin.write_all(&message.into_bytes()).await?;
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
    pending: &PendingRequests,
    router: &Router,
    outbox: mpsc::Sender<Queued>,
) -> io::Result<()> {
    let mut lines = LineReader::new(BufReader::with_capacity(PIPE_BUFFER, stdout), limit);
    let intake = router.shared_intake();
    while let Some(line) = lines.next_counted(Some(intake)).await? {
        let room = intake.end_message();
        let Line::Whole(line) = line else {
            // The id may be in the part that was skipped, so this could be the reply to any
            // request.
            pending.fail_all(&UpstreamError::TooLong(limit));
            continue;
        };
        for message in pending.deliver(&line, room, router).await {
            // Waiting for space in the queue could deadlock with a child that is blocked on
            // writing.
            let _ = outbox.try_send(Queued { request: None, message });
        }
    }
    Ok(())
}
