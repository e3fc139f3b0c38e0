//! What a call costs. It is charged last, so that a refused call spends nothing.

use ig_guard::steps;
use ig_store_traits::{Charge, ChargeOutcome, CounterStore, UnixMillis};

use super::approval::{self, Cleared};
use super::call::Call;
use super::capability::Permitted;
use crate::controls::Probe;
use crate::request_state;
use crate::time;
use crate::verdict::Denial;

/// What the call must pay. It is charged together with its audit record.
pub(crate) struct Bill {
    /// The token's budgets, or else the single use of the `requestState`, followed by the single
    /// use of the approval.
    due: steps::Bill,
    has_request_state: bool,
    pub(super) at: UnixMillis,
}

pub(super) fn bill(call: &Call<'_>, permitted: Permitted, cleared: &Cleared) -> Bill {
    let mut due = steps::Bill::default();
    if let Some(request_state) = &call.request_state {
        // The call paid its budgets when it began.
        due.push(request_state.single_use());
    } else if call.request.is_charged() {
        due = permitted.into_bill();
    }
    if let Some(approval) = cleared.single_use() {
        due.push(approval);
    }
    Bill { due, has_request_state: call.request_state.is_some(), at: time::now() }
}

impl Bill {
    pub(super) fn charges(&self) -> &[Charge] {
        self.due.charges()
    }

    /// Refuses the call if it would exceed a budget. Nothing is charged.
    pub(super) async fn require_room(&self, probe: &Probe<'_>) -> Result<(), Denial> {
        match probe.charge(self.charges(), self.at).await? {
            ChargeOutcome::Charged => Ok(()),
            ChargeOutcome::Exhausted { position, resets_at } => {
                Err(self.refusal(position, resets_at))
            }
        }
    }

    /// Gives back what the call paid, when it is certain that the tool server never got it.
    pub(crate) async fn refund(&self, counters: &dyn CounterStore) {
        if let Err(error) = self.due.refund(counters, self.at).await {
            tracing::error!("cannot refund the budget of a call that was never sent: {error}");
        }
    }

    /// The denial for when the charge at `position` exceeds its limit.
    pub(super) fn refusal(&self, position: usize, resets_at: Option<UnixMillis>) -> Denial {
        match self.due.refusal(position, resets_at, self.at) {
            Some(over_budget) => over_budget.into(),
            None if self.has_request_state && position == 0 => {
                request_state::refuse("has been used")
            }
            None => approval::already_used(),
        }
    }
}
