//! The definitions that have passed a `per_user` server's pins.
//!
//! Such a server may describe one tool differently to each person, and a pin holds one definition.
//! So every definition that has ever matched its pin is remembered here, and stays accepted when
//! the pin changes.

use std::collections::BTreeSet;

use ig_core::{base64url, crypto::sha256};
use ig_store::{RecordKeeper, Records};
use ig_store_traits::StoreError;
use serde_json::json;

use crate::time::now;

/// For each server, the hashes of its tools' names with their definitions.
#[derive(Clone)]
pub(crate) struct Variants(Records<BTreeSet<String>>);

impl Variants {
    pub(super) fn new(keeper: &RecordKeeper) -> Self {
        Self(keeper.records("tool-variants"))
    }

    /// Takes out of `definitions` those that have passed before.
    pub(super) async fn drop_known(
        &self,
        server: &str,
        definitions: &mut Vec<(String, String)>,
    ) -> Result<(), StoreError> {
        if let Some(known) = self.0.get(&id(server), now()).await? {
            definitions.retain(|definition| !known.value.contains(&hash(definition)));
        }
        Ok(())
    }

    pub(super) async fn add(
        &self,
        server: &str,
        definitions: &[(String, String)],
    ) -> Result<(), StoreError> {
        let id = id(server);
        let mut is_stored = definitions.is_empty();
        while !is_stored {
            let mut all: BTreeSet<_> = definitions.iter().map(hash).collect();
            is_stored = match self.0.get(&id, now()).await? {
                Some(seen) => {
                    all.extend(seen.value.iter().cloned());
                    self.0.replace(&id, &seen, &all, None, now()).await?
                }
                None => self.0.insert(&id, &all, None, now()).await?,
            };
        }
        Ok(())
    }
}

fn id(server: &str) -> String {
    format!("server/{server}")
}

fn hash(definition: &(String, String)) -> String {
    base64url::encode(sha256(json!(definition).to_string().as_bytes()))
}
