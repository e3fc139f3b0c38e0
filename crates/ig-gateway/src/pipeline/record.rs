//! Charges an allowed call and records it in the audit log in one step, before it is sent to the
//! tool server.

use ig_store_traits::ChargeOutcome;

use super::approval::Cleared;
use super::budget::Bill;
use super::call::Call;
use super::capability::Bounded;
use super::intent::Intended;
use super::ladder::Admitted;
use super::provenance::Sourced;
use super::restore::Restored;
use super::route::Routed;
use crate::audit::Audit;
use crate::privacy::Redactor;
use crate::stores::Stores;
use crate::trace::{Stage, Trace};
use crate::verdict::Denial;

/// The proofs of all stages. `bill` also covers the caveats, and `cleared` covers the destinations
/// and the policy.
#[expect(dead_code, reason = "to have a proof is the check")]
pub(crate) struct Proofs<'a, R = Routed<'a>> {
    pub(super) admitted: Admitted,
    pub(crate) routed: R,
    pub(super) intended: Intended,
    pub(super) sourced: Sourced,
    pub(crate) restored: Restored<'a>,
    pub(super) bounded: Bounded,
    pub(crate) cleared: Cleared,
    pub(crate) bill: Bill,
}

/// A call that has passed every stage, is paid for, and is in the audit.
pub(crate) struct Recorded<'a>(Proofs<'a>);

impl<'a> Recorded<'a> {
    pub(crate) fn proofs(&self) -> &Proofs<'a> {
        &self.0
    }
}

/// Adds the call's price and, if they are kept, its arguments to the audit record, whatever the
/// stages decide.
pub(super) fn describe(call: &Call<'_>, redactor: &Redactor, trace: &mut Trace<'_>) {
    if call.request.is_charged() && call.request_state.is_none() {
        let price = call.rule.price_cents.unwrap_or_default();
        trace.event.price_cents = price.try_into().unwrap_or(i64::MAX);
    }
    if let Some(protector) = &call.controls.audit_arguments {
        trace.event.arguments = protector.arguments(redactor, call.request.arguments.as_object());
    }
}

pub(super) async fn allow<'a>(
    proofs: Proofs<'a>,
    stores: &Stores,
    audit: &Audit,
    trace: &mut Trace<'_>,
) -> Result<Recorded<'a>, Denial> {
    // The earlier stages can take seconds. If the store lost its data meanwhile, its budgets would
    // be full again.
    stores.watch.check_cached()?;
    let bill = &proofs.bill;
    let event = trace.decided("allow", "forwarded".into());
    match audit.charge_and_record(bill.charges(), bill.at, event).await? {
        ChargeOutcome::Charged => {
            // The store guards a charge with the mark that it last read. Since the check above,
            // that may have become the mark of a store that has lost data, so check again.
            stores.watch.check_cached()?;
            Ok(Recorded(proofs))
        }
        ChargeOutcome::Exhausted { position, resets_at } => {
            trace.enter(Stage::Budget);
            Err(bill.refusal(position, resets_at))
        }
    }
}
