//! Charges a call to every caveat that counts. It comes last, so that a refused call spends nothing.

use ig_capability::{Quota, QuotaKind};
use ig_core::{ErrorCode, system};
use ig_store_traits::{Charge, ChargeOutcome};

use super::ticket::{self, Ticket};
use super::{Call, Pipeline, capability::Permitted};
use crate::verdict::Denial;

const MINUTE: i64 = 60_000;

/// The call is paid for.
pub(super) struct Charged {
    charges: Vec<Charge>,
    at: i64,
}

pub(super) async fn charge(call: &Call<'_>, permitted: Permitted) -> Result<Charged, Denial> {
    let (mut quotas, now) = (permitted.into_quotas(), system::unix_millis());
    quotas.retain(|_| call.ticket.is_none() && call.request.kind.is_charged());
    let charge = |&(Quota { kind, counter, limit, expires_at, .. }, amount): &(Quota, u64)| {
        let window = (kind != QuotaKind::Calls).then_some(MINUTE);
        Charge { counter, amount, limit, window, expires_at }
    };
    let charges: Vec<_> =
        quotas.iter().map(charge).chain(call.ticket.as_ref().map(Ticket::single_use)).collect();
    if !charges.is_empty()
        && let ChargeOutcome::Exhausted { position, resets_at } =
            call.pipeline.stores.counters.charge(&charges, now).await?
    {
        let Some(reason) = quotas.get(position).map(exceeded) else {
            return Err(ticket::refuse("has been used"));
        };
        return Err(Denial::refused_for(seconds_until(resets_at, now), ErrorCode::Budget, reason));
    }
    Ok(Charged { charges, at: now })
}

fn exceeded((quota @ Quota { limit, .. }, amount): &(Quota, u64)) -> String {
    match quota.kind {
        QuotaKind::Calls => {
            format!("max_calls exceeded ({} > {limit}) in {quota}", limit.saturating_add(1))
        }
        QuotaKind::CallsPerMinute => {
            format!("rate_limit exceeded ({limit} calls a minute) in {quota}")
        }
        QuotaKind::CentsPerMinute => {
            format!(
                "max_cost exceeded ({limit} cents a minute, and this call costs {amount}) in {quota}"
            )
        }
    }
}

/// Rounds up, so that a caller who waits this long finds room.
pub(super) fn seconds_until(time: Option<i64>, now: i64) -> Option<u64> {
    time.map(|time| time.saturating_sub(now).max(1).cast_unsigned().div_ceil(1000))
}

/// Gives back what a call paid, when it is certain that the tool server never got it.
pub(super) async fn refund(pipeline: &Pipeline, Charged { charges, at }: &Charged) {
    if !charges.is_empty()
        && let Err(error) = pipeline.stores.counters.refund(charges, *at).await
    {
        tracing::error!("a call that was never sent stays charged: {error}");
    }
}
