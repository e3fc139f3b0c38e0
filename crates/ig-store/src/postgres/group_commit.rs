//! Charges and audit records that arrive together share one transaction.
//!
//! A replica that knows the audit head seals its records first, and commits in one round trip.
//! While other replicas keep moving the head, it takes the lock first instead, which costs two
//! round trips but queues fairly.

use std::time::Duration;

use futures_util::future::try_join;
use ig_store_traits::{AuditHead, ChargeOutcome, StoreError, UnixMillis};
use tokio::sync::{mpsc, oneshot};
use tokio::time::Instant;

use super::batch::{Answer, Batch, Call, Refusals};
use super::failure::{Failure, Result as Outcome};
use super::pool::{LEAST_TIME, Pool, TIME_LIMIT};
use super::session::Session;
use crate::background::Spawner;

const MAX_BATCH: usize = 256;
/// Optimistic attempts before taking the lock. The second knows which charges were refused.
const GUESSES_WITHOUT_LOCK: usize = 2;
/// The server's deadline is this much earlier than the callers', to leave time for the commit.
const COMMIT_TIME: Duration = Duration::from_millis(250);

pub(super) struct GroupCommit(mpsc::UnboundedSender<Request>);

struct Request {
    call: Call,
    deadline: Instant,
    reply: oneshot::Sender<Result<ChargeOutcome, StoreError>>,
}

impl GroupCommit {
    pub(super) fn start(pool: Pool, spawner: &Spawner) -> Self {
        let (requests, queue) = mpsc::unbounded_channel();
        spawner.spawn(serve(pool, queue));
        Self(requests)
    }

    pub(super) async fn submit(&self, call: Call) -> Result<ChargeOutcome, StoreError> {
        if call.charges.is_empty() && call.seal.is_none() {
            return Ok(ChargeOutcome::Charged);
        }
        let (reply, answer) = oneshot::channel();
        let deadline = Instant::from_std(std::time::Instant::now()) + TIME_LIMIT;
        self.0.send(Request { call, deadline, reply }).map_err(|_| Failure::stopped())?;
        answer.await.map_err(|_| Failure::stopped())?
    }
}

/// Commits queued requests in batches. A batch ends by its earliest deadline and the queue is in
/// order, so no caller waits beyond its own deadline.
async fn serve(pool: Pool, mut queue: mpsc::UnboundedReceiver<Request>) {
    let mut writer = Writer::new();
    let mut requests = Vec::new();
    while queue.recv_many(&mut requests, MAX_BATCH).await > 0 {
        let mut batch = Batch::default();
        let mut replies = Vec::new();
        let mut first_deadline = None;
        // Fail requests with less time left than this, or they would time out the whole batch.
        let soonest = Instant::now() + LEAST_TIME * 2;
        for Request { call, deadline, reply } in requests.drain(..) {
            if deadline < soonest {
                let _ = reply.send(Err(Failure::late().into()));
            } else if !reply.is_closed() {
                first_deadline.get_or_insert(deadline);
                batch.add(call);
                replies.push(reply);
            }
        }
        let Some(deadline) = first_deadline else { continue };

        let commit =
            pool.run(deadline, |session| writer.commit(session, &batch, deadline - COMMIT_TIME));
        let refusals = commit.await.map_err(StoreError::from);
        for (reply, number) in replies.into_iter().zip(1..) {
            let outcome = |all: &Refusals| *all.get(&number).unwrap_or(&ChargeOutcome::Charged);
            let _ = reply.send(refusals.as_ref().map(outcome).map_err(Clone::clone));
        }
    }
}

/// What this replica last learned from the server.
struct Writer {
    head: AuditHead,
    /// Whether another replica moved the head between this one's last two batches.
    is_contended: bool,
    /// The last reading of the server's clock. Until there is one, every attempt misses its
    /// deadline.
    clock: UnixMillis,
    clock_read_at: Instant,
}

impl Writer {
    fn new() -> Self {
        Self {
            head: AuditHead::default(),
            is_contended: false,
            clock: UnixMillis::default(),
            clock_read_at: Instant::now(),
        }
    }

    /// Commits the batch. It retries only after the server has confirmed that nothing changed.
    async fn commit(
        &mut self,
        session: Session,
        batch: &Batch,
        deadline: Instant,
    ) -> Outcome<Refusals> {
        let known_head = self.head.clone();
        let mut refusals = Refusals::new();
        let mut guesses = 0;
        while Instant::now() < deadline {
            let needs_lock =
                batch.wants_records() && (self.is_contended || guesses >= GUESSES_WITHOUT_LOCK);
            if needs_lock {
                refusals = self.learn(session.begin(batch.look(&session)).await?);
                if self.head.position < known_head.position {
                    return Err(Failure::went_back());
                }
            }

            let guess = batch.seal(&self.head, &refusals);
            let offer = batch.offer(&session, &guess, self.by_server_clock(deadline));
            let answer = if needs_lock {
                // `look` has already prepared the statement, so it is sent before the commit.
                try_join(offer, session.commit()).await?.0
            } else {
                session.note_commit();
                offer.await?
            };
            let is_applied = answer.is_applied;
            self.is_contended = answer.head != known_head;
            refusals = self.learn(answer);
            if is_applied {
                if guess.has_records() {
                    self.head = guess.next_head;
                }
                return Ok(refusals);
            }
            if self.head.position < known_head.position {
                return Err(Failure::went_back());
            }
            guesses += 1;
        }
        Err(Failure::late())
    }

    fn learn(&mut self, answer: Answer) -> Refusals {
        self.head = answer.head;
        self.clock = answer.clock;
        self.clock_read_at = Instant::now();
        answer.refusals
    }

    /// Converts `deadline` to the server's clock, so that a server that stalled does not later
    /// charge calls that have timed out.
    fn by_server_clock(&self, deadline: Instant) -> UnixMillis {
        self.clock.saturating_add(deadline.saturating_duration_since(self.clock_read_at))
    }
}
