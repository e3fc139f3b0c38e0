//! Puts an allowed call in the audit, before the tool server hears of it.

use super::approval::Cleared;
use super::budget::{self, Charged};
use super::capability::Bounded;
use super::intent::Intended;
use super::ladder::Admitted;
use super::provenance::Sourced;
use super::restore::Restored;
use super::route::Routed;
use super::{Call, Trace};

use crate::verdict::Denial;

/// One from each stage. `charged` stands for the caveats too, and `cleared` for the policy.
#[expect(dead_code, reason = "to have a proof is the check")]
pub(super) struct Proofs<'a> {
    pub(super) admitted: Admitted,
    pub(super) routed: Routed<'a>,
    pub(super) intended: Intended,
    pub(super) sourced: Sourced,
    pub(super) restored: Restored<'a>,
    pub(super) bounded: Bounded,
    pub(super) cleared: Cleared,
    pub(super) charged: Charged,
}

/// A call that has passed every stage, and is in the audit.
pub(super) struct Recorded<'a>(Proofs<'a>);

impl<'a> Recorded<'a> {
    pub(super) fn proofs(&self) -> &Proofs<'a> {
        &self.0
    }
}

pub(super) async fn allow<'a>(
    call: &Call<'a>,
    proofs: Proofs<'a>,
    trace: &mut Trace<'_>,
) -> Result<Recorded<'a>, Denial> {
    if let Err(error) = trace.record(&call.pipeline.audit, "allow", "forwarded").await {
        budget::refund(call.pipeline, &proofs.charged).await;
        return Err(error.into());
    }
    Ok(Recorded(proofs))
}
