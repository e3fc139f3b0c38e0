use std::fmt;
use std::sync::Arc;

use super::json_stream::JsonStream;
use super::text_stream::{PartRestorer, TextStream};
use crate::loose::SPELLING_LIMIT;
use crate::vault::Scope;
use crate::{Policy, RestoreOptions, Withheld};

/// Restores streamed text or JSON, and never outputs a partial placeholder.
///
/// The returned pieces, followed by the result of [`flush`](Self::flush), equal what
/// [`Session::restore`](crate::Session::restore) returns for the whole text. A stream cannot
/// retract output, so it keeps a placeholder where `restore` would fail.
///
/// ```
/// use ig_privacy::{Privacy, RestoreOptions};
///
/// let session = Privacy::new()?.session("chat");
/// session.protect_sync("ines@fernmail.net")?;
///
/// let mut stream = session.stream_restorer(RestoreOptions::trusted());
/// assert_eq!(stream.push("Write to EMA"), "Write to ");
/// assert_eq!(stream.push("IL_1"), "");
/// assert_eq!(stream.flush(), "ines@fernmail.net");
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct StreamRestorer {
    restorer: PartRestorer,
    mode: StreamMode,
}

enum StreamMode {
    Text(TextStream),
    Json(JsonStream),
}

impl StreamRestorer {
    /// A stream of text never holds back this many bytes. With
    /// [`outside_links`](RestoreOptions::outside_links), it also holds a placeholder until the word
    /// after it ends, for about 400 bytes at most.
    pub const HOLD_BACK_LIMIT: usize = SPELLING_LIMIT;

    pub(crate) fn new(scope: Arc<Scope>, policy: Policy, options: RestoreOptions) -> Self {
        let mut options = match options.withheld {
            Withheld::Refuse => options.withheld(Withheld::Keep),
            _ => options,
        };
        // A single piece does not show a value's position in its argument, which a recipient needs.
        options.recipient = None;
        let mode = StreamMode::Text(TextStream::default());
        let links = options.link_guard();
        Self { restorer: PartRestorer { scope, policy, options, links }, mode }
    }

    pub(crate) fn for_json(self) -> Self {
        Self { mode: StreamMode::Json(JsonStream::default()), ..self }
    }

    /// Says whether a stream of text escapes its values from now on, as a JSON string would.
    ///
    /// It is for a text that looks like JSON, and may still be rendered as Markdown.
    pub fn escape_values(&mut self, escapes: bool) {
        self.restorer.options.escapes_values = escapes && matches!(self.mode, StreamMode::Text(_));
    }

    /// Takes the next piece, and returns the output that later pieces can no longer change.
    #[must_use]
    pub fn push(&mut self, piece: &str) -> String {
        match &mut self.mode {
            StreamMode::Text(stream) => stream.push(piece, &mut self.restorer),
            StreamMode::Json(stream) => stream.push(piece, &mut self.restorer),
        }
    }

    /// Ends the text, and returns what was held back. The next piece starts a new text.
    #[must_use]
    pub fn flush(&mut self) -> String {
        let held = self.end_part();
        self.restorer.links = self.restorer.options.link_guard();
        held
    }

    /// As [`flush`](Self::flush), for a message whose parts are shown together. A link that this part
    /// leaves open is still open in the next.
    #[must_use]
    pub fn end_part(&mut self) -> String {
        match &mut self.mode {
            StreamMode::Text(stream) => stream.flush(&mut self.restorer),
            StreamMode::Json(stream) => stream.flush(),
        }
    }
}

impl fmt::Debug for StreamRestorer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let options = &self.restorer.options;
        f.debug_struct("StreamRestorer").field("options", options).finish_non_exhaustive()
    }
}
