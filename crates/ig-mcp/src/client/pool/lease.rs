//! The two ways to hold a session: for one request, and for a subscription.

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use super::entry::Reservation;
use crate::client::error::UpstreamError;
use crate::client::observer::NotificationSource;
use crate::client::options::Options;
use crate::client::session::Session;
use crate::message::ErrorObject;

/// A session that is ready for one request. The pool does not retire it while it is leased.
///
/// Other callers may lease the same session at the same time.
pub struct Lease {
    pub(super) entry: Reservation,
    pub(super) session: Arc<Session>,
    pub(super) timeout: Duration,
    pub(super) max_call: Duration,
}

/// Keeps a server reporting changes to a resource, also across restarts, until it is dropped.
///
/// The reports go to the pool's [`Observer`](crate::client::Observer).
pub struct Subscription {
    entry: Reservation,
    uri: String,
}

impl Lease {
    pub(super) fn new(entry: Reservation, session: Arc<Session>, options: &Options) -> Self {
        Self { entry, session, timeout: options.timeout, max_call: options.max_call }
    }

    /// Subscribes to `uri`. The inner error is the server's refusal.
    pub(super) async fn subscribe(
        self,
        uri: &str,
    ) -> Result<Result<Subscription, ErrorObject>, UpstreamError> {
        let held = self.entry.subscriptions.hold(&self.session, uri).await?;
        Ok(held.map(|()| Subscription { entry: self.entry, uri: uri.into() }))
    }
}

impl Subscription {
    /// Whether an update of `uri` is for this subscription: it comes from the same session, and is
    /// about this resource or one below it.
    pub fn covers(&self, source: NotificationSource, uri: &str) -> bool {
        let Some(rest) = uri.strip_prefix(&self.uri) else { return false };
        let is_within = rest.is_empty() || rest.starts_with('/') || self.uri.ends_with('/');
        is_within && self.entry.audience.is_source(source)
    }
}

impl Drop for Subscription {
    fn drop(&mut self) {
        self.entry.subscriptions.release(&self.uri);
    }
}

impl fmt::Debug for Lease {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Lease").finish_non_exhaustive()
    }
}

// The URI may hold a user's data.
impl fmt::Debug for Subscription {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Subscription").finish_non_exhaustive()
    }
}
