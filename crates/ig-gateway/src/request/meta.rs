//! The keys of `_meta` that are the gateway's own.

/// Why a call was refused, in its result.
pub(crate) const DENIAL: &str = "dev.intentgate/denial";
/// The user's prompt, from a client that cannot set headers.
pub(crate) const PROMPT: &str = "dev.intentgate/prompt";
/// The approval that a repeated call was given.
pub(crate) const APPROVAL: &str = "dev.intentgate/approvalId";
/// The key under which a modern client is asked to open the link that connects an account.
pub(crate) const CONNECT: &str = "dev.intentgate/connect";

/// Whether `key` is reserved for the gateway. Such keys are never passed to or from a server.
pub(crate) fn is_own(key: &str) -> bool {
    key.starts_with("dev.intentgate/")
}
