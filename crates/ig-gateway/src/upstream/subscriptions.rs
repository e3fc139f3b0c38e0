//! The resources whose changes a server is to report, for as long as any caller wants to know.

use std::collections::BTreeMap;
use std::sync::{Arc, Weak};

use serde_json::{json, value::RawValue};
use tokio_util::sync::DropGuard;

use super::session::Session;
use super::{UpstreamError, unavailable};
use crate::object::ObjectText;

const MAX_SUBSCRIPTIONS: usize = 10_000;

/// A resource's URI, as its server knows it. The subscription lasts while anyone holds this.
pub(crate) type Subscription = Arc<str>;

#[derive(Default)]
pub(super) struct Subscriptions {
    /// The one that holds them all, so that no change is reported twice.
    session: Weak<Session>,
    /// Each with the stream on which a modern server reports.
    uris: BTreeMap<Subscription, Option<DropGuard>>,
}

impl Subscriptions {
    /// Their session, unless it has ended.
    pub(super) fn session(&self) -> Option<Arc<Session>> {
        self.session.upgrade().filter(|session| !session.has_ended())
    }

    /// Ends those that nobody holds. Returns whether any are left.
    pub(super) fn sweep(&mut self) -> bool {
        let session = self.session().filter(|session| !session.is_modern);
        for (uri, _) in self.uris.extract_if(.., |uri, _| Arc::strong_count(uri) == 1) {
            session
                .iter()
                .for_each(|session| session.suggest("resources/unsubscribe", &naming(&uri)));
        }
        !self.uris.is_empty()
    }

    pub(super) async fn move_to(&mut self, session: &Arc<Session>) -> Result<(), UpstreamError> {
        for (uri, stream) in &mut self.uris {
            *stream = subscribe(session, uri).await?.unwrap_or_default();
        }
        self.session = Arc::downgrade(session);
        Ok(())
    }

    /// Or else the server's error.
    pub(super) async fn add(
        &mut self,
        session: &Session,
        uri: &str,
    ) -> Result<Result<Subscription, Box<RawValue>>, UpstreamError> {
        if let Some((uri, _)) = self.uris.get_key_value(uri) {
            return Ok(Ok(Arc::clone(uri)));
        } else if self.uris.len() >= MAX_SUBSCRIPTIONS {
            return Err(unavailable(format_args!(
                "it already reports on {MAX_SUBSCRIPTIONS} resources"
            )));
        }
        Ok(subscribe(session, uri).await?.map(|stream| {
            let uri = Subscription::from(uri);
            self.uris.insert(Arc::clone(&uri), stream);
            uri
        }))
    }
}

async fn subscribe(
    session: &Session,
    uri: &str,
) -> Result<Result<Option<DropGuard>, Box<RawValue>>, UpstreamError> {
    match session.is_modern {
        true => Ok(Ok(Some(session.listen(&json!({"resourceSubscriptions": [uri]})).drop_guard()))),
        false => Ok(session.ask("resources/subscribe", naming(uri)).await?.map(|_| None)),
    }
}

fn naming(uri: &str) -> ObjectText<'static> {
    ObjectText::default().with_string("uri", uri)
}
