//! What the fuzz targets share.

use ig_core::MasterKey;
use serde_json::Value;

/// The key of everything that the targets and their seeds sign.
pub fn key() -> MasterKey {
    MasterKey::from_bytes(&[1; 32]).unwrap()
}

/// What another parser makes of `json`. `None` if it is deeper than that one reads, or uses the key
/// that it reserves.
pub fn second_opinion(json: &[u8]) -> Option<serde_json::Result<Value>> {
    let read = serde_json::from_slice::<Value>(json);
    let is_too_deep = read.as_ref().is_err_and(|it| it.to_string().starts_with("recursion limit"));
    (!is_too_deep && !String::from_utf8_lossy(json).contains("$serde_json")).then_some(read)
}
