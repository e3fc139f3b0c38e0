use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use super::observer::{Observer, Unobserved};
use crate::json::{Fields, RawObject};
use crate::memory::ReplyAllowance;
use crate::message::ErrorObject;
use crate::revision::Era;

/// The timeout for a best-effort message that nobody waits for.
pub(super) const COURTESY_TIMEOUT: Duration = Duration::from_secs(2);

/// The shortest pause before a retry, even if the server asks for a shorter one.
pub(super) const SHORTEST_PAUSE: Duration = Duration::from_millis(50);

/// Longer time limits are capped at this, because adding them to an `Instant` could overflow.
pub(super) const FOREVER: Duration = Duration::from_hours(24 * 365 * 30);

/// The limits of a pool, and what it tells its server about itself.
///
/// ```
/// let mut options = ig_mcp::client::Options::default();
/// options.timeout = std::time::Duration::from_secs(5);
/// options.client_info = ig_mcp::RawObject::parse(r#"{"name":"my-agent","version":"1.0"}"#)?;
/// # Ok::<(), ig_mcp::NotAnObject>(())
/// ```
#[derive(Clone)]
#[non_exhaustive]
pub struct Options {
    /// How long a call may go without a reply or a report of progress. The default is 30 seconds.
    pub timeout: Duration,
    /// How long a call may take in all. The default is an hour.
    pub max_call: Duration,
    /// How long a start, its handshake and its list of tools may take. The default is a minute.
    pub start_timeout: Duration,
    /// The most sessions that may be open. One is shared, and each of the others serves a single
    /// caller. The default is 8.
    pub max_sessions: usize,
    /// The longest message, and the longest list with all its pages. The default is 64 MiB.
    pub max_reply_bytes: usize,
    /// The memory limit for large replies, which several pools may share. The default is 192 MiB.
    pub allowance: ReplyAllowance,
    /// The era whose handshake comes first. By default the server is probed for the modern one.
    pub era: Option<Era>,
    /// Whether a legacy server is told that it may ask for roots. By default it is not.
    pub declares_roots: bool,
    /// The observer that is told of the server's tools and notifications.
    pub observer: Arc<dyn Observer>,
    /// The `name` and `version` that the server is given. The default is this crate's.
    pub client_info: RawObject<'static>,
}

impl Options {
    /// A server's error, redacted and shortened for a log or any caller.
    pub(super) fn quote(&self, error: &ErrorObject) -> String {
        format!("{:.500}", self.observer.redact(error.as_object().text()))
    }
}

impl Default for Options {
    fn default() -> Self {
        Self {
            timeout: Duration::from_secs(30),
            max_call: Duration::from_hours(1),
            start_timeout: Duration::from_mins(1),
            max_sessions: 8,
            max_reply_bytes: 64 << 20,
            allowance: ReplyAllowance::default(),
            era: None,
            declares_roots: false,
            observer: Arc::new(Unobserved),
            client_info: Fields::new()
                .with_string("name", env!("CARGO_PKG_NAME"))
                .with_string("version", env!("CARGO_PKG_VERSION"))
                .to_object(),
        }
    }
}

impl fmt::Debug for Options {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Options")
            .field("timeout", &self.timeout)
            .field("max_call", &self.max_call)
            .field("start_timeout", &self.start_timeout)
            .field("max_sessions", &self.max_sessions)
            .field("max_reply_bytes", &self.max_reply_bytes)
            .field("allowance", &self.allowance)
            .field("era", &self.era)
            .field("declares_roots", &self.declares_roots)
            .finish_non_exhaustive()
    }
}
