//! An approval as it is stored: a format byte, then JSON.

use std::time::Duration;

use ig_client::{Approval, ApprovalStatus};
use ig_store_traits::{ApprovalState, ApprovalStore, StoreError, StoredApproval, UnixMillis};
use serde::{Deserialize, Serialize};

use crate::time;

const FORMAT: u8 = 1;

/// A request for approval, and the one call that it covers.
#[derive(Clone)]
pub(crate) struct ApprovalRecord {
    pub(crate) state: ApprovalState,
    pub(crate) expires_at: UnixMillis,
    pub(crate) details: ApprovalDetails,
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct ApprovalDetails {
    /// A hash of the caller, the tool and the arguments.
    pub(crate) call: String,
    /// The key by which a repeated call finds this approval. Release 0.1 did not store it.
    #[serde(default)]
    pub(crate) call_key: String,
    /// The person in whose name the call is made, if a provider vouches for one.
    #[serde(default)]
    pub(crate) person_id: Option<String>,
    /// The caller's placeholder scope.
    #[serde(default)]
    pub(crate) scope: Option<String>,
    /// How many milliseconds there are to decide, and then to use the decision.
    pub(crate) lifetime: u64,
    pub(crate) approval: Approval,
}

impl ApprovalRecord {
    pub(crate) async fn find(
        store: &dyn ApprovalStore,
        id: &str,
    ) -> Result<Option<Self>, StoreError> {
        store.approval(id).await?.as_ref().map(Self::read).transpose()
    }

    pub(crate) fn read(stored: &StoredApproval) -> Result<Self, StoreError> {
        let details =
            stored.record.strip_prefix(&[FORMAT]).and_then(|it| serde_json::from_slice(it).ok());
        let damaged = || StoreError::new("an approval is damaged, or of a newer format");
        let details = details.ok_or_else(|| damaged().before_write())?;
        Ok(Self { state: stored.state, expires_at: stored.expires_at, details })
    }

    pub(crate) fn stored(&self) -> Result<StoredApproval, StoreError> {
        let mut record = vec![FORMAT];
        serde_json::to_writer(&mut record, &self.details).map_err(StoreError::new)?;
        let Approval { pending_id, tenant, agent_id, .. } = &self.details.approval;
        Ok(StoredApproval {
            id: pending_id.clone(),
            tenant: tenant.clone(),
            agent: agent_id.clone(),
            state: self.state,
            expires_at: self.expires_at,
            record,
        })
    }

    /// Stores it in `state`, unless someone else has changed its state since it was read.
    pub(crate) async fn advance(
        &mut self,
        store: &dyn ApprovalStore,
        state: ApprovalState,
    ) -> Result<bool, StoreError> {
        let before = std::mem::replace(&mut self.state, state);
        store.replace_approval(self.stored()?, before).await
    }

    /// Restarts the approval's lifetime at `now`.
    pub(crate) fn extend_from(&mut self, now: UnixMillis) {
        self.expires_at = now.saturating_add(Duration::from_millis(self.details.lifetime));
    }

    pub(crate) fn status(&self) -> ApprovalStatus {
        match self.state {
            ApprovalState::Rejected => ApprovalStatus::Rejected,
            ApprovalState::Used => ApprovalStatus::Approved,
            _ if self.expires_at <= time::now() => ApprovalStatus::Timeout,
            ApprovalState::Pending => ApprovalStatus::Pending,
            ApprovalState::Approved => ApprovalStatus::Approved,
            _ => ApprovalStatus::Rejected,
        }
    }

    /// Whether it is pending, or granted and not yet used.
    pub(crate) fn is_live(&self) -> bool {
        self.state != ApprovalState::Used
            && matches!(self.status(), ApprovalStatus::Pending | ApprovalStatus::Approved)
    }

    /// Whether a repeated call gets this approval instead of a new one. A rejection lasts as long
    /// as an approval would, so that an agent cannot simply ask again.
    pub(crate) fn answers_a_repeat(&self) -> bool {
        self.is_live() || (self.state == ApprovalState::Rejected && self.expires_at > time::now())
    }

    /// As the admin API shows it.
    pub(crate) fn into_approval(self) -> Approval {
        let status = self.status();
        let mut approval = self.details.approval;
        approval.status = status;
        approval.used = self.state == ApprovalState::Used;
        approval.expires_at = time::rfc_3339(self.expires_at).unwrap_or_default();
        approval
    }
}
