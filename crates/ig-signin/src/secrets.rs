//! Makes random secrets, and the hashes that stand for them.

use ig_core::system::{RandomError, random};
use ig_core::{base64url, crypto::sha256};

/// 256 unpredictable bits, as 43 characters that are safe in a URL and in a cookie.
pub(crate) fn random_text() -> Result<String, RandomError> {
    random::<32>().map(base64url::encode)
}

/// What is stored in place of a secret. It also makes any text fit to be a record's id.
pub(crate) fn digest(text: &str) -> String {
    base64url::encode(sha256(text.as_bytes()))
}
