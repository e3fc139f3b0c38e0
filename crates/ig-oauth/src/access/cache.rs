//! This process's copy of an account's tokens.

use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};
use std::time::{Duration, Instant};

use ig_http::secret_header;
use ig_mcp::client::{Credential, UpstreamError};

use super::observer::AccessObserver;
use crate::account::Account;
use crate::error::Error;
use crate::grant::Grant;

/// How long to wait before contacting a provider again after it has failed.
const PAUSE_AFTER_FAILURE: Duration = Duration::from_secs(2);

/// After a server has refused a brand-new token, no other is fetched for this long.
const PAUSE_WHEN_HOPELESS: Duration = Duration::from_secs(30);

/// How long closing waits for a refresh that is under way.
const LAST_WAIT: Duration = Duration::from_secs(20);

pub(super) struct TokenCache {
    account: Account,
    observer: Arc<dyn AccessObserver>,
    snapshot: Mutex<Snapshot>,
    /// Locked while the store is read, so that an older read cannot replace a newer one.
    reading: tokio::sync::Mutex<()>,
    /// Locked while the tokens are renewed.
    last_failure: Arc<tokio::sync::Mutex<Option<Failure>>>,
}

#[derive(Default)]
struct Snapshot {
    current: Option<Arc<Current>>,
    /// When the read began.
    read_at: Option<Instant>,
}

struct Failure {
    at: Instant,
    error: UpstreamError,
}

/// A grant, with its access token as a header.
pub(super) struct Current {
    pub(super) grant: Grant,
    pub(super) credential: Credential,
    hopeless_since: OnceLock<Instant>,
}

impl Current {
    pub(super) fn is_token_of(&self, credential: &Credential) -> bool {
        ig_core::crypto::constant_time_eq(
            self.credential.header.as_bytes(),
            credential.header.as_bytes(),
        )
    }

    pub(super) fn mark_hopeless(&self) {
        self.hopeless_since.get_or_init(Instant::now);
    }

    pub(super) fn was_refused(&self) -> bool {
        self.hopeless_since.get().is_some()
    }

    pub(super) fn is_hopeless(&self) -> bool {
        self.hopeless_since.get().is_some_and(|since| since.elapsed() < PAUSE_WHEN_HOPELESS)
    }
}

impl TokenCache {
    pub(super) fn new(account: Account, observer: Arc<dyn AccessObserver>) -> Self {
        Self {
            account,
            observer,
            snapshot: Mutex::default(),
            reading: tokio::sync::Mutex::default(),
            last_failure: Arc::default(),
        }
    }

    /// What was last read, and how long ago if it ever was.
    pub(super) fn peek(&self) -> (Option<Arc<Current>>, Option<Duration>) {
        let snapshot = self.snapshot();
        (snapshot.current.clone(), snapshot.read_at.map(|read_at| read_at.elapsed()))
    }

    pub(super) fn forget_absence(&self) {
        let mut snapshot = self.snapshot();
        if snapshot.current.is_none() {
            snapshot.read_at = None;
        }
    }

    /// The stored grant. The cached copy is used if it is younger than `max_age`.
    pub(super) async fn read(
        &self,
        max_age: Duration,
    ) -> Result<Option<Arc<Current>>, UpstreamError> {
        let asked_at = Instant::now();
        let _reading = self.reading.lock().await;
        let known = {
            let snapshot = self.snapshot();
            if snapshot.read_at.is_some_and(|read_at| read_at + max_age > asked_at) {
                return Ok(snapshot.current.clone());
            }
            snapshot.current.clone()
        };
        let read_at = Some(Instant::now());
        let current = match (self.account.grant().await.map_err(|it| self.no_token(&it))?, known) {
            (Some(grant), Some(known)) if grant.tokens == known.grant.tokens => Some(known),
            (Some(grant), _) => Some(self.prepare(grant)?),
            (None, _) => None,
        };
        *self.snapshot() = Snapshot { current: current.clone(), read_at };
        Ok(current)
    }

    /// Renews `old` if possible, and returns the grant that is stored afterwards.
    pub(super) async fn renew(
        self: &Arc<Self>,
        old: Option<&Current>,
    ) -> Result<Option<Arc<Current>>, UpstreamError> {
        let mut last_failure = Arc::clone(&self.last_failure).lock_owned().await;
        let old = old.map(|old| old.grant.tokens.clone());
        let (known, _) = self.peek();
        if known.as_ref().map(|known| &known.grant.tokens) != old.as_ref() {
            return Ok(known);
        }
        if let Some(failure) = &*last_failure
            && failure.at.elapsed() < PAUSE_AFTER_FAILURE
        {
            return Err(failure.error.clone());
        }
        // Run the renewal in its own task, so that the new tokens are stored even if this caller
        // gives up.
        let cache = Arc::clone(self);
        let renewal = tokio::spawn(async move {
            let outcome = cache.account.renew(old.as_ref()).await.map_err(|it| cache.no_token(&it));
            let error = outcome.as_ref().err().cloned();
            *last_failure = error.map(|error| Failure { at: Instant::now(), error });
            outcome?;
            let current = cache.read(Duration::ZERO).await;
            drop(last_failure);
            current
        });
        renewal.await.map_err(UpstreamError::unavailable)?
    }

    pub(super) async fn finish_renewal(&self) {
        let _ = tokio::time::timeout(LAST_WAIT, self.last_failure.lock()).await;
    }

    pub(super) fn no_token(&self, error: &Error) -> UpstreamError {
        let problem = format!("there is no OAuth token for it: {error}");
        UpstreamError::Unavailable(self.observer.redact(&problem))
    }

    fn prepare(&self, grant: Grant) -> Result<Arc<Current>, UpstreamError> {
        let token = &grant.tokens.access.0;
        self.observer.will_send(token)?;
        let header = secret_header(["Bearer ", token.expose()].concat().into());
        let credential = Credential::new(header.map_err(UpstreamError::unavailable)?, grant.login);
        Ok(Arc::new(Current { grant, credential, hopeless_since: OnceLock::new() }))
    }

    fn snapshot(&self) -> MutexGuard<'_, Snapshot> {
        self.snapshot.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
