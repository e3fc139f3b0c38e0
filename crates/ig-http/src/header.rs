use bytes::Bytes;
use http::HeaderValue;
use ig_core::SecretString;

use crate::error::InvalidInput;

/// Common firewalls refuse a request that has no `User-Agent`.
pub(crate) const DEFAULT_USER_AGENT: HeaderValue =
    HeaderValue::from_static(concat!("ig-http/", env!("CARGO_PKG_VERSION")));

/// Makes a header value that is hidden from `Debug`, and wiped when its last clone is dropped.
///
/// # Errors
///
/// Fails if the value holds a control character.
pub fn secret_header(value: SecretString) -> Result<HeaderValue, InvalidInput> {
    let bytes = Bytes::from_owner(WipedOnDrop(value));
    let mut value = HeaderValue::from_maybe_shared(bytes)
        .map_err(|_| InvalidInput("the credential holds a control character".into()))?;
    value.set_sensitive(true);
    Ok(value)
}

struct WipedOnDrop(SecretString);

impl AsRef<[u8]> for WipedOnDrop {
    fn as_ref(&self) -> &[u8] {
        self.0.expose().as_bytes()
    }
}
