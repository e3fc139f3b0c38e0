use ig_core::SecretString;
use ig_mcp::client::{LoginNeeded, UpstreamError};

/// What an [`Access`](crate::Access) needs from the program that owns it.
pub trait AccessObserver: Send + Sync {
    /// How to log in to this account, such as a command or a link.
    fn how_to_log_in(&self) -> LoginNeeded;

    /// Cleans the text of a failure, which may name a URL that has the server's path in it.
    fn redact(&self, text: &str) -> String {
        text.into()
    }

    /// This token is about to be sent for the first time. A server might repeat it in a reply.
    ///
    /// # Errors
    ///
    /// An error keeps the token from being used.
    fn will_send(&self, _token: &SecretString) -> Result<(), UpstreamError> {
        Ok(())
    }
}
