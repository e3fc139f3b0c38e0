//! Reads a family's values from the vault.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use ig_client::Revealed;
use ig_core::KeyRing;
use ig_privacy::{EntityType, Error, Privacy};
use ig_store_traits::StoreError;

use crate::stores::Stores;

/// Restores `text` with the values of `scope`.
///
/// It reads the store anew, so it gives the same answer with or without a running gateway.
pub(crate) async fn reveal(
    text: &str,
    scope: &str,
    keys: &KeyRing,
    stores: &Stores,
) -> Result<Revealed, StoreError> {
    let session = open_vault(keys, stores)?.session(scope);
    let shown = session.reveal(text).await.map_err(store_error)?;

    let by_name = |counts: BTreeMap<EntityType, u64>| {
        counts.into_iter().map(|(entity, count)| (entity.to_string(), count)).collect()
    };
    let mut revealed = Revealed::default();
    revealed.text = shown.text;
    revealed.restored = by_name(shown.restored);
    revealed.withheld = by_name(shown.withheld);
    Ok(revealed)
}

pub(super) fn open_vault(keys: &KeyRing, stores: &Stores) -> Result<Privacy, StoreError> {
    let vault = Privacy::builder().key(keys.clone()).store(Arc::clone(&stores.vault));
    // Only the agent's calls extend the retention of its values, so a reveal must not.
    vault.retention(Duration::ZERO).build().map_err(StoreError::new)
}

pub(super) fn store_error(error: Error) -> StoreError {
    match error {
        Error::Store(cause) => cause,
        error => StoreError::new(error),
    }
}

/// What the audit says of a reveal, such as `restored EMAIL=1 PERSON=2; withheld nothing`.
pub(crate) fn summary(revealed: &Revealed) -> String {
    let list = |counts: &BTreeMap<String, u64>| {
        let each: Vec<_> = counts.iter().map(|(name, count)| format!("{name}={count}")).collect();
        if each.is_empty() { "nothing".into() } else { each.join(" ") }
    };
    format!("restored {}; withheld {}", list(&revealed.restored), list(&revealed.withheld))
}
