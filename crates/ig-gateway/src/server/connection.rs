//! Limits the memory that request headers can take before the client is authenticated.

use std::io::{self, ErrorKind, IoSlice};
use std::pin::Pin;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::task::{Context, Poll, ready};
use std::time::Duration;

use ig_mcp::memory::{Pace, ReplyAllowance};
use tokio::io::{AsyncRead, AsyncWrite, ReadBuf};
use tokio::time::{Sleep, sleep};

/// Headers or a body of up to this size need no reservation, so that large requests cannot crowd
/// out small ones.
pub(super) const SMALL_BYTES: usize = 64 << 10;

/// How many requests with headers of the largest size fit in memory at once.
const LARGEST_AT_ONCE: usize = 32;

/// How long a client may go without reading any of a reply.
const WRITE_TIMEOUT: Duration = Duration::from_secs(60);

/// The bytes that all large headers share.
pub(super) struct Room {
    free: AtomicUsize,
}

impl Room {
    pub(super) fn new(largest: usize) -> Arc<Self> {
        Arc::new(Self { free: largest.saturating_mul(LARGEST_AT_ONCE).into() })
    }
}

/// Counts the bytes of one connection's current request.
pub(super) struct Meter {
    room: Arc<Room>,
    read: AtomicUsize,
    taken: AtomicUsize,
    has_headers: AtomicBool,
}

impl Meter {
    pub(super) fn new(room: &Arc<Room>) -> Arc<Self> {
        let room = Arc::clone(room);
        Arc::new(Self { room, read: 0.into(), taken: 0.into(), has_headers: false.into() })
    }

    /// Marks the end of the headers. The body is not reserved here, since its reader has its own
    /// limit.
    pub(super) fn end_headers(&self) {
        self.has_headers.store(true, Relaxed);
    }

    /// Starts on the next request, unless this one was large. Then the connection must be closed,
    /// as nothing else frees its buffers.
    pub(super) fn try_reset(&self, declared_body_bytes: u64) -> bool {
        let was_small =
            self.read.load(Relaxed) <= SMALL_BYTES && declared_body_bytes <= SMALL_BYTES as u64;
        if was_small {
            self.read.store(0, Relaxed);
            self.has_headers.store(false, Relaxed);
        }
        was_small
    }

    fn add(&self, bytes: usize) -> io::Result<()> {
        // Only the connection's own task updates the counts, so the load and the store need not be
        // one atomic operation.
        let read = self.read.load(Relaxed).saturating_add(bytes);
        self.read.store(read, Relaxed);
        if read > SMALL_BYTES && !self.has_headers.load(Relaxed) {
            let more = read - self.taken.load(Relaxed);
            let taken = self.room.free.try_update(Relaxed, Relaxed, |free| free.checked_sub(more));
            taken.map_err(|_| ErrorKind::OutOfMemory)?;
            self.taken.fetch_add(more, Relaxed);
        }
        Ok(())
    }
}

impl Drop for Meter {
    fn drop(&mut self) {
        self.room.free.fetch_add(*self.taken.get_mut(), Relaxed);
    }
}

/// A stream whose reads fail with `OutOfMemory` when no memory can be reserved, and whose writes
/// time out.
///
/// Writes time out sooner while other replies are waiting for memory that this one may hold.
pub(super) struct Connection<S> {
    stream: S,
    meter: Arc<Meter>,
    stalled: Option<Pin<Box<Sleep>>>,
    pace: Pace,
}

impl<S> Connection<S> {
    pub(super) fn new(stream: S, meter: &Arc<Meter>, allowance: &ReplyAllowance) -> Self {
        Self { stream, meter: Arc::clone(meter), stalled: None, pace: Pace::new(allowance) }
    }
}

impl<S: AsyncRead + Unpin> AsyncRead for Connection<S> {
    fn poll_read(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
        buffer: &mut ReadBuf<'_>,
    ) -> Poll<io::Result<()>> {
        let before = buffer.filled().len();
        ready!(Pin::new(&mut self.stream).poll_read(context, buffer))?;
        Poll::Ready(self.meter.add(buffer.filled().len() - before))
    }
}

impl<S: AsyncWrite + Unpin> AsyncWrite for Connection<S> {
    fn poll_write(
        self: Pin<&mut Self>,
        context: &mut Context<'_>,
        bytes: &[u8],
    ) -> Poll<io::Result<usize>> {
        self.poll_write_vectored(context, &[IoSlice::new(bytes)])
    }

    fn poll_write_vectored(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
        slices: &[IoSlice<'_>],
    ) -> Poll<io::Result<usize>> {
        let written = Pin::new(&mut self.stream).poll_write_vectored(context, slices);
        if let Poll::Ready(written) = written {
            self.stalled = None;
            return Poll::Ready(written.inspect(|bytes| self.pace.advance(*bytes)));
        }
        if let Poll::Ready(slow) = self.pace.poll_too_slow(context) {
            tracing::warn!("a client's connection is closed: {slow}");
            return Poll::Ready(Err(ErrorKind::TimedOut.into()));
        }
        let deadline = self.stalled.get_or_insert_with(|| Box::pin(sleep(WRITE_TIMEOUT)));
        deadline.as_mut().poll(context).map(|()| Err(ErrorKind::TimedOut.into()))
    }

    fn is_write_vectored(&self) -> bool {
        self.stream.is_write_vectored()
    }

    fn poll_flush(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<io::Result<()>> {
        let flushed = ready!(Pin::new(&mut self.stream).poll_flush(context));
        self.pace.reset();
        Poll::Ready(flushed)
    }

    fn poll_shutdown(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.stream).poll_shutdown(context)
    }
}

#[cfg(test)]
mod tests {
    use ig_mcp::memory::Intake;
    use tokio::io::{AsyncReadExt, AsyncWriteExt, duplex};

    use super::*;

    #[tokio::test(start_paused = true)]
    async fn a_slow_reader_is_served_and_one_that_stops_is_not() {
        let (ours, mut theirs) = duplex(1);
        let meter = Meter::new(&Room::new(0));
        let mut connection = Connection::new(ours, &meter, &ReplyAllowance::default());
        let read_slowly = async {
            for _ in 0..4 {
                sleep(WRITE_TIMEOUT / 2).await;
                theirs.read_u8().await.unwrap();
            }
        };
        tokio::join!(connection.write_all(b"slow"), read_slowly).0.unwrap();
        assert_eq!(connection.write_all(b"stop").await.unwrap_err().kind(), ErrorKind::TimedOut);
    }

    #[tokio::test(start_paused = true)]
    async fn a_reader_that_trickles_is_cut_off_when_a_reply_waits_for_room() {
        let allowance = ReplyAllowance::new(1);
        let holder = Intake::new(&allowance, None, usize::MAX);
        let waiter = Intake::new(&allowance, None, usize::MAX);
        holder.count(1 << 20).await;
        let (ours, mut theirs) = duplex(1);
        let mut connection = Connection::new(ours, &Meter::new(&Room::new(0)), &allowance);
        let trickle = async {
            while theirs.read_u8().await.is_ok() {
                sleep(Duration::from_secs(1)).await;
            }
        };
        tokio::select! {
            written = connection.write_all(&[0; 100]) => written.unwrap_err(),
            () = waiter.count(1 << 20) => panic!("there was no room"),
            () = trickle => panic!("the connection is still open"),
        };
    }
}
