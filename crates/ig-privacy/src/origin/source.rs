//! The tool whose result is being protected.

use std::fmt;
use std::sync::OnceLock;

use ig_core::SecretString;

use super::echo::{Echo, SentText};

/// The tool that a text comes from. Give it to [`Session::with_source`](crate::Session::with_source).
///
/// With a source, protecting keeps all that is needed to give the text back exactly:
///
/// - Each value gains an [`Origin`](crate::Origin), unless the tool merely echoes it.
/// - A secret gets a placeholder instead of a blocked marker. It is kept in memory only, and is
///   restored only for a closed-world [`Recipient`](crate::Recipient) on this server.
/// - Text that only looks like a placeholder or a marker gets a `LITERAL` placeholder.
///
/// ```
/// use ig_privacy::{Privacy, Recipient, RestoreOptions, Source, World};
///
/// let session = Privacy::new()?.session("agent-7");
/// let file = "owner = ann@example.com\npassword = hunter2-Xq9\n";
/// let seen = session.with_source(Source::new("files", "read")).protect_sync(file)?;
/// assert!(!seen.contains("ann@") && !seen.contains("hunter2"));
///
/// let to = |server| RestoreOptions::default().recipient(Recipient::new(server, World::Closed));
/// assert_eq!(session.restore(&seen, &to("files"))?, file);
/// assert_eq!(session.restore(&seen, &to("mail"))?, seen);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone)]
#[must_use]
pub struct Source {
    pub(crate) server: String,
    pub(crate) tool: String,
    pub(crate) keeps_markers: bool,
    /// JSON texts that the tool was sent.
    sent: Vec<SecretString>,
    /// Computed lazily, because it is needed only for a result that holds a new value.
    sent_text: OnceLock<SentText>,
}

impl Source {
    /// A tool of a server. The names are yours to choose.
    pub fn new(server: &str, tool: &str) -> Self {
        Self {
            server: server.into(),
            tool: tool.into(),
            keeps_markers: false,
            sent: Vec::new(),
            sent_text: OnceLock::new(),
        }
    }

    /// Adds JSON that was sent to the tool, as the tool received it.
    ///
    /// A value in that JSON gains no origin. Otherwise a caller could give any value an origin by
    /// having the tool echo it.
    pub fn answering(mut self, json: &str) -> Self {
        self.sent.push(json.into());
        self.sent_text = OnceLock::new();
        self
    }

    /// Treats the placeholders and blocked markers in the text as real, so that they are kept. Use
    /// it for a server that stores placeholders.
    pub fn keeping_markers(mut self) -> Self {
        self.keeps_markers = true;
        self
    }

    /// Where the tool was sent `value`, if it was.
    pub(crate) fn echo_of(&self, value: &str) -> Option<Echo> {
        self.sent_text.get_or_init(|| SentText::read(&self.sent)).find(value)
    }
}

impl fmt::Debug for Source {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut source = f.debug_struct("Source");
        source.field("server", &self.server).field("tool", &self.tool).finish_non_exhaustive()
    }
}
