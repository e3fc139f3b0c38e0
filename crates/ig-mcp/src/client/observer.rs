//! The callbacks through which a pool reports to the program that owns it.

use std::sync::Arc;

use async_trait::async_trait;

use super::error::UpstreamError;
use super::server_info::ServerInfo;
use super::tool::Tool;
use crate::message::Notification;

/// Tells one caller from another. Any 32 bytes will do, such as the hash of a user's name.
pub type Owner = [u8; 32];

/// Receives the events of a [`SessionPool`](super::SessionPool). Every method has a default.
///
/// # Calling the pool
///
/// A method must not wait for the same pool, since the pool may be waiting for that method.
#[async_trait]
pub trait Observer: Send + Sync {
    /// Called when a session has listed its tools. Calls come one at a time, in the order of the
    /// lists.
    ///
    /// A new session serves nobody until this has returned, so the tools can be vetted here.
    ///
    /// # Errors
    ///
    /// An error fails the listing. If the session is new, it fails to open.
    async fn discovered(&self, _discovered: Discovered<'_>) -> Result<(), UpstreamError> {
        Ok(())
    }

    /// Called when the server sends a notification that belongs to no call. It must not block.
    ///
    /// A change of tools comes through [`discovered`](Self::discovered) instead.
    fn notified(&self, _notification: Notification, _source: NotificationSource) {}

    /// Runs about once a second, from the server's first answer until the pool is closed.
    ///
    /// # Errors
    ///
    /// An error goes to [`failed`](Self::failed).
    async fn upkeep(&self) -> Result<(), UpstreamError> {
        Ok(())
    }

    /// Called when background work fails, unless the error is the same as the last one.
    fn failed(&self, error: &UpstreamError) {
        tracing::warn!("{error}");
    }

    /// Cleans a line of a child's log before it is printed, or a server's error before it is quoted.
    fn redact(&self, text: &str) -> String {
        text.into()
    }
}

/// The default observer.
pub(super) struct Unobserved;

impl Observer for Unobserved {}

/// What is known of a server after one of its sessions has listed its tools.
#[derive(Debug)]
#[non_exhaustive]
pub struct Discovered<'a> {
    /// What that session's handshake said.
    pub info: &'a ServerInfo,
    /// The tools of all sessions. This session's come first, and take precedence over others with
    /// the same name.
    pub tools: &'a [Arc<Tool>],
    /// A sentence for each tool of that session's that was repaired or left out.
    pub faults: &'a [String],
    /// Whether that session's list differs from its last one, or the server said that it would.
    pub has_changed: bool,
}

/// Where a notification came from. The default is no session at all.
#[derive(Clone, Copy, Debug, Default)]
pub struct NotificationSource {
    pub(super) audience: Option<u64>,
    pub(super) owner: Option<Owner>,
}

impl NotificationSource {
    /// The one caller that the notification is for, or `None` if it is for every caller that may
    /// see it.
    pub fn owner(&self) -> Option<Owner> {
        self.owner
    }
}
