//! Unpadded base64url that accepts what Go's reader accepts.

use alloc::{string::String, vec::Vec};

use base64::alphabet;
use base64::engine::{DecodePaddingMode, Engine, GeneralPurpose, GeneralPurposeConfig};

use crate::{Secret, Wipe};

const UNPADDED: GeneralPurposeConfig = GeneralPurposeConfig::new()
    .with_encode_padding(false)
    .with_decode_padding_mode(DecodePaddingMode::RequireNone)
    .with_decode_allow_trailing_bits(true);
const PADDED: GeneralPurposeConfig =
    UNPADDED.with_decode_padding_mode(DecodePaddingMode::RequireCanonical);

core::cfg_select! {
    // Detecting SIMD support at run time needs `std`.
    all(feature = "std", target_arch = "x86_64") => {
        fn url_safe() -> &'static impl Engine {
            static ENGINE: std::sync::OnceLock<base64::engine::Simd> = std::sync::OnceLock::new();
            ENGINE.get_or_init(|| base64::engine::Simd::url_safe(UNPADDED))
        }
    }
    _ => {
        fn url_safe() -> &'static impl Engine {
            static ENGINE: GeneralPurpose = GeneralPurpose::new(&alphabet::URL_SAFE, UNPADDED);
            &ENGINE
        }
    }
}

/// The text is not unpadded base64url. The error quotes none of it, as it may be a secret.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("not valid base64url")]
#[expect(
    clippy::exhaustive_structs,
    reason = "it must never say more, as the text may be a secret"
)]
pub struct InvalidBase64;

/// Encodes without padding.
pub fn encode(bytes: impl AsRef<[u8]>) -> String {
    url_safe().encode(bytes)
}

/// Decodes, skipping line breaks and ignoring unused trailing bits. Padding is refused.
///
/// # Errors
///
/// The text has padding, a character outside the alphabet, or an impossible length.
pub fn decode(text: impl AsRef<[u8]>) -> Result<Vec<u8>, InvalidBase64> {
    decode_with(url_safe(), text.as_ref()).ok_or(InvalidBase64)
}

pub(crate) fn decode_either_alphabet(text: &str) -> Option<Vec<u8>> {
    let config = if text.contains('=') { PADDED } else { UNPADDED };
    [alphabet::URL_SAFE, alphabet::STANDARD]
        .iter()
        .find_map(|alphabet| decode_with(&GeneralPurpose::new(alphabet, config), text.as_bytes()))
}

fn decode_with(engine: &impl Engine, text: &[u8]) -> Option<Vec<u8>> {
    if let Some(bytes) = decode_unbroken(engine, text) {
        return Some(bytes);
    }
    // Line breaks are rare, so they are looked for only after a failure.
    let mut joined = text.to_vec();
    joined.retain(|byte| !matches!(byte, b'\r' | b'\n'));
    decode_unbroken(engine, Secret::new(joined).expose())
}

fn decode_unbroken(engine: &impl Engine, text: &[u8]) -> Option<Vec<u8>> {
    let mut bytes = Vec::with_capacity(base64::decoded_len_estimate(text.len()));
    if engine.decode_vec(text, &mut bytes).is_err() {
        // A failed decode leaves partial output in the buffer, and that may be part of a secret.
        bytes.wipe();
        return None;
    }
    Some(bytes)
}
