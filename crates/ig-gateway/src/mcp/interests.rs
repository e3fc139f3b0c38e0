use std::collections::BTreeMap;

use ig_mcp::NotificationMethod;
use ig_mcp::client::Subscription;

use crate::upstream::UpstreamNotification;
use crate::verdict::Denial;

pub(super) const MAX_SUBSCRIPTIONS: usize = 1000;

/// The change notifications that a client has subscribed to.
pub(super) struct Interests {
    lists: Vec<NotificationMethod>,
    /// Keyed by the URI as the client wrote it. Notifications to the client use only that form.
    subscriptions: BTreeMap<String, Subscription>,
}

impl Interests {
    pub(super) fn in_lists(lists: impl IntoIterator<Item = NotificationMethod>) -> Self {
        Self { lists: lists.into_iter().collect(), subscriptions: BTreeMap::new() }
    }

    pub(super) fn subscribe(
        &mut self,
        uri: String,
        subscription: Subscription,
    ) -> Result<(), Denial> {
        if self.subscriptions.len() >= MAX_SUBSCRIPTIONS && !self.subscriptions.contains_key(&uri) {
            return Err(too_many_subscriptions());
        }
        self.subscriptions.insert(uri, subscription);
        Ok(())
    }

    pub(super) fn unsubscribe(&mut self, uri: &str) {
        self.subscriptions.remove(uri);
    }

    pub(super) fn uris(&self) -> Vec<String> {
        self.subscriptions.keys().cloned().collect()
    }

    /// One entry for each notification that `heard` produces for this client, with its URI if it
    /// has one.
    pub(super) fn matching(&self, heard: &UpstreamNotification) -> Vec<Option<String>> {
        if let Some(changed) = heard.notification.updated_uri() {
            let covering =
                self.subscriptions.iter().filter(|(_, it)| it.covers(heard.source, &changed));
            covering.map(|(uri, _)| Some(uri.clone())).collect()
        } else if self.lists.contains(&heard.notification.method) {
            vec![None]
        } else {
            Vec::new()
        }
    }
}

pub(super) fn too_many_subscriptions() -> Denial {
    Denial::too_many("subscriptions", MAX_SUBSCRIPTIONS)
}
