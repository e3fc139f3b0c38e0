//! The guard's cache of verified tokens, with the ids that the gateway derives from each.

use std::sync::OnceLock;
use std::sync::atomic::AtomicBool;

use ig_capability::{Header, Limits, Token, VerifiedToken};
use ig_core::{KeyRing, crypto::sha256};
use ig_guard::steps;
use ig_mcp::client::Owner;
use serde_json::json;

use crate::shares::CallerId;

pub(crate) type TokenCache = steps::TokenCache<TokenNames>;
pub(crate) type CachedToken = steps::CachedToken<TokenNames>;

pub(crate) struct TokenNames {
    pub(crate) owner: Owner,
    /// The placeholder scope of the token's family.
    pub(crate) scope: String,
    pub(crate) family: CallerId,
    /// Whether the token has been recorded for the list of tokens.
    pub(crate) is_noted: AtomicBool,
    /// Computed when a session first needs it.
    renewal_id: OnceLock<Owner>,
}

pub(crate) fn token_cache(keys: &KeyRing, limits: Limits) -> TokenCache {
    TokenCache::deriving(keys.clone(), limits, names_of)
}

/// The placeholder scope of a token's family.
pub(crate) fn scope_of(header: &Header) -> String {
    family_scope(&header.tenant, &header.root_id)
}

pub(crate) fn family_scope(tenant: &str, root_id: &str) -> String {
    json!(["token", tenant, root_id]).to_string()
}

fn names_of(token: &VerifiedToken) -> TokenNames {
    let scope = scope_of(token.header());
    TokenNames {
        owner: owner_of(token.token(), &scope),
        family: sha256(scope.as_bytes()),
        scope,
        is_noted: AtomicBool::new(false),
        renewal_id: OnceLock::new(),
    }
}

/// The owner of a token's approvals and of its sessions with the tool servers.
///
/// Clients refresh a sign-in's token automatically, so its owner must depend on neither the token's
/// expiry nor its profile.
fn owner_of(token: &Token, scope: &str) -> Owner {
    match token.header().signed_in_with() {
        Some(_) if token.is_access_token() => sha256(scope.as_bytes()),
        Some(_) => token.renewal_id(),
        None => token.fingerprint(),
    }
}

pub(super) fn renewal_id(cached: &CachedToken) -> Owner {
    let token = cached.token().token();
    let names = cached.derived();
    *names
        .renewal_id
        .get_or_init(|| if token.is_access_token() { names.owner } else { token.renewal_id() })
}
