use crate::{Page, StoreError, UnixMillis, async_trait};

/// Holds the calls that need a person's approval.
///
/// # Errors
///
/// A method fails only when the store is unavailable, or when an id is added twice. An unknown id,
/// a full queue and an unexpected state are normal results.
///
/// # Examples
///
/// ```
/// use ig_store_traits::{ApprovalState, ApprovalStore, StoredApproval, UnixMillis};
///
/// # pollster::block_on(async {
/// # let store = ig_store::InMemoryStore::default();
/// let asked = StoredApproval {
///     id: "7f3a".into(),
///     tenant: "acme".into(),
///     agent: "bot".into(),
///     state: ApprovalState::Pending,
///     expires_at: UnixMillis(300_000),
///     record: Vec::new(),
/// };
/// assert!(store.add_approval(asked.clone(), 10, UnixMillis(0)).await?);
///
/// // Of two people who decide, the first wins.
/// let approved = StoredApproval { state: ApprovalState::Approved, ..asked };
/// assert!(store.replace_approval(approved.clone(), ApprovalState::Pending).await?);
/// assert!(!store.replace_approval(approved, ApprovalState::Pending).await?);
/// # Ok::<(), ig_store_traits::StoreError>(()) }).unwrap();
/// ```
#[async_trait]
pub trait ApprovalStore: Send + Sync {
    /// Stores a new approval, and returns whether it did. It does not if the agent already has
    /// `most` pending approvals that have not expired by `now`.
    async fn add_approval(
        &self,
        approval: StoredApproval,
        most: u32,
        now: UnixMillis,
    ) -> Result<bool, StoreError>;

    /// The approval with this id.
    async fn approval(&self, id: &str) -> Result<Option<StoredApproval>, StoreError>;

    /// Returns only an approval's state and expiry. Calls on hold poll this often.
    async fn approval_state(
        &self,
        id: &str,
    ) -> Result<Option<(ApprovalState, UnixMillis)>, StoreError>;

    /// Replaces the approval with the same id, if its state is `expected`. Returns whether it did.
    ///
    /// # Atomicity
    ///
    /// The comparison and the write must be atomic, or one approval could let two calls through.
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

    /// Deletes those, in any state, that expired earlier than `before`.
    async fn sweep_approvals(&self, before: UnixMillis) -> Result<(), StoreError>;
}

/// One call's approval.
#[derive(Clone, Debug, PartialEq, Eq)]
#[expect(clippy::exhaustive_structs, reason = "a store must keep every field")]
pub struct StoredApproval {
    /// A random name.
    pub id: String,
    /// The caller's tenant.
    pub tenant: String,
    /// The caller.
    pub agent: String,
    /// The current state.
    pub state: ApprovalState,
    /// When it expires. After that it can be neither decided nor used.
    pub expires_at: UnixMillis,
    /// The remaining fields, serialized by the caller.
    pub record: Vec<u8>,
}

/// The state of an approval. The discriminants are the values to store.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ApprovalState {
    /// Nobody has decided.
    Pending = 0,
    /// The call may run.
    Approved = 1,
    /// The call may not run.
    Rejected = 2,
    /// The approval has been used to run the call.
    Used = 3,
}

impl ApprovalState {
    /// The state that has this number.
    pub fn from_number(number: u8) -> Option<Self> {
        let all = [Self::Pending, Self::Approved, Self::Rejected, Self::Used];
        all.into_iter().find(|state| *state as u8 == number)
    }
}
