//! Charges a call to every `max_calls` caveat. It comes last, so that a refused call spends nothing.

use ig_capability::Quota;
use ig_core::ErrorCode;
use ig_store_traits::{Charge, ChargeOutcome};

use super::{Pipeline, provenance::Sourced};
use crate::{request::ToolCall, verdict::Denial};

/// A call that has passed every stage and is paid for.
pub(crate) struct Charged<'a> {
    call: ToolCall<'a>,
    charges: Vec<Charge>,
}

impl<'a> Charged<'a> {
    pub(crate) fn call(&self) -> &ToolCall<'a> {
        &self.call
    }
}

pub(super) async fn charge<'a>(
    pipeline: &Pipeline,
    sourced: Sourced<'a>,
) -> Result<Charged<'a>, Denial> {
    let (call, budgets) = sourced.into_permitted().into_parts();
    let charges: Vec<_> = budgets
        .iter()
        .map(|&Quota { counter, limit, expires_at, .. }| Charge { counter, limit, expires_at })
        .collect();
    if !charges.is_empty()
        && let ChargeOutcome::Exhausted { position } =
            pipeline.stores.counters.charge(&charges).await?
    {
        let detail = budgets.get(position).map(|quota| {
            format!(" ({} > {}) in {quota}", quota.limit.saturating_add(1), quota.limit)
        });
        let reason = format_args!("max_calls exceeded{}", detail.unwrap_or_default());
        return Err(Denial::refused(ErrorCode::Budget, reason));
    }
    Ok(Charged { call, charges })
}

/// Gives back what a call paid, when it is certain that the tool server never got it.
pub(super) async fn refund(pipeline: &Pipeline, Charged { charges, .. }: Charged<'_>) {
    if !charges.is_empty()
        && let Err(error) = pipeline.stores.counters.refund(&charges).await
    {
        tracing::error!("a call that was never sent stays charged: {error}");
    }
}
