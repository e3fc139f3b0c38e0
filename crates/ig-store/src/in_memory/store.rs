use std::collections::{BTreeMap, HashMap, VecDeque};
use std::fmt;
use std::sync::Mutex;

use ig_store_traits::{AuditHead, AuditRecord, Count, KillSwitch, Page, Revocation};
use ig_store_traits::{ScopeId, StoredApproval, StoredRecord, UnixMillis, UnixSeconds, VaultLog};

/// Keeps a gateway's state in memory for the life of the process. It needs no runtime.
///
/// It also holds a vault. For agent memory, use `InMemoryBackend` in `ig-provenance`.
///
/// ```
/// use ig_store::InMemoryStore;
/// use ig_store_traits::RevocationStore;
///
/// let store = InMemoryStore::default();
/// assert_eq!(pollster::block_on(store.obstacle("acme", "bot", &[]))?, None);
/// # Ok::<(), ig_store_traits::StoreError>(())
/// ```
#[derive(Default)]
pub struct InMemoryStore {
    pub(super) approvals: Mutex<Approvals>,
    pub(super) audit: Mutex<AuditChain>,
    pub(super) counters: Mutex<HashMap<[u8; 32], Counter>>,
    pub(super) pins: Mutex<BTreeMap<(String, String), Pin>>,
    /// By kind, then by id.
    pub(super) records: Mutex<HashMap<String, BTreeMap<String, StoredRecord>>>,
    pub(super) revocations: Mutex<Obstacles>,
    pub(super) step_ups: Mutex<HashMap<[u8; 32], Option<UnixSeconds>>>,
    pub(super) vault: Mutex<HashMap<ScopeId, VaultLog>>,
}

#[derive(Default)]
pub(super) struct Approvals {
    /// Each approval with its sequence number.
    pub(super) by_id: HashMap<String, (u64, StoredApproval)>,
    pub(super) added: u64,
}

#[derive(Default)]
pub(super) struct AuditChain {
    pub(super) records: VecDeque<AuditRecord>,
    pub(super) head: AuditHead,
}

pub(super) struct Counter {
    pub(super) count: Count,
    pub(super) expires_at: Option<UnixSeconds>,
}

pub(super) struct Pin {
    pub(super) pinned: String,
    pub(super) seen: String,
}

#[derive(Default)]
pub(super) struct Obstacles {
    pub(super) oldest_first: Vec<Revocation>,
    /// The tenants in which each id is revoked. `None` stands for all.
    pub(super) tenants_by_id: HashMap<String, Vec<Option<String>>>,
    pub(super) switches: Vec<KillSwitch>,
}

impl fmt::Debug for InMemoryStore {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("InMemoryStore").finish_non_exhaustive()
    }
}

pub(super) fn page_of<'a, T: Clone + 'a>(items: impl Iterator<Item = &'a T>, page: Page) -> Vec<T> {
    items.skip(page.offset as usize).take(page.limit as usize).cloned().collect()
}

pub(super) fn has_expired(expires_at: Option<UnixSeconds>, now: UnixMillis) -> bool {
    expires_at.is_some_and(|second| second <= now.to_seconds())
}
