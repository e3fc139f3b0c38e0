//! The notifications that belong to no call, from all servers on one channel.

use std::sync::Arc;

use ig_mcp::client::NotificationSource;
use ig_mcp::{Notification, NotificationMethod};
use tokio::sync::broadcast;

#[derive(Clone)]
pub(crate) struct UpstreamNotification {
    /// The server's place among all servers.
    pub(crate) server: usize,
    /// The only person who may receive it, if it comes from their own account.
    pub(crate) person: Option<Arc<str>>,
    pub(crate) source: NotificationSource,
    pub(crate) notification: Arc<Notification>,
}

/// Sends one server's notifications.
#[derive(Clone)]
pub(super) struct Notifier {
    pub(super) server: usize,
    pub(super) person: Option<Arc<str>>,
    pub(super) channel: broadcast::Sender<UpstreamNotification>,
}

impl UpstreamNotification {
    /// A notification that the list of tools has changed. It is the same for every server.
    pub(crate) fn tools_changed() -> Self {
        let notification = Arc::new(Notification::bare(NotificationMethod::ToolsChanged));
        Self { server: 0, person: None, source: NotificationSource::default(), notification }
    }
}

impl Notifier {
    pub(super) fn announce(&self, method: NotificationMethod) {
        self.pass_on(Notification::bare(method), NotificationSource::default());
    }

    pub(super) fn pass_on(&self, notification: Notification, source: NotificationSource) {
        let notification = Arc::new(notification);
        let person = self.person.clone();
        let heard = UpstreamNotification { server: self.server, person, source, notification };
        // It fails only when nobody listens.
        let _ = self.channel.send(heard);
    }
}
