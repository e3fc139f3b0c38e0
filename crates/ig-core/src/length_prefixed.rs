//! Length-prefixed encoding, which keeps different sequences of fields from having the same bytes.

use alloc::vec::Vec;

/// A field's length does not fit in its prefix.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("a field is 4 GiB or longer")]
#[expect(clippy::exhaustive_structs, reason = "there is one way to fail")]
pub struct FieldTooLong;

/// Appends the length of `field` as four big-endian bytes, then `field`.
///
/// # Errors
///
/// The field is 4 GiB or longer.
#[inline]
pub fn push(out: &mut Vec<u8>, field: &[u8]) -> Result<(), FieldTooLong> {
    let len = u32::try_from(field.len()).map_err(|_| FieldTooLong)?;
    out.extend_from_slice(&len.to_be_bytes());
    out.extend_from_slice(field);
    Ok(())
}
