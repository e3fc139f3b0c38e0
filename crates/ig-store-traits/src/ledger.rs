use crate::{AuditStore, Charge, ChargeOutcome, CounterStore, Sealer};
use crate::{StoreError, UnixMillis, async_trait};

/// Counters and an audit chain in one store, which can charge a call and record it in one step.
///
/// # Wrapping a store
///
/// The method has no default, so that a wrapper cannot lose atomicity by accident. Forward the call
/// to the inner store. A store without transactions can call [`charge_then_append`].
///
/// # Errors
///
/// A method fails only when the store is unavailable. An exhausted counter is a normal result.
///
/// # Examples
///
/// ```
/// use ig_store_traits::{AuditRecord, AuditStore, Charge, ChargeOutcome, Ledger};
/// use ig_store_traits::{Sealer, UnixMillis};
///
/// # pollster::block_on(async {
/// # let store = ig_store::InMemoryStore::default();
/// let once = [Charge { counter: [7; 32], amount: 1, limit: 1, window: None, expires_at: None }];
/// for is_first in [true, false] {
///     let seal: Sealer = Box::new(|position, _| {
///         (AuditRecord { position, event: "{}".into(), seal: Vec::new() }, Vec::new())
///     });
///     let outcome = store.charge_and_append(&once, UnixMillis(0), seal).await?;
///     assert_eq!(outcome == ChargeOutcome::Charged, is_first);
/// }
/// assert_eq!(store.audit_head().await?.position, 1);
/// # Ok::<(), ig_store_traits::StoreError>(()) }).unwrap();
/// ```
#[async_trait]
pub trait Ledger: CounterStore + AuditStore {
    /// As [`charge`](CounterStore::charge) and, only if that goes through,
    /// [`append_audit`](AuditStore::append_audit).
    ///
    /// # Atomicity
    ///
    /// Do both in one transaction. Otherwise a crash can leave a call charged and not recorded.
    async fn charge_and_append(
        &self,
        charges: &[Charge],
        now: UnixMillis,
        seal: Sealer,
    ) -> Result<ChargeOutcome, StoreError>;
}

/// [`Ledger::charge_and_append`] in two steps, for when the counters are in another store.
///
/// # Errors
///
/// Either store fails. If the append does, the charge is taken back as far as possible.
pub async fn charge_then_append(
    audit: &(impl AuditStore + ?Sized),
    counters: &dyn CounterStore,
    charges: &[Charge],
    now: UnixMillis,
    seal: Sealer,
) -> Result<ChargeOutcome, StoreError> {
    if charges.is_empty() {
        return audit.append_audit(seal).await.map(|()| ChargeOutcome::Charged);
    }
    let outcome = counters.charge(charges, now).await?;
    if outcome == ChargeOutcome::Charged
        && let Err(error) = audit.append_audit(seal).await
    {
        return match counters.refund(charges, now).await {
            Ok(()) => Err(error),
            // This errs on the safe side: the budget stays spent.
            Err(_) => Err(error.after_write()),
        };
    }
    Ok(outcome)
}
