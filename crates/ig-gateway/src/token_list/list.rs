//! Adds tokens to the list, and finds them in it.

use std::time::Duration;

use ig_capability::{CaveatKind, Token};
use ig_core::{KeyRing, MasterKey};
use ig_store::Records;
use ig_store_traits::{StoreError, UnixMillis, UnixSeconds};

use super::entry::{Entry, entry_id, family_id, issue_prefix};
use crate::stores::Stores;
use crate::time;

/// How long a token stays in the list after it has expired. It can still be renewed meanwhile.
const KEPT_AFTER_EXPIRY: Duration = Duration::from_hours(90 * 24);

/// A holder can derive any number of tokens, so at most this many are listed for each token.
pub(super) const MAX_DERIVED: usize = 100;

#[derive(Clone)]
pub(crate) struct TokenList {
    pub(super) keys: KeyRing,
    pub(super) stores: Stores,
    /// The tokens that were minted here, and those in use that derive from none of them.
    pub(super) roots: Records<Entry>,
    /// The tokens in use that derive from one of the `roots`.
    children: Records<Entry>,
    /// The tenant of each `jti`.
    families: Records<String>,
}

impl TokenList {
    pub(crate) fn new(keys: &KeyRing, stores: &Stores) -> Self {
        let keeper = stores.record_keeper(keys);
        Self {
            keys: keys.clone(),
            stores: stores.clone(),
            roots: keeper.records("token"),
            children: keeper.records("token-child"),
            families: keeper.records("token-family"),
        }
    }

    /// Lists a token that has just been minted or renewed under one of the keys.
    pub(crate) async fn add(&self, token: &Token, minted_by: &str) -> Result<(), StoreError> {
        let key = self.key_of(token)?;
        self.add_root(token, &Entry::new(token, key, minted_by)).await
    }

    /// Lists a genuine token that was seen in use, unless it is listed already.
    pub(super) async fn add_seen(&self, token: &Token) -> Result<(), StoreError> {
        let prefix = issue_prefix(token.header());
        let id = entry_id(token);
        let relatives = with_prefix(&self.roots, &prefix).await?;
        if relatives.iter().any(|(listed, _)| *listed == id) {
            return Ok(());
        }
        let entry = Entry::new(token, self.key_of(token)?, "");
        let parent = relatives.iter().find(|(_, parent)| entry.derives_from(parent));
        match parent {
            Some((_, parent)) if entry.is_access_token_of(parent) => {}
            Some(_) if with_prefix(&self.children, &prefix).await?.len() < MAX_DERIVED => {
                self.children.insert(&id, &entry, kept_until(token), time::now()).await?;
            }
            None if relatives.len() < MAX_DERIVED => self.add_root(token, &entry).await?,
            _ => {}
        }
        Ok(())
    }

    /// The tenant of the listed tokens that have this `jti`, if there are any.
    pub(crate) async fn tenant_of(&self, jti: &str) -> Result<Option<String>, StoreError> {
        let family = self.families.get(&family_id(jti), time::now()).await?;
        Ok(family.map(|tenant| tenant.value))
    }

    /// The listed token with this id, if the key that signed it is still there.
    pub(crate) async fn token(&self, id: &str) -> Result<Option<Token>, StoreError> {
        for records in [&self.roots, &self.children] {
            if let Some(entry) = records.get(id, time::now()).await? {
                return Ok(entry.value.key(&self.keys).map(|key| entry.value.sign(key)));
            }
        }
        Ok(None)
    }

    pub(super) async fn children_of(&self, parent: &Entry) -> Result<Vec<Entry>, StoreError> {
        let relatives = with_prefix(&self.children, &issue_prefix(&parent.header)).await?;
        let entries = relatives.into_iter().map(|(_, entry)| entry);
        let mut children: Vec<_> = entries.filter(|entry| entry.derives_from(parent)).collect();
        children.sort_by_key(|child| child.listed_at);
        Ok(children)
    }

    async fn add_root(&self, token: &Token, entry: &Entry) -> Result<(), StoreError> {
        let header = token.header();
        let expires = kept_until(token);
        self.families.put(&family_id(&header.id), &header.tenant, expires).await?;
        self.roots.put(&entry_id(token), entry, expires).await
    }

    fn key_of(&self, token: &Token) -> Result<&MasterKey, StoreError> {
        let verified = token.clone().verify(&self.keys).map_err(StoreError::new)?;
        Ok(self.keys.iter().nth(verified.key_index()).unwrap_or(self.keys.current()))
    }
}

impl Entry {
    fn derives_from(&self, parent: &Self) -> bool {
        self.header == parent.header && self.caveats.starts_with(&parent.caveats)
    }

    /// Whether this is a sign-in's access token. Each refresh derives one that differs only in an
    /// earlier expiry, so they are not listed.
    fn is_access_token_of(&self, parent: &Self) -> bool {
        let mut added = self.caveats.iter().skip(parent.caveats.len());
        self.is_of_a_sign_in() && added.all(|caveat| caveat.kind == CaveatKind::Expiry)
    }

    pub(super) fn is_of_a_sign_in(&self) -> bool {
        self.header.signed_in_with().is_some()
    }
}

/// Up to [`MAX_DERIVED`] entries whose ids start with `prefix`.
async fn with_prefix(
    records: &Records<Entry>,
    prefix: &str,
) -> Result<Vec<(String, Entry)>, StoreError> {
    // Most prefixes have one entry or none, so a short look comes first.
    let mut entries = Vec::new();
    for limit in [2, MAX_DERIVED] {
        entries = records.list(Some(prefix), limit, time::now()).await?;
        entries.retain(|(id, _)| id.starts_with(prefix));
        if entries.len() < limit {
            break;
        }
    }
    Ok(entries)
}

fn kept_until(token: &Token) -> Option<UnixMillis> {
    let expiry = UnixSeconds(token.expires_at()?).to_millis();
    Some(expiry.saturating_add(KEPT_AFTER_EXPIRY))
}
