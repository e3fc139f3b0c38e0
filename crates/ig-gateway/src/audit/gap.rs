//! Detects that the latest audit records are missing, and records the gap once a recovery has
//! accepted it.

use ig_client::AuditEvent;
use ig_store_traits::StoreError;

use super::{Audit, anchor::Anchor};

/// The `tool` of the record that a recovery leaves.
pub(super) const GAP: &str = "audit/gap";

impl Audit {
    /// Fails with a loss if the anchored record is gone.
    pub(crate) async fn check_anchor(&self) -> Result<(), StoreError> {
        match self.lost_anchor().await? {
            None => Ok(()),
            Some(position) => {
                Err(StoreError::loss(format_args!("audit record {position} is gone")))
            }
        }
    }

    /// The position of the anchored record, if it is gone.
    pub(crate) async fn lost_anchor(&self) -> Result<Option<u64>, StoreError> {
        self.lost(self.read_anchor()?.as_ref()).await
    }

    /// The position of `anchor`'s record, if it is missing and was not deleted by retention.
    pub(super) async fn lost(&self, anchor: Option<&Anchor>) -> Result<Option<u64>, StoreError> {
        let Some(anchor @ &Anchor { position, .. }) = anchor else { return Ok(None) };
        let is_kept = match self.record_at(position).await? {
            Some(record) => Anchor::of(&record) == *anchor,
            None => position <= self.start().await?.position,
        };
        Ok((!is_kept).then_some(position))
    }

    pub(crate) async fn record_gap(&self, cause: &str) -> Result<(), StoreError> {
        let mut event = AuditEvent::default();
        event.decision = "allow".into();
        event.tool = GAP.into();
        event.decided_by = "igctl".into();
        event.reason = format!("recovered from lost state: {cause}");
        if let Some(position) = self.lost_anchor().await? {
            event.reason += &format!("; records are missing, up to record {position} at least");
        }
        self.record(&mut event).await
    }
}
