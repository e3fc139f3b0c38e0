use std::fmt;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use ig_core::Printable;
use ig_gate_traits::{EntitlementQuery, EntitlementResolver};
use quick_cache::sync::Cache;

use super::verdict::EntitlementVerdict;
use crate::deadline;

/// How one scope is checked live.
pub struct LiveScope {
    resolver: Box<dyn EntitlementResolver>,
    deadline: Duration,
    grants: Option<Grants>,
}

/// A cache of the subjects that were recently granted the scope.
struct Grants {
    lifetime: Duration,
    asked_at: Cache<String, Instant>,
    /// Counts the purges. The lock is held while the cache is changed.
    purges: Mutex<u64>,
}

impl LiveScope {
    /// Asks `resolver` every time, and waits for it up to 2 seconds.
    pub fn new(resolver: impl EntitlementResolver + 'static) -> Self {
        Self { resolver: Box::new(resolver), deadline: deadline::DEFAULT, grants: None }
    }

    /// Sets the resolver's timeout, up to an hour. A late answer counts as an outage.
    #[must_use]
    pub fn deadline(self, deadline: Duration) -> Self {
        Self { deadline: deadline.min(Duration::from_hours(1)), ..self }
    }

    /// Caches grants for `lifetime`, for up to `subjects` subjects. Denials are never cached.
    #[must_use]
    pub fn cache(self, lifetime: Duration, subjects: usize) -> Self {
        Self {
            grants: Some(Grants {
                lifetime,
                asked_at: Cache::new(subjects),
                purges: Mutex::new(0),
            }),
            ..self
        }
    }

    pub(super) async fn check(&self, query: EntitlementQuery<'_>) -> EntitlementVerdict {
        let Some(grants) = &self.grants else { return self.ask(query).await };
        if grants.holds(query.subject) {
            return EntitlementVerdict::Granted;
        }
        let purges_before = *grants.purges();
        let asked_at = Instant::now();
        let verdict = self.ask(query).await;
        if verdict == EntitlementVerdict::Granted {
            grants.remember(query.subject, asked_at, purges_before);
        }
        verdict
    }

    async fn ask(&self, query: EntitlementQuery<'_>) -> EntitlementVerdict {
        let answer = async { self.resolver.resolve(query).await };
        match deadline::answer_within(self.deadline, answer).await {
            Ok(true) => EntitlementVerdict::Granted,
            Ok(false) => EntitlementVerdict::Denied,
            Err(cause) => {
                tracing::warn!(
                    "the resolver of {:?} gave no answer: {}",
                    query.scope,
                    Printable(cause)
                );
                EntitlementVerdict::Unavailable
            }
        }
    }

    pub(super) fn purge(&self, subject: &str) {
        if let Some(grants) = &self.grants {
            let mut purges = grants.purges();
            *purges += 1;
            grants.asked_at.remove(subject);
        }
    }
}

impl Grants {
    fn holds(&self, subject: &str) -> bool {
        self.asked_at.get(subject).is_some_and(|asked_at| asked_at.elapsed() < self.lifetime)
    }

    fn remember(&self, subject: &str, asked_at: Instant, purges_before: u64) {
        let purges = self.purges();
        if *purges == purges_before {
            self.asked_at.insert(subject.into(), asked_at);
        }
    }

    fn purges(&self) -> MutexGuard<'_, u64> {
        self.purges.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl fmt::Debug for LiveScope {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("LiveScope").field("deadline", &self.deadline).finish_non_exhaustive()
    }
}
