//! The ids under which a token can be revoked, and the revocation check.

use ig_capability::Token;
use ig_core::base64url;
use ig_store_traits::RevocationStore;

use crate::error::Error;

/// Every id under which `token`, an ancestor or a token that it renews may have been revoked.
pub fn revocation_ids(token: &Token) -> Vec<String> {
    let header = token.header();
    let family = header.revocation_ids().into_iter().map(String::from);
    let ancestors = token.lineage().chain(token.renewed_from());
    family.chain(ancestors.map(|id| child_id(&header.id, &id))).collect()
}

/// The id under which one child of the family `jti` is revoked. `hash` is the child's
/// [fingerprint](Token::fingerprint), or its [renewal id](Token::renewal_id).
pub fn child_id(jti: &str, hash: &[u8; 32]) -> String {
    // Stores hold these ids, so their form must not change.
    [jti, "/", &base64url::encode(hash)].concat()
}

/// Checks that no revocation or kill switch applies to `agent` of `tenant`, whose credential has
/// these `ids`.
///
/// # Errors
///
/// A kill switch halts the caller, one of the ids was revoked, or the store gave no answer.
pub async fn check_standing(
    store: &dyn RevocationStore,
    tenant: &str,
    agent: &str,
    ids: &[String],
) -> Result<(), Error> {
    match store.obstacle(tenant, agent, ids).await? {
        Some(obstacle) => Err(obstacle.into()),
        None => Ok(()),
    }
}
