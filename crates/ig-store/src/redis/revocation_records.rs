//! Revocations and kill switches as they are stored.

use ig_store_traits::{Revocation, StoreError, Target, UnixSeconds};

use super::format::decode;
use crate::target_columns::target_of;

/// A random value that distinguishes a write from an identical one made after the server lost data.
type Stamp = [u8; 16];

/// How much of a revocation's record identifies it: the format's number and the stamp.
pub(super) const PREFIX_LENGTH: usize = 1 + size_of::<Stamp>();

pub(super) fn stamp() -> Result<Stamp, StoreError> {
    let mut stamp = Stamp::default();
    getrandom::fill(&mut stamp).map_err(|error| StoreError::new(error.to_string()))?;
    Ok(stamp)
}

pub(super) fn revocation(record: &[u8]) -> Result<Revocation, StoreError> {
    let (_, id, tenant, reason, revoked_at): (Stamp, _, _, _, _) = decode(record)?;
    Ok(Revocation { id, tenant, reason, revoked_at: UnixSeconds(revoked_at) })
}

pub(super) fn target(name: &[u8]) -> Result<Target, StoreError> {
    let (tenant, agent): (String, String) = decode(name)?;
    Ok(target_of(tenant, agent))
}
