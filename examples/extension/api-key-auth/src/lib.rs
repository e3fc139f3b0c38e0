//! Takes API keys in place of JWTs.

use std::collections::HashMap;

use ig_gate_traits::{AuthPlugin, VerifiedClaims, async_trait};

/// The keys that were handed out. A real service would keep only their hashes.
#[derive(Default)]
pub struct ApiKeys(HashMap<String, VerifiedClaims>);

impl ApiKeys {
    /// Lets `key` act as `subject`, with `scopes` separated by spaces.
    pub fn with(mut self, key: &str, subject: &str, scopes: &str) -> Self {
        self.0.insert(key.into(), VerifiedClaims::from_iter([("sub", subject), ("scope", scopes)]));
        self
    }
}

#[async_trait]
impl AuthPlugin for ApiKeys {
    async fn verify(&self, credential: &str) -> Option<VerifiedClaims> {
        self.0.get(credential).cloned()
    }
}
