//! A scope's file: its first position, then unless it is cleared, its expiry and each record
//! behind its length. Numbers are 8 bytes, big-endian.

use std::{fs, io, path::Path};

use ig_store_traits::VaultLog;

pub(crate) fn load(path: &Path) -> io::Result<VaultLog> {
    match fs::read(path) {
        Ok(bytes) => decode(&bytes).ok_or_else(|| io::Error::other("a scope's file is damaged")),
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(VaultLog::default()),
        Err(error) => Err(error),
    }
}

/// The rename lets a reader do without the lock: it sees the old file or the new one.
pub(crate) fn save(path: &Path, log: &VaultLog) -> io::Result<()> {
    let mut bytes = log.held.start.to_be_bytes().to_vec();
    bytes.extend(log.expires_at.iter().flat_map(|at| at.to_be_bytes()));
    for record in &log.records {
        bytes.extend((record.len() as u64).to_be_bytes());
        bytes.extend(record);
    }
    let draft = path.with_extension("draft");
    fs::write(&draft, bytes)?;
    fs::rename(draft, path)
}

fn decode(mut bytes: &[u8]) -> Option<VaultLog> {
    let start = u64::from_be_bytes(number(&mut bytes)?);
    let expires_at = number(&mut bytes).map(i64::from_be_bytes);
    let mut records = Vec::new();
    while !bytes.is_empty() {
        let length = u64::from_be_bytes(number(&mut bytes)?).try_into().ok()?;
        records.push(bytes.split_off(..length)?.to_vec());
    }
    Some(VaultLog { held: start..start.checked_add(records.len() as u64)?, records, expires_at })
}

fn number(bytes: &mut &[u8]) -> Option<[u8; 8]> {
    bytes.split_off(..8)?.try_into().ok()
}
