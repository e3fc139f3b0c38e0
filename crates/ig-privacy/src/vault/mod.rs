//! Where values are kept: encrypted in the store, and decrypted in each scope's ledger.

mod allocation;
mod block;
mod entry;
mod fingerprints;
mod in_memory;
mod index;
mod issuing;
mod keys;
mod known_values;
mod ledger;
mod loaded_scopes;
mod loading;
mod name_parts;
mod record;
mod request;
mod scope;
mod written_secrets;

use std::sync::Arc;
use std::sync::atomic::AtomicI64;
use std::sync::atomic::Ordering::Relaxed;
use std::task::Poll;
use std::{future, mem};

use ig_core::KeyRing;
use ig_store_traits::{StoreError, VaultStore};

use crate::PlaceholderStyle;

pub(crate) use entry::{Classification, Entry, Form, Spelling};
pub(crate) use fingerprints::{Fingerprint, Fingerprints};
pub use in_memory::InMemoryVault;
pub(crate) use known_values::KnownValue;
pub(crate) use ledger::Ledger;
pub(crate) use loaded_scopes::LoadedScopes;
pub(crate) use name_parts::NameParts;
pub(crate) use request::{Note, NoteKind, Request, RequestedValue};
pub(crate) use scope::{Scope, WaitMode, id_of};
pub(crate) use written_secrets::WrittenSecrets;

/// How often expired scopes are looked for, in milliseconds.
const SWEEP_INTERVAL: i64 = 60_000;

pub(crate) type Clock = Box<dyn Fn() -> i64 + Send + Sync>;

/// What all the scopes of an engine share. Times are in milliseconds.
pub(crate) struct Vault {
    pub(crate) keys: KeyRing,
    pub(crate) store: Arc<dyn VaultStore>,
    pub(crate) style: PlaceholderStyle,
    pub(crate) retention: i64,
    pub(crate) unload_after: i64,
    pub(crate) max_idle_scopes: usize,
    pub(crate) clock: Clock,
    pub(crate) next_sweep: AtomicI64,
    pub(crate) written_secrets: WrittenSecrets,
}

impl Vault {
    /// How long a scope may outlive its retention, so that not every use needs a write.
    fn slack(&self) -> i64 {
        (self.retention / 16).min(SWEEP_INTERVAL)
    }

    /// Clears the store's expired scopes, unless that was done lately.
    async fn sweep_if_due(&self, now: i64) -> Result<(), StoreError> {
        if self.next_sweep.load(Relaxed) <= now {
            self.next_sweep.store(now.saturating_add(SWEEP_INTERVAL), Relaxed);
            self.store.sweep(now).await?;
        }
        Ok(())
    }
}

/// Lets the other tasks that are ready run first. It needs no runtime, so a caller may block on it.
async fn yield_now() {
    let mut has_yielded = false;
    future::poll_fn(|context| {
        if mem::replace(&mut has_yielded, true) {
            return Poll::Ready(());
        }
        context.waker().wake_by_ref();
        Poll::Pending
    })
    .await;
}
