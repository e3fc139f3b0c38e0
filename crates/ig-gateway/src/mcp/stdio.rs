//! Serves one client over a pair of pipes, with one message per line and one credential for all
//! messages.

use std::io;
use std::sync::Arc;
use std::time::Duration;

use futures_util::FutureExt;
use ig_core::SecretString;
use ig_mcp::offload::offloadable;
use ig_mcp::sse::Frame;
use ig_mcp::{ClientAdapter, Dialect, Envelope, InvalidMessage, Line, LineReader, write_line};
use tokio::io::{AsyncRead, AsyncWrite, AsyncWriteExt, BufReader, BufWriter};
use tokio::sync::{Notify, mpsc};
use tokio::task::JoinSet;
use tokio::time::{sleep, timeout};
use tokio_util::sync::CancellationToken;

use super::notifications::NotificationStream;
use super::session::{MAX_IN_FLIGHT, Session};
use super::{
    sender::{ClientSender, Queued},
    turn::Turn,
};
use crate::caller::Evidence;
use crate::dispatch::{DRAIN_TIMEOUT, Dispatcher};
use crate::request;
use crate::verdict::Denial;

const OUTPUT_BUFFER: usize = 64 << 10;

struct PipeClient {
    dispatcher: Arc<Dispatcher>,
    authorization: SecretString,
    session: Session,
    sender: ClientSender,
    handshake_done: Notify,
    /// It is cancelled when the input ends, after which no question can be answered.
    hung_up: CancellationToken,
}

pub(crate) async fn serve(
    dispatcher: &Arc<Dispatcher>,
    token: &SecretString,
    input: impl AsyncRead + Unpin,
    output: impl AsyncWrite + Unpin,
    shutdown: impl Future<Output = ()>,
) -> io::Result<()> {
    let (sender, frames) = ClientSender::new();
    let client = Arc::new(PipeClient {
        dispatcher: Arc::clone(dispatcher),
        authorization: ["Bearer ", token.expose()].concat().into(),
        session: Session::new(),
        sender,
        handshake_done: Notify::new(),
        hung_up: CancellationToken::new(),
    });
    let read = async move {
        let mut tasks = JoinSet::new();
        let outcome = tokio::select! {
            outcome = client.read(input, &mut tasks) => outcome,
            () = client.relay_notifications() => Ok(()),
            () = shutdown => Ok(()),
        };
        client.hung_up.cancel();
        let _ = timeout(DRAIN_TIMEOUT, tasks.join_all()).await;
        outcome
    };
    tokio::try_join!(read, write(frames, output)).map(drop)
}

impl PipeClient {
    async fn read(
        self: &Arc<Self>,
        input: impl AsyncRead + Unpin,
        tasks: &mut JoinSet<()>,
    ) -> io::Result<()> {
        let limit = self.dispatcher.pipeline.limits.request_bytes;
        let mut lines = LineReader::new(BufReader::new(input), limit);
        while let Some(line) = lines.next().await? {
            while tasks.try_join_next().is_some() {}
            let is_full = tasks.len() >= MAX_IN_FLIGHT;
            let client = Arc::clone(self);
            let taking = Box::pin(async move { client.take(&line, is_full).await });
            let mut task = Box::pin(offloadable(taking));
            // Polling the task once here makes sure that a request starts before its cancellation
            // is read.
            if is_full {
                task.await;
            } else if (&mut task).now_or_never().is_none() {
                tasks.spawn(task);
            }
        }
        Ok(())
    }

    /// Handles one line. When `is_full`, it serves only the messages that can end other requests.
    async fn take(&self, line: &Line, is_full: bool) {
        let limits = &self.dispatcher.pipeline.limits;
        let envelope = &match line {
            Line::Whole(line) => request::read(line, limits, Dialect::Standard),
            Line::TooLong => Envelope::unread(InvalidMessage::too_long(limits.request_bytes)),
        };
        let turn = Turn {
            dispatcher: &self.dispatcher,
            envelope,
            adapter: ClientAdapter::of(envelope, None),
            evidence: self.evidence(),
            session: Some(&self.session),
            sender: Some(&self.sender),
        };
        let reply = if is_full && envelope.is_owed_reply() {
            turn.render(Err(Denial::too_many("requests in flight", MAX_IN_FLIGHT)))
        } else {
            turn.respond().await
        };
        let is_success = reply.is_success;
        if envelope.is_owed_reply() {
            self.sender.send_reply(reply).await;
        }
        if is_success && envelope.is_handshake() {
            self.handshake_done.notify_one();
        }
    }

    /// A client that makes no handshake asks for its notifications with `subscriptions/listen`.
    async fn relay_notifications(&self) {
        self.handshake_done.notified().await;
        let evidence = self.evidence();
        loop {
            let stream = NotificationStream::new(&self.dispatcher, &evidence, &self.sender);
            stream.follow_session(&self.session).await;
            // Try again later, because a kill switch may be released.
            sleep(Duration::from_secs(1)).await;
        }
    }

    fn evidence(&self) -> Evidence<'_> {
        Evidence::new(Some(self.authorization.expose().as_bytes()), &self.hung_up)
    }
}

async fn write(
    mut frames: mpsc::Receiver<Queued>,
    output: impl AsyncWrite + Unpin,
) -> io::Result<()> {
    // Each write to standard output takes a trip to another thread, so ready replies share one.
    let mut output = BufWriter::with_capacity(OUTPUT_BUFFER, output);
    while let Some(Queued { frame, room }) = frames.recv().await {
        if let Frame::Message(message) = frame {
            write_line(&mut output, message).await?;
        }
        if frames.is_empty() {
            output.flush().await?;
        }
        drop(room);
    }
    Ok(())
}
