use crate::{Page, StoreError, async_trait};

/// Holds the calls that need a person's approval.
#[async_trait]
pub trait ApprovalStore: Send + Sync {
    /// Stores a new approval, unless its agent already has `most` that are pending and have not
    /// expired by `now`. Returns whether it did.
    async fn add_approval(
        &self,
        approval: StoredApproval,
        most: u32,
        now: i64,
    ) -> Result<bool, StoreError>;

    /// The approval with this id.
    async fn approval(&self, id: &str) -> Result<Option<StoredApproval>, StoreError>;

    /// Its state and its expiry alone. A call that is held asks for them often.
    async fn approval_state(&self, id: &str) -> Result<Option<(ApprovalState, i64)>, StoreError>;

    /// Replaces the approval with the same id, if its state is `expected`. Returns whether it did.
    ///
    /// # Atomicity
    ///
    /// The test and the write must be one step, or one approval can let two calls through.
    async fn replace_approval(
        &self,
        approval: StoredApproval,
        expected: ApprovalState,
    ) -> Result<bool, StoreError>;

    /// The approvals of `tenant` in `state`, newest first. `None` means any.
    async fn approvals(
        &self,
        tenant: Option<&str>,
        state: Option<ApprovalState>,
        page: Page,
    ) -> Result<Vec<StoredApproval>, StoreError>;

    /// Deletes those, in any state, that expired earlier than `before`, in Unix milliseconds.
    async fn sweep_approvals(&self, before: i64) -> Result<(), StoreError>;
}

/// One call's approval.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct StoredApproval {
    /// A random name.
    pub id: String,
    /// The caller's tenant.
    pub tenant: String,
    /// The caller.
    pub agent: String,
    /// How far it has come.
    pub state: ApprovalState,
    /// From when it can be neither decided nor used, in Unix milliseconds.
    pub expires_at: i64,
    /// The rest.
    pub record: Vec<u8>,
}

/// How far an approval has come. The numbers are for storing it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ApprovalState {
    /// Nobody has decided.
    Pending = 0,
    /// The call may run.
    Approved = 1,
    /// The call may not run.
    Rejected = 2,
    /// It was approved, and the call has gone on.
    Used = 3,
}

impl ApprovalState {
    /// The state that has this number.
    pub fn from_number(number: u8) -> Option<Self> {
        let all = [Self::Pending, Self::Approved, Self::Rejected, Self::Used];
        all.into_iter().find(|state| *state as u8 == number)
    }
}
