//! Restores a call's arguments. When the gateway is not enforcing, it also records each missing
//! grant.

use ig_client::Need;
use ig_privacy::Grant;

use super::call::Call;
use super::restore::{Restored, Restorer};
use crate::controls::Mode;
use crate::trace::Trace;
use crate::verdict::Denial;

pub(super) async fn restore<'a>(
    restorer: &Restorer<'_>,
    call: &Call<'a>,
    trace: &mut Trace<'_>,
) -> Result<Restored<'a>, Denial> {
    if call.controls.mode == Mode::Enforce {
        return restorer.arguments(call, trace).await;
    }
    Box::pin(restore_with_what_is_missing(restorer, call.clone(), trace)).await
}

/// Adds one grant at a time, so that it reports only those that the call needs. No grant can
/// restore a secret.
async fn restore_with_what_is_missing<'a>(
    restorer: &Restorer<'_>,
    mut call: Call<'a>,
    trace: &mut Trace<'_>,
) -> Result<Restored<'a>, Denial> {
    loop {
        let denial = match restorer.arguments(&call, trace).await {
            Ok(restored) => return Ok(restored),
            Err(denial) => denial,
        };
        let [Need::Grant(name)] = denial.needs() else { return Err(denial) };
        let grant = name.parse::<Grant>().ok().filter(|grant| !call.rule.grants.contains(grant));
        let Some(grant) = grant else { return Err(denial) };
        call.rule.grants.push(grant);
        trace.record_reason_as(format!("the tool has no grant for {name}"));
        trace.object(call.controls.mode, denial)?;
    }
}
