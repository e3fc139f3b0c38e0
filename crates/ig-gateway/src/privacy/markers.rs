//! Keeps the gateway's own blocked markers from being treated as a server's literal text.

use ig_privacy::Session;

/// The session for a text in which the gateway has blocked one of its secrets.
///
/// The marker must remain a marker. If it were treated as literal text, a tool could write it back
/// over the secret.
pub(super) fn after_blocking(session: &Session) -> Session {
    match session.source() {
        Some(source) => session.with_source(source.clone().keeping_markers()),
        None => session.clone(),
    }
}
