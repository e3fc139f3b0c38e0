//! Group commit for charges and audit records. Calls that arrive together share one transaction.
//!
//! A commit costs about a third of a whole call, so a busy gateway gains nearly that much.

use std::sync::Mutex;
use std::time::Instant;
use std::{fmt, mem};

use ig_store_traits::{Charge, ChargeOutcome, Sealer, StoreError, UnixMillis};
use rusqlite::Connection;
use tokio::sync::oneshot;

use super::audit_writer::AuditWriter;
use super::counter_writer::CounterWriter;
use super::worker::{Access, Job, Worker, stopped};
use crate::lock::lock;

#[derive(Default)]
pub(super) struct CallQueue(Mutex<Vec<QueuedCall>>);

struct QueuedCall {
    charges: Vec<Charge>,
    now: UnixMillis,
    seal: Option<Sealer>,
    outcome: ChargeOutcome,
    reply: oneshot::Sender<Result<ChargeOutcome, StoreError>>,
}

/// Flushes the queue when dropped, so that cancelling the first caller does not leave the others
/// waiting.
struct FlushOnDrop<'a> {
    queue: &'a CallQueue,
    worker: &'a Worker,
}

struct CallBatch {
    calls: Vec<QueuedCall>,
    asked_at: Instant,
}

impl CallQueue {
    /// Appends only if the charges go through.
    pub(super) async fn submit(
        &self,
        worker: &Worker,
        charges: &[Charge],
        now: UnixMillis,
        seal: Option<Sealer>,
    ) -> Result<ChargeOutcome, StoreError> {
        // Declared first so that it is dropped last. The flush can then see that this caller was
        // cancelled.
        let flush;
        let (reply, answer) = oneshot::channel();
        let outcome = ChargeOutcome::Charged;
        if self.push(QueuedCall { charges: charges.to_vec(), now, seal, outcome, reply }) == 1 {
            flush = FlushOnDrop { queue: self, worker };
            // Yield, so that other ready tasks can add their calls to this commit.
            tokio::task::yield_now().await;
            drop(flush);
        }
        answer.await.map_err(stopped)?
    }

    /// Returns how many calls are now waiting.
    fn push(&self, call: QueuedCall) -> usize {
        let mut calls = lock(&self.0);
        calls.push(call);
        calls.len()
    }
}

impl Drop for FlushOnDrop<'_> {
    fn drop(&mut self) {
        let calls = mem::take(&mut *lock(&self.queue.0));
        self.worker.run_here(Box::new(CallBatch { calls, asked_at: Instant::now() }));
    }
}

impl Job for CallBatch {
    fn access(&self) -> Access {
        Access::Write
    }

    fn asked_at(&self) -> Instant {
        self.asked_at
    }

    fn run(&mut self, connection: &Connection) -> rusqlite::Result<()> {
        let mut counters = CounterWriter::new(connection)?;
        let mut audit = AuditWriter::new(connection)?;
        for call in self.calls.iter_mut().filter(|call| !call.reply.is_closed()) {
            call.outcome = counters.charge(&call.charges, call.now)?;
            if call.outcome == ChargeOutcome::Charged
                && let Some(seal) = &call.seal
            {
                audit.append(seal)?;
            }
        }
        counters.save()?;
        audit.save()
    }

    fn finish(self: Box<Self>, committed: Result<(), StoreError>) {
        for QueuedCall { outcome, reply, .. } in self.calls {
            // The caller may have stopped waiting.
            let _ = reply.send(committed.clone().map(|()| outcome));
        }
    }
}

impl fmt::Debug for CallQueue {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("CallQueue").finish_non_exhaustive()
    }
}
