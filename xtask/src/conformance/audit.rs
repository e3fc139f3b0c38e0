//! The suite of audit records: the bytes that the Go gateway hashes.

use anyhow::Result;
use ig_client::AuditEvent;
use sha2::{Digest, Sha256};

use super::case::{Case, Comparison};

pub(super) fn audit_chain(case: Case<'_>) -> Result<Comparison> {
    let canonical = case.read::<AuditEvent>("event")?.to_json();
    // Our own chain is keyed. Go's hash shows that a Go verifier can follow our records.
    let hash = Sha256::new().chain_update(case.text("prev_hash")?).chain_update(&canonical);
    let recorded = case.expected();
    Ok(Comparison::of("canonical", String::from_utf8(recorded.hex("canonical_hex")?)?, canonical)
        .and("hash", recorded.text("hash")?, hex::encode(hash.finalize())))
}
