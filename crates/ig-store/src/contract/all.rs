use ig_store_traits::{ApprovalStore, Ledger, MemoryBackend, PinStore};
use ig_store_traits::{RecordStore, RevocationStore, StepUpStore, VaultStore};

use super::{Violation, approvals, audit, audited_charges, counters};
use super::{memory, pins, records, revocations, step_ups, vault};

/// Runs every check but the optional [`marks`](super::marks()), and stops at the first violation.
///
/// # Errors
///
/// Returns the first violation of the contract.
///
/// # Examples
///
/// ```no_run
/// use ig_store::{SqliteStore, contract};
///
/// let folder = tempfile::tempdir()?;
/// let open = || SqliteStore::open(folder.path().join("state.db"));
/// pollster::block_on(contract::all(&open()?, &open()?))?;
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub async fn all<S>(a: &S, b: &S) -> Result<(), Violation>
where
    S: ApprovalStore + Ledger + MemoryBackend,
    S: PinStore + RecordStore + RevocationStore + StepUpStore + VaultStore,
{
    approvals(a, b).await?;
    audit(a, b).await?;
    counters(a, b).await?;
    audited_charges(a, b).await?;
    memory(a, b).await?;
    pins(a, b).await?;
    records(a, b).await?;
    revocations(a, b).await?;
    step_ups(a, b).await?;
    vault(a, b).await
}
