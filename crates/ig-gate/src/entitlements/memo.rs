use std::sync::{Arc, Mutex, PoisonError};

use async_lock::OnceCell;

use super::{live_scope::LiveScope, verdict::EntitlementVerdict};

/// Caches the entitlement results of one request. Clones share them; make a new one per request.
#[derive(Clone, Debug, Default)]
pub struct EntitlementMemo(Arc<Mutex<Vec<Slot>>>);

#[derive(Debug)]
struct Slot {
    scope: Arc<LiveScope>,
    /// Part of the key, so that a memo shared by mistake cannot give one subject another's result.
    subject: String,
    verdict: Arc<OnceCell<EntitlementVerdict>>,
}

impl EntitlementMemo {
    pub(super) fn slot(
        &self,
        scope: &Arc<LiveScope>,
        subject: &str,
    ) -> Arc<OnceCell<EntitlementVerdict>> {
        let mut slots = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(slot) =
            slots.iter().find(|it| Arc::ptr_eq(&it.scope, scope) && it.subject == subject)
        {
            return Arc::clone(&slot.verdict);
        }
        let slot =
            Slot { scope: Arc::clone(scope), subject: subject.into(), verdict: Arc::default() };
        Arc::clone(&slots.push_mut(slot).verdict)
    }
}
