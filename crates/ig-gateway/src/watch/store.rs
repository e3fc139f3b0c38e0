//! Compares one store with what is remembered of it, and moves its mark forward.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, PoisonError, RwLock};
use std::time::Duration;

use ig_core::system;
use ig_store_traits::{KnownTimes, Mark, MarkStore, Standing, StoreError, UnixMillis, UnixSeconds};
use tokio::sync::Mutex;

use super::{Witness, loss};
use crate::time;

/// What a store holds.
#[derive(Clone, Copy)]
pub(crate) struct Contents {
    pub(crate) budgets: bool,
    /// Revocations, kill switches, step-ups, approvals, pins and the vault.
    pub(crate) decisions: bool,
    pub(crate) audit: bool,
}

impl Contents {
    pub(crate) const EVERYTHING: Self = Self { budgets: true, decisions: true, audit: true };

    /// Whether the store holds only budgets. They depend on neither the master key nor an
    /// operator's decisions.
    pub(crate) fn is_budgets_alone(self) -> bool {
        !self.decisions && !self.audit
    }
}

pub(crate) struct WatchedStore {
    /// The store's name, for messages.
    pub(crate) name: String,
    pub(crate) contents: Contents,
    store: Arc<dyn MarkStore>,
    witness: Option<Witness>,
    /// The latest mark that this process has seen. A position counts only once it is on disk, so
    /// that losing the last unsynced second to a power cut raises no alarm.
    seen: RwLock<Option<Mark>>,
    /// The audit's position when the mark last kept up with it.
    noted_activity: AtomicU64,
    /// Serializes this process's updates of the mark, so that they do not conflict.
    turn: Mutex<()>,
}

/// A store's mark, and what was remembered before it was read.
pub(crate) struct MarkReading {
    pub(crate) stored: Option<Mark>,
    pub(crate) known: Option<Mark>,
    /// What is wrong, if the store has lost writes.
    pub(crate) loss: Option<String>,
    witnessed: Option<Mark>,
}

impl WatchedStore {
    pub(crate) fn new(
        name: String,
        contents: Contents,
        store: Arc<dyn MarkStore>,
        witness: Option<Witness>,
    ) -> Self {
        Self {
            name,
            contents,
            store,
            witness,
            seen: RwLock::default(),
            noted_activity: u64::MAX.into(),
            turn: Mutex::default(),
        }
    }

    /// As [`check`](Self::check), but from memory alone. Returns the mark's `ended_before`.
    pub(super) fn check_cached(&self) -> Result<UnixSeconds, StoreError> {
        // Here and in `read`, `seen` is read before the store. A sound store is then never behind
        // it.
        let seen = self.seen();
        let recent = self.store.recent_mark();
        if let Some(problem) = loss::find(seen, recent) {
            return Err(self.lost(problem));
        }
        Ok(seen.iter().chain(&recent).map(|mark| mark.ended_before).max().unwrap_or_default())
    }

    /// Reads the store's mark and the remembered marks, without changing them.
    pub(crate) async fn read(&self) -> Result<MarkReading, StoreError> {
        let seen = self.seen();
        let witnessed = self.witness.as_ref().map(Witness::read).transpose()?.flatten();
        let mut stored = self.store.mark().await;
        if stored.as_ref().is_err_and(StoreError::is_loss) && is_recovery(seen, witnessed) {
            stored = match self.store.reopen().await {
                Ok(()) => self.store.mark().await,
                Err(error) => Err(error),
            };
        }
        let known = loss::merge(seen, witnessed);
        match stored {
            Ok(stored) => {
                let loss = loss::find(seen, stored).or(loss::find(witnessed, stored));
                Ok(MarkReading { stored, known, loss: loss.map(String::from), witnessed })
            }
            Err(error) if error.is_loss() => {
                Ok(MarkReading { stored: None, known, loss: Some(error.to_string()), witnessed })
            }
            Err(error) => Err(error),
        }
    }

    /// Fails if the store has lost writes. If it has been recovered, its new history is adopted.
    pub(crate) async fn check(&self) -> Result<MarkReading, StoreError> {
        let reading = self.read().await?;
        self.accept(&reading).await.map(|()| reading)
    }

    /// As [`check`](Self::check), for a reading that was just taken.
    pub(crate) async fn accept(&self, reading: &MarkReading) -> Result<(), StoreError> {
        if let Some(problem) = &reading.loss {
            return Err(self.lost(problem));
        }
        if let Some(mut mark) = reading.stored {
            // Whoever wrote the position may not have synced it yet.
            mark.position = 0;
            if is_recovery(reading.witnessed, Some(mark)) {
                self.remember(mark).await?;
            }
            self.see(mark);
        }
        Ok(())
    }

    /// Moves the mark forward, syncs the store, and only then remembers the mark outside it.
    pub(crate) async fn advance(
        &self,
        key_id: u64,
        change: impl Fn(&mut Mark),
    ) -> Result<(), StoreError> {
        let advance = |mark: &mut Mark| {
            mark.position = mark.position.saturating_add(1);
            mark.key_id = key_id;
            change(mark);
        };
        let mark = self.update(advance).await?;
        self.store.sync().await?;
        self.remember(mark).await
    }

    /// Advances if the audit's position, `activity`, has moved since the last time, or if the witness
    /// lacks a decision that was made elsewhere.
    pub(super) async fn sync_calls(&self, key_id: u64, activity: u64) -> Result<(), StoreError> {
        let MarkReading { stored, witnessed, .. } = self.check().await?;
        let decisions = |mark: Option<Mark>| mark.map(|mark| mark.decisions);
        let is_behind = self.witness.is_some() && decisions(witnessed) < decisions(stored);
        if is_behind || self.noted_activity.load(Relaxed) != activity {
            self.advance(key_id, |_| ()).await?;
            self.noted_activity.store(activity, Relaxed);
        }
        Ok(())
    }

    /// Gives the store its first mark, unless it has one or another process writes one first.
    pub(crate) async fn ensure_mark(&self, key_id: u64) -> Result<(), StoreError> {
        if self.check().await?.stored.is_none() {
            let mut mark = new_history()?;
            mark.key_id = key_id;
            self.store.replace_mark(None, mark).await?;
        }
        Ok(())
    }

    /// Makes sure that the mark names this key, and that the witness knows of the store.
    pub(crate) async fn bind_key(&self, key_id: u64) -> Result<(), StoreError> {
        let MarkReading { stored, witnessed, .. } = self.check().await?;
        let is_unknown = self.witness.is_some() && witnessed.is_none();
        if is_unknown || stored.is_none_or(|mark| mark.key_id != key_id) {
            self.advance(key_id, |_| ()).await?;
        }
        Ok(())
    }

    /// Stores the clock's times in the mark. Losing them is harmless, so they are not synced.
    pub(crate) async fn store_times(&self, times: KnownTimes) -> Result<(), StoreError> {
        let keep_later = |mark: &mut Mark| {
            if times.counted >= mark.times.counted {
                mark.times = times;
            }
        };
        self.update(keep_later).await.map(drop)
    }

    /// Makes the loss in `reading` last until a recovery, and tells the other replicas of it.
    pub(crate) async fn record_loss(&self, reading: &MarkReading) -> Result<(), StoreError> {
        // If the store has the later recovery, the loss came after that one.
        let mut lost = reading.known.unwrap_or_default();
        if let Some(stored) = reading.stored
            && (reading.known.is_none() || stored.recovered_at > lost.recovered_at)
        {
            lost = stored;
        }
        lost.standing = Standing::Lost;
        self.see(lost);
        let mut outcome = Ok(());
        if loss::merge(reading.witnessed, Some(lost)) != reading.witnessed {
            outcome = self.remember(lost).await;
        }
        if reading.stored.is_none_or(|mark| mark.standing == Standing::Sound) {
            // If the store is gone altogether this fails, but then the other replicas see the loss
            // anyway.
            let _ = self.store.replace_mark(reading.stored, lost).await;
        }
        outcome
    }

    /// Starts a new history from whatever the store now holds. `ended_before` replaces the last
    /// cut-off, which may lie in the future, unless it is zero.
    pub(crate) async fn recover(
        &self,
        key_id: u64,
        ended_before: UnixSeconds,
    ) -> Result<(), StoreError> {
        loop {
            let MarkReading { stored, known, .. } = self.read().await?;
            let last = loss::merge(known, stored).unwrap_or_default();
            let mut mark = new_history()?;
            mark.position = 1;
            mark.recovered_at =
                time::now().max(last.recovered_at.saturating_add(Duration::from_millis(1)));
            mark.ended_before = if ended_before.0 == 0 { last.ended_before } else { ended_before };
            mark.key_id = key_id;
            mark.times = last.times;
            if self.store.replace_mark(stored, mark).await? {
                self.store.sync().await?;
                return self.remember(mark).await;
            }
        }
    }

    pub(super) fn recovered_at(&self) -> UnixMillis {
        self.seen().unwrap_or_default().recovered_at
    }

    fn lost(&self, problem: &str) -> StoreError {
        StoreError::loss(format_args!("{}: {problem}", self.name))
    }

    async fn update(&self, change: impl Fn(&mut Mark)) -> Result<Mark, StoreError> {
        let _turn = self.turn.lock().await;
        loop {
            let stored = self.check().await?.stored;
            let mut mark = stored.map_or_else(new_history, Ok)?;
            change(&mut mark);
            if self.store.replace_mark(stored, mark).await? {
                return Ok(mark);
            }
        }
    }

    async fn remember(&self, mark: Mark) -> Result<(), StoreError> {
        if let Some(witness) = &self.witness {
            witness.remember(mark).await?;
        }
        self.see(mark);
        Ok(())
    }

    fn see(&self, mark: Mark) {
        let mut seen = self.seen.write().unwrap_or_else(PoisonError::into_inner);
        *seen = loss::merge(*seen, Some(mark));
    }

    fn seen(&self) -> Option<Mark> {
        *self.seen.read().unwrap_or_else(PoisonError::into_inner)
    }
}

/// Whether `later` is from a recovery that `earlier` knows nothing of.
fn is_recovery(earlier: Option<Mark>, later: Option<Mark>) -> bool {
    let last = earlier.unwrap_or_default().recovered_at;
    later.is_some_and(|mark| mark.standing == Standing::Sound && mark.recovered_at > last)
}

fn new_history() -> Result<Mark, StoreError> {
    let mut mark = Mark::default();
    mark.history = u64::from_le_bytes(system::random().map_err(StoreError::new)?);
    Ok(mark)
}
