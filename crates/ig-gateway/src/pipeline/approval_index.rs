//! Finds the approval for a call that is repeated without an approval id.

use std::time::Duration;

use ig_core::crypto::hmac_sha256;
use ig_core::{KeyRing, base64url};
use ig_store::{RecordKeeper, Records, Versioned};
use ig_store_traits::{ApprovalStore, StoreError};
use serde_json::json;

use super::call::Call;
use crate::approvals::ApprovalRecord;
use crate::time;

/// An approval is stored just after its id enters the index. An identical concurrent call waits for
/// it at most this many times.
const MAX_WAITS: u32 = 100;
const WAIT: Duration = Duration::from_millis(20);

/// The id of each call's latest approval, under the call's [key](key_of).
pub(crate) struct ApprovalIndex(Records<String>);

/// What the index has for one call.
pub(super) struct Entry {
    seen: Option<Versioned<String>>,
    pub(super) approval: Option<ApprovalRecord>,
}

/// A hash of the caller, the tool and the arguments, however their JSON is spaced or ordered.
///
/// It lasts through a renewal of the token. It leaves out `_meta`, where many clients number their
/// calls. It is keyed, or the arguments could be guessed from it.
pub(super) fn key_of(call: &Call<'_>, keys: &KeyRing) -> String {
    let Call { caller, request, evidence, .. } = call;
    // Only its session, or else its address, tells one anonymous caller from another.
    let who = evidence.user(caller.session_owner()).unwrap_or_else(|| caller.id(evidence));
    let mut text = json!([who, request.kind.method().name(), request.name]).to_string();
    request.arguments.as_object().fields().write_sorted(&mut text);
    let key = keys.current().derive(b"ig-gateway approvals", b"index");
    base64url::encode(hmac_sha256(key.expose(), text.as_bytes()).expose())
}

impl ApprovalIndex {
    pub(crate) fn new(keeper: &RecordKeeper) -> Self {
        Self(keeper.records("approval-of-call"))
    }

    pub(super) async fn find(
        &self,
        key: &str,
        store: &dyn ApprovalStore,
    ) -> Result<Entry, StoreError> {
        let mut waits = 0;
        loop {
            let seen = self.0.get(key, time::now()).await?;
            let Some(id) = seen.as_ref().map(|seen| &seen.value) else {
                return Ok(Entry { seen, approval: None });
            };
            let approval = ApprovalRecord::find(store, id).await?;
            if approval.is_some() || waits == MAX_WAITS {
                return Ok(Entry { seen, approval });
            }
            waits += 1;
            tokio::time::sleep(WAIT).await;
        }
    }

    /// Makes `new` its call's approval, unless another has been made since `entry` was read.
    pub(super) async fn claim(
        &self,
        entry: &Entry,
        new: &ApprovalRecord,
    ) -> Result<bool, StoreError> {
        let key = &new.details.call_key;
        let id = &new.details.approval.pending_id;
        // A decision restarts the lifetime, so the entry must last for up to two lifetimes.
        let lifetime = Duration::from_millis(new.details.lifetime);
        let expires = Some(new.expires_at.saturating_add(lifetime));
        match &entry.seen {
            Some(seen) => self.0.replace(key, seen, id, expires, time::now()).await,
            None => self.0.insert(key, id, expires, time::now()).await,
        }
    }

    /// Takes back the claim of an approval that was not stored.
    pub(super) async fn release(&self, key: &str) -> Result<(), StoreError> {
        self.0.remove(key).await
    }
}
