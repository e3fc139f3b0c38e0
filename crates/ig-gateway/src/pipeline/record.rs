//! Charges an allowed call and puts it in the audit, in one step, before the tool server hears of it.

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

/// One from each stage. `bill` stands for the caveats too, and `cleared` for the destinations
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

/// Adds what the settings say of the call to its record, whatever the stages decide.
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
    // The earlier stages can take seconds, and a store that was lost meanwhile has whole budgets.
    stores.watch.check_cached()?;
    let bill = &proofs.bill;
    let event = trace.decided("allow", "forwarded".into());
    match audit.charge_and_record(bill.charges(), bill.at, event).await? {
        ChargeOutcome::Charged => {
            // A store guards a charge by the mark that it last read, which may since the check above
            // have become that of the lost store.
            stores.watch.check_cached()?;
            Ok(Recorded(proofs))
        }
        ChargeOutcome::Exhausted { position, resets_at } => {
            trace.enter(Stage::Budget);
            Err(bill.refusal(position, resets_at))
        }
    }
}
