//! Charges and audit records, which every call has. Those that come together are written together.

use std::sync::Mutex;
use std::time::Instant;
use std::{fmt, mem};

use ig_store_traits::{Charge, ChargeOutcome, Sealer, StoreError};
use rusqlite::Connection;
use tokio::sync::oneshot;

use super::worker::{Access, Job, stopped};
use super::{SqliteStore, audit::Chain, counters::Tally, lock};

#[derive(Default)]
pub(super) struct Gathered(Mutex<Vec<Call>>);

struct Call {
    charges: Vec<Charge>,
    now: i64,
    seal: Option<Sealer>,
    outcome: ChargeOutcome,
    reply: oneshot::Sender<Result<ChargeOutcome, StoreError>>,
}

/// Writes all that has gathered when it is dropped, so that its caller's leaving strands nobody.
struct Lead<'a>(&'a SqliteStore);

struct Batch(Vec<Call>, Instant);

impl SqliteStore {
    /// Appends only if the charges go through.
    pub(super) async fn write_call(
        &self,
        charges: &[Charge],
        now: i64,
        seal: Option<Sealer>,
    ) -> Result<ChargeOutcome, StoreError> {
        let (reply, answer) = oneshot::channel();
        let is_first = {
            let mut calls = lock(&self.gathered.0);
            calls.push(Call {
                charges: charges.to_vec(),
                now,
                seal,
                outcome: ChargeOutcome::Charged,
                reply,
            });
            calls.len() == 1
        };
        // Dropped in reverse order, so that a caller who leaves is seen to have left.
        let (lead, answer) = (is_first.then(|| Lead(self)), answer);
        if lead.is_some() {
            tokio::task::yield_now().await;
        }
        drop(lead);
        answer.await.map_err(stopped)?
    }
}

impl Drop for Lead<'_> {
    fn drop(&mut self) {
        let calls = mem::take(&mut *lock(&self.0.gathered.0));
        self.0.worker.hurry(Box::new(Batch(calls, Instant::now())));
    }
}

impl Job for Batch {
    fn access(&self) -> Access {
        Access::Write
    }

    fn asked_at(&self) -> Instant {
        self.1
    }

    fn run(&mut self, connection: &Connection) -> rusqlite::Result<()> {
        let (mut tally, mut chain) = (Tally::new(connection)?, Chain::new(connection)?);
        for call in self.0.iter_mut().filter(|call| !call.reply.is_closed()) {
            call.outcome = tally.charge(&call.charges, call.now)?;
            if let (ChargeOutcome::Charged, Some(seal)) = (call.outcome, &call.seal) {
                chain.append(seal)?;
            }
        }
        tally.save().and_then(|()| chain.save())
    }

    fn finish(self: Box<Self>, committed: Result<(), StoreError>) {
        for Call { outcome, reply, .. } in self.0 {
            // The caller may have stopped waiting.
            let _ = reply.send(committed.clone().map(|()| outcome));
        }
    }
}

impl fmt::Debug for Gathered {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Gathered").finish_non_exhaustive()
    }
}
