//! Secrets that some caller wrote to a server without a label.
//!
//! Other callers can read what was written, and their scopes know nothing of it. So the engine keeps
//! these fingerprints for all its scopes, in memory.

use std::sync::{PoisonError, RwLock, RwLockReadGuard};

use foldhash::HashMap;
use ig_privacy_traits::EntityType;

use super::fingerprints::{Fingerprint, Fingerprints};

/// The most fingerprints per server. Each one slows the scanning of that server's results for every
/// caller.
const MOST_FOR_A_SERVER: usize = 4096;
const SHORTEST: usize = 6;
const SHORTEST_WITHOUT_DIGIT: usize = 12;

type ByServer = HashMap<String, Fingerprints<EntityType>>;

#[derive(Default)]
pub(crate) struct WrittenSecrets(RwLock<ByServer>);

impl WrittenSecrets {
    /// Whether `secret` is unlike an ordinary word. Without this check, one caller could have any
    /// word hidden from all callers.
    pub(crate) fn is_worth_sharing(secret: &str) -> bool {
        let has_digit = secret.contains(|it: char| it.is_ascii_digit());
        secret.len() >= if has_digit { SHORTEST } else { SHORTEST_WITHOUT_DIGIT }
    }

    pub(crate) fn add(&self, server: &str, fingerprint: Fingerprint, entity: EntityType) {
        let mut by_server = self.0.write().unwrap_or_else(PoisonError::into_inner);
        let fingerprints = by_server.entry(server.into()).or_default();
        if fingerprints.len() < MOST_FOR_A_SERVER {
            fingerprints.insert(fingerprint, entity);
        }
    }

    pub(crate) fn read(&self) -> RwLockReadGuard<'_, ByServer> {
        self.0.read().unwrap_or_else(PoisonError::into_inner)
    }
}
