//! The resource subscriptions of an entry's session. Each lasts while any caller holds it.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, Weak};

use crate::client::error::UpstreamError;
use crate::client::session::Session;
use crate::lock::lock;
use crate::message::ErrorObject;

const MAX_SUBSCRIPTIONS: usize = 10_000;

#[derive(Default)]
pub(super) struct Subscriptions {
    /// How many callers hold each URI. One that none holds stays until the next sweep.
    holders: Mutex<BTreeMap<String, usize>>,
    /// The session that has these subscriptions. It is locked while more are sent to the server.
    told: tokio::sync::Mutex<Weak<Session>>,
}

impl Subscriptions {
    /// Adds a holder, who must [`release`](Self::release) the URI. The inner error is the server's
    /// refusal.
    pub(super) async fn hold(
        &self,
        session: &Arc<Session>,
        uri: &str,
    ) -> Result<Result<(), ErrorObject>, UpstreamError> {
        let mut told = self.told.lock().await;
        self.tell_if_new(session, &mut told).await?;
        if self.is_new(uri)?
            && let Err(error) = session.subscribe(uri).await?
        {
            return Ok(Err(error));
        }
        *lock(&self.holders).entry(uri.into()).or_default() += 1;
        Ok(Ok(()))
    }

    /// Fails if the URI is new and the limit on subscriptions is reached.
    fn is_new(&self, uri: &str) -> Result<bool, UpstreamError> {
        let holders = lock(&self.holders);
        let is_new = !holders.contains_key(uri);
        if is_new && holders.len() >= MAX_SUBSCRIPTIONS {
            let problem =
                format!("it already has the limit of {MAX_SUBSCRIPTIONS} resource subscriptions");
            return Err(UpstreamError::Unavailable(problem));
        }
        Ok(is_new)
    }

    pub(super) fn release(&self, uri: &str) {
        if let Some(count) = lock(&self.holders).get_mut(uri) {
            *count = count.saturating_sub(1);
        }
    }

    /// Ends the subscriptions that nobody holds. Returns whether any are left.
    pub(super) async fn sweep(&self) -> bool {
        let told = self.told.lock().await;
        let session = told.upgrade();
        let mut holders = lock(&self.holders);
        for (uri, _) in holders.extract_if(.., |_, count| *count == 0) {
            if let Some(session) = &session {
                session.unsubscribe(&uri);
            }
        }
        !holders.is_empty()
    }

    /// Sends all the subscriptions to `session`, if it is a new one.
    pub(super) async fn renew(&self, session: &Arc<Session>) -> Result<(), UpstreamError> {
        self.tell_if_new(session, &mut *self.told.lock().await).await
    }

    async fn tell_if_new(
        &self,
        session: &Arc<Session>,
        told: &mut Weak<Session>,
    ) -> Result<(), UpstreamError> {
        let session_now = Arc::downgrade(session);
        if told.ptr_eq(&session_now) {
            return Ok(());
        }
        let uris: Vec<String> = lock(&self.holders).keys().cloned().collect();
        for uri in uris {
            // The resource may be gone.
            let _refusal = session.subscribe(&uri).await?;
        }
        *told = session_now;
        Ok(())
    }
}
