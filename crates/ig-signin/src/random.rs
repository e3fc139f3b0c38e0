use ig_core::base64url;
use ig_core::system::{RandomError, random};

/// 256 unpredictable bits, as 43 characters that are safe in a URL and in a cookie.
pub(crate) fn random_text() -> Result<String, RandomError> {
    random::<32>().map(base64url::encode)
}
