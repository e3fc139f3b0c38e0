//! Calls to legacy servers that stay open while a modern client finds its answer.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use ig_privacy::Session;
use tokio_util::sync::{CancellationToken, DropGuard};

use super::ticket::{LIFETIME, TicketId};
use crate::upstream::{Exchange, Owner, Question, lock};

/// Past either of these, a call that has waited longest is cancelled.
const MAX_FOR_ONE: usize = 64;
const MAX_IN_ALL: usize = 4096;

#[derive(Default)]
pub(crate) struct Parking(Arc<Mutex<HashMap<TicketId, Bay>>>);

pub(super) struct Parked {
    pub(super) exchange: Exchange,
    pub(super) question: Question,
    /// It knows the values that the call has been given so far.
    pub(super) session: Option<Session>,
}

struct Bay {
    parked: Parked,
    owner: Option<Owner>,
    since: tokio::time::Instant,
    _timer: DropGuard,
}

impl Parking {
    pub(super) fn park(&self, id: TicketId, owner: Option<Owner>, parked: Parked) {
        let (bays, timer) = (Arc::downgrade(&self.0), CancellationToken::new());
        let bay = Bay {
            parked,
            owner,
            since: tokio::time::Instant::now(),
            _timer: timer.clone().drop_guard(),
        };
        tokio::spawn(timer.run_until_cancelled_owned(async move {
            tokio::time::sleep(Duration::from_secs(LIFETIME.into())).await;
            bays.upgrade().and_then(|bays| lock(&bays).remove(&id));
        }));

        let mut bays = lock(&self.0);
        let is_over_share = bays.values().filter(|bay| bay.owner == owner).count() >= MAX_FOR_ONE;
        if is_over_share || bays.len() >= MAX_IN_ALL {
            let candidates = bays.iter().filter(|(_, bay)| !is_over_share || bay.owner == owner);
            let oldest = candidates.min_by_key(|(_, bay)| bay.since).map(|(id, _)| *id);
            oldest.and_then(|id| bays.remove(&id));
        }
        bays.insert(id, bay);
    }

    pub(super) fn take(&self, id: &TicketId) -> Option<Parked> {
        lock(&self.0).remove(id).map(|bay| bay.parked)
    }
}
