use ig_core::SecretString;
use ig_mcp::client::{LoginNeeded, UpstreamError};

/// What an [`Access`](crate::Access) needs from the program that owns it.
pub trait AccessObserver: Send + Sync {
    /// How to log in to this account, such as a command or a link.
    fn how_to_log_in(&self) -> LoginNeeded;

    /// Redacts an error message, which may quote a URL that includes the server's path.
    fn redact(&self, text: &str) -> String {
        text.into()
    }

    /// Called before a token is sent for the first time, so that it can be blocked if a server
    /// repeats it in a reply.
    ///
    /// # Errors
    ///
    /// An error keeps the token from being used.
    fn will_send(&self, _token: &SecretString) -> Result<(), UpstreamError> {
        Ok(())
    }
}
