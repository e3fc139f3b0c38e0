//! A replica's copy of the revocations and kill switches, so that a call needs no round trip.

use std::collections::{HashMap, HashSet};
use std::hash::{BuildHasher, RandomState};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, PoisonError, RwLock, RwLockReadGuard};
use std::time::Duration;

use ig_store_traits::{Mark, Obstacle, StoreError, Target, async_trait};
use tokio::sync::Mutex;
use tokio::task::AbortHandle;
use tokio::time::{Instant, sleep};

const POLL_INTERVAL: Duration = Duration::from_millis(200);
const OLDEST_USABLE: Duration = Duration::from_secs(1);
/// How long a caller waits for a mirror that is many pages behind.
const PATIENCE: Duration = Duration::from_secs(2);

/// The server's side of a [`Mirror`].
#[async_trait]
pub(crate) trait Source: Send + Sync + 'static {
    /// How far the mirror has read.
    ///
    /// Revocations must become visible in cursor order, or one can be skipped. A position alone is
    /// not enough, because a server that was restored or emptied can reach it again with different
    /// contents. So also keep a random value from the last entry.
    type Cursor: Send + Sync;

    /// One page of what happened after `since`, or from the start if there is no cursor or the
    /// server's history does not hold it. This must have a deadline.
    async fn changes(
        &self,
        since: Option<&Self::Cursor>,
    ) -> Result<Changes<Self::Cursor>, StoreError>;
}

pub(crate) struct Changes<Cursor> {
    /// The page is the first of a history, and replaces all that was read before.
    pub(crate) from_start: bool,
    /// Each id, and its tenant if it holds in only one.
    pub(crate) revoked: Vec<(String, Option<String>)>,
    /// Every engaged switch, or `None` if they have not changed.
    pub(crate) switches: Option<Vec<Target>>,
    /// The mark, read with the rest or after it.
    pub(crate) mark: Option<Mark>,
    pub(crate) cursor: Cursor,
    /// Whether the server had nothing beyond this page.
    pub(crate) is_last: bool,
}

pub(crate) struct Mirror<S: Source> {
    shared: Arc<Shared<S>>,
    poller: AbortHandle,
}

impl<S: Source> Mirror<S> {
    /// Reads everything, and then follows `source` on the current runtime until it is dropped.
    pub(crate) async fn start(source: S) -> Result<Self, StoreError> {
        let shared = Arc::new(Shared {
            source,
            snapshot: RwLock::default(),
            writes: AtomicU64::new(0),
            progress: Mutex::new(Progress { cursor: None, failure: None }),
        });
        shared.catch_up().await?;
        let poller = tokio::spawn(shared.clone().follow()).abort_handle();
        Ok(Self { shared, poller })
    }

    /// Makes the next lookup wait for a new poll. Call it after every write, including a failed
    /// one, which may still have been committed.
    pub(crate) fn invalidate(&self) {
        self.shared.writes.fetch_add(1, Ordering::SeqCst);
    }

    /// The mark as the last poll found it.
    pub(crate) fn mark(&self) -> Option<Mark> {
        self.shared.snapshot().mark
    }

    /// Polls, and returns the mark.
    pub(crate) async fn fresh_mark(&self) -> Result<Option<Mark>, StoreError> {
        self.shared.catch_up().await.map(|()| self.mark())
    }

    /// Answers from a copy that is at most a second old, or fails.
    pub(crate) async fn obstacle(
        &self,
        tenant: &str,
        agent: &str,
        ids: &[String],
    ) -> Result<Option<Obstacle>, StoreError> {
        let asked = self.shared.now();
        let answer = || {
            let snapshot = self.shared.snapshot();
            snapshot.is_fresh(asked).then(|| snapshot.obstacle(tenant, agent, ids))
        };
        loop {
            if let Some(answer) = answer() {
                return Ok(answer);
            }
            let mut progress = self.shared.progress.lock().await;
            if let Some(answer) = answer() {
                return Ok(answer);
            }
            progress.share_failure_since(asked.time)?;
            if asked.time.elapsed() > PATIENCE {
                return Err(
                    StoreError::new("the list of revocations is still being read").before_write()
                );
            }
            self.shared.poll(&mut progress).await?;
        }
    }
}

impl<S: Source> Drop for Mirror<S> {
    fn drop(&mut self) {
        self.poller.abort();
    }
}

struct Shared<S: Source> {
    source: S,
    snapshot: RwLock<Snapshot>,
    writes: AtomicU64,
    /// Held for the length of a poll.
    progress: Mutex<Progress<S::Cursor>>,
}

struct Progress<Cursor> {
    cursor: Option<Cursor>,
    failure: Option<(Instant, StoreError)>,
}

impl<Cursor> Progress<Cursor> {
    /// Returns the error of a poll that failed after `asked`. Callers queued behind a poll share
    /// its failure, so that they do not each wait for a timeout.
    fn share_failure_since(&self, asked: Instant) -> Result<(), StoreError> {
        match &self.failure {
            Some((failed, error)) if *failed > asked => Err(error.clone()),
            _ => Ok(()),
        }
    }
}

/// A time, and how many writes this handle had made by then.
#[derive(Clone, Copy)]
struct Moment {
    time: Instant,
    writes: u64,
}

impl<S: Source> Shared<S> {
    async fn follow(self: Arc<Self>) {
        loop {
            sleep(POLL_INTERVAL).await;
            // Errors are ignored here, because the next caller then polls for itself.
            let _ = self.catch_up().await;
        }
    }

    async fn catch_up(&self) -> Result<(), StoreError> {
        let asked = Instant::now();
        loop {
            let mut progress = self.progress.lock().await;
            progress.share_failure_since(asked)?;
            if self.poll(&mut progress).await? {
                return Ok(());
            }
        }
    }

    /// Reads one page, and returns whether it was the last.
    async fn poll(&self, progress: &mut Progress<S::Cursor>) -> Result<bool, StoreError> {
        let began = self.now();
        let changes = self.source.changes(progress.cursor.as_ref()).await;
        progress.failure = changes.as_ref().err().map(|error| (Instant::now(), error.clone()));

        let mut snapshot = self.snapshot.write().unwrap_or_else(PoisonError::into_inner);
        if changes.is_err() {
            // The server may come back with an older state, which only a new poll would show.
            snapshot.complete_at = None;
        }
        let Changes { from_start, revoked, switches, mark, cursor, is_last } = changes?;
        if from_start {
            *snapshot = Snapshot::default();
        }
        revoked.iter().for_each(|(id, tenant)| snapshot.revoked.insert(id, tenant.as_deref()));
        if let Some(switches) = switches {
            snapshot.halted = Halted::new(switches);
        }
        snapshot.mark = mark;
        if is_last {
            snapshot.complete_at = Some(began);
        }
        progress.cursor = Some(cursor);
        Ok(is_last)
    }

    fn snapshot(&self) -> RwLockReadGuard<'_, Snapshot> {
        self.snapshot.read().unwrap_or_else(PoisonError::into_inner)
    }

    fn now(&self) -> Moment {
        Moment { time: Instant::now(), writes: self.writes.load(Ordering::SeqCst) }
    }
}

#[derive(Default)]
struct Snapshot {
    revoked: Revoked,
    halted: Halted,
    mark: Option<Mark>,
    /// The snapshot includes everything stored before this moment.
    complete_at: Option<Moment>,
}

impl Snapshot {
    fn is_fresh(&self, asked: Moment) -> bool {
        self.complete_at.is_some_and(|complete| {
            complete.writes >= asked.writes
                && asked.time.saturating_duration_since(complete.time) <= OLDEST_USABLE
        })
    }

    fn obstacle(&self, tenant: &str, agent: &str, ids: &[String]) -> Option<Obstacle> {
        let is_revoked = || ids.iter().any(|id| self.revoked.holds(id, tenant));
        let halt = self.halted.widest(tenant, agent).map(Obstacle::Halted);
        halt.or_else(|| is_revoked().then_some(Obstacle::Revoked))
    }
}

/// The revoked ids, as keyed 128-bit hashes. Each takes 16 bytes however long the id is, and a
/// collision can only cause a refusal.
#[derive(Default)]
struct Revoked {
    keys: [RandomState; 2],
    fingerprints: HashSet<[u64; 2]>,
}

impl Revoked {
    fn insert(&mut self, id: &str, tenant: Option<&str>) {
        self.fingerprints.insert(self.fingerprint(id, tenant));
    }

    fn holds(&self, id: &str, tenant: &str) -> bool {
        let has = |tenant| self.fingerprints.contains(&self.fingerprint(id, tenant));
        !self.fingerprints.is_empty() && (has(None) || has(Some(tenant)))
    }

    fn fingerprint(&self, id: &str, tenant: Option<&str>) -> [u64; 2] {
        self.keys.each_ref().map(|key| key.hash_one((id, tenant)))
    }
}

#[derive(Default)]
struct Halted {
    everyone: bool,
    tenants: HashSet<String>,
    agents_by_tenant: HashMap<String, HashSet<String>>,
}

impl Halted {
    fn new(targets: Vec<Target>) -> Self {
        let mut halted = Self::default();
        for target in targets {
            match target {
                Target::Global => halted.everyone = true,
                Target::Tenant(tenant) => _ = halted.tenants.insert(tenant),
                Target::Agent { tenant, agent } => {
                    halted.agents_by_tenant.entry(tenant).or_default().insert(agent);
                }
            }
        }
        halted
    }

    fn widest(&self, tenant: &str, agent: &str) -> Option<Target> {
        if self.everyone {
            Some(Target::Global)
        } else if self.tenants.contains(tenant) {
            Some(Target::Tenant(tenant.into()))
        } else {
            let is_halted = self.agents_by_tenant.get(tenant)?.contains(agent);
            is_halted.then(|| Target::Agent { tenant: tenant.into(), agent: agent.into() })
        }
    }
}

#[cfg(test)]
mod tests {
    use std::sync::{Mutex, MutexGuard};

    use tokio::task::JoinSet;

    use super::*;

    const DEADLINE: Duration = Duration::from_secs(3);

    #[derive(Clone, Default)]
    struct FakeServer(Arc<Mutex<FakeState>>);

    #[derive(Default)]
    struct FakeState {
        history: u32,
        revoked: Vec<(String, Option<String>)>,
        switches: Vec<Target>,
        hangs: bool,
        polls: usize,
    }

    impl FakeServer {
        fn state(&self) -> MutexGuard<'_, FakeState> {
            self.0.lock().unwrap()
        }

        fn revoke(&self, id: &str, tenant: Option<&str>) {
            self.state().revoked.push((id.into(), tenant.map(String::from)));
        }

        async fn mirrored() -> (Self, Mirror<Self>) {
            let server = Self::default();
            (server.clone(), Mirror::start(server).await.unwrap())
        }
    }

    #[async_trait]
    impl Source for FakeServer {
        type Cursor = (u32, usize);

        async fn changes(
            &self,
            since: Option<&Self::Cursor>,
        ) -> Result<Changes<Self::Cursor>, StoreError> {
            self.state().polls += 1;
            if self.state().hangs {
                sleep(DEADLINE).await;
                return Err(StoreError::new("no answer"));
            }
            let state = self.state();
            let since = since.filter(|(history, _)| *history == state.history);
            let start = since.map_or(0, |(_, read)| *read);
            let end = state.revoked.len().min(start + 2);
            Ok(Changes {
                from_start: since.is_none(),
                revoked: state.revoked[start..end].to_vec(),
                switches: Some(state.switches.clone()),
                mark: None,
                cursor: (state.history, end),
                is_last: end == state.revoked.len(),
            })
        }
    }

    async fn ask(mirror: &Mirror<FakeServer>, tenant: &str, id: &str) -> Option<Obstacle> {
        mirror.obstacle(tenant, "bot", &[id.into()]).await.unwrap()
    }

    #[tokio::test(start_paused = true)]
    async fn other_writers_are_seen_without_a_poll_for_each_call() {
        let (server, mirror) = FakeServer::mirrored().await;
        ["a", "b", "c"].into_iter().for_each(|id| server.revoke(id, None));
        server.revoke("d", Some("acme"));
        sleep(POLL_INTERVAL * 2).await;

        let polls = server.state().polls;
        assert_eq!(ask(&mirror, "acme", "c").await, Some(Obstacle::Revoked));
        assert_eq!(ask(&mirror, "acme", "d").await, Some(Obstacle::Revoked));
        assert_eq!(ask(&mirror, "other", "d").await, None);
        assert_eq!(server.state().polls, polls);
    }

    #[tokio::test(start_paused = true)]
    async fn an_own_write_is_seen_at_once_and_the_widest_switch_wins() {
        let (server, mirror) = FakeServer::mirrored().await;
        server.revoke("a", None);
        let agent = Target::Agent { tenant: "acme".into(), agent: "bot".into() };
        for target in [agent, Target::Tenant("acme".into()), Target::Global] {
            server.state().switches.push(target.clone());
            mirror.invalidate();
            assert_eq!(ask(&mirror, "acme", "a").await, Some(Obstacle::Halted(target)));
        }
    }

    #[tokio::test(start_paused = true)]
    async fn another_history_replaces_the_copy() {
        let (server, mirror) = FakeServer::mirrored().await;
        server.revoke("old", None);
        sleep(POLL_INTERVAL * 2).await;
        *server.state() = FakeState { history: 1, ..FakeState::default() };
        server.revoke("new", None);
        sleep(POLL_INTERVAL * 2).await;

        assert_eq!(ask(&mirror, "acme", "old").await, None);
        assert_eq!(ask(&mirror, "acme", "new").await, Some(Obstacle::Revoked));
    }

    #[tokio::test(start_paused = true)]
    async fn a_stale_copy_refuses_every_caller_within_one_deadline_and_then_recovers() {
        let (server, mirror) = FakeServer::mirrored().await;
        let mirror = Arc::new(mirror);
        server.state().hangs = true;
        sleep(OLDEST_USABLE * 2).await;

        let started = Instant::now();
        let mut callers = JoinSet::new();
        for mirror in vec![mirror.clone(); 20] {
            callers.spawn(async move { mirror.obstacle("acme", "bot", &[]).await });
        }
        assert!(callers.join_all().await.iter().all(Result::is_err));
        assert!(started.elapsed() <= DEADLINE);

        server.state().hangs = false;
        assert_eq!(ask(&mirror, "acme", "a").await, None);
    }

    #[tokio::test(start_paused = true)]
    async fn polling_ends_with_the_mirror() {
        let (server, mirror) = FakeServer::mirrored().await;
        drop(mirror);
        sleep(POLL_INTERVAL * 5).await;
        assert_eq!(server.state().polls, 1);
    }
}
