//! Minting and renewing, as the admin routes and the command line both do them.

use std::time::Duration;

use ig_capability::{BuildError, Mint, Token, TokenError};
use ig_client::MintRequest;
use ig_core::{KeyRing, MasterKey, system};
use ig_store_traits::StoreError;

use crate::Stores;

/// Why a token was not issued.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum IssueError {
    /// The request does not describe a token.
    #[error(transparent)]
    Build(#[from] BuildError),
    /// The gateway would refuse the token.
    #[error(transparent)]
    Unusable(#[from] TokenError),
    /// The token belongs to a sign-in. Issuing it would impersonate a person or outlast their
    /// sign-in.
    #[error("a token whose issuer starts with \"signin:\" comes only from signing in")]
    SignIn,
    /// The token to renew is revoked or halted, for this reason.
    #[error("{0}")]
    Stopped(String),
    /// The store cannot say whether the token to renew is revoked.
    #[error(transparent)]
    Store(#[from] StoreError),
}

pub(crate) fn mint(
    request: &MintRequest,
    key: &MasterKey,
    limits: ig_capability::Limits,
) -> Result<Token, IssueError> {
    let name = |field: &Option<String>| field.as_deref().unwrap_or_default().trim().to_owned();
    let token = Mint::new(request.subject.trim())
        .issuer(&name(&request.issuer))
        .tenant(&name(&request.tenant))
        .zone(&name(&request.zone))
        .restrict(request.restrictions(system::unix_seconds()))
        .issue(key)?;
    refuse_sign_in(&token)?;
    token.fits(limits)?;
    Ok(token)
}

/// Gives `token` a new expiry, as [`VerifiedToken::renew`] does. Also returns the key that signed
/// both tokens. `stores` is `None` only where no gateway has kept any state.
///
/// # Errors
///
/// Fails if the token is forged, revoked, stopped by a kill switch or issued by a sign-in. Also
/// fails if neither the token nor `lifetime` gives a lifetime.
///
/// [`VerifiedToken::renew`]: ig_capability::VerifiedToken::renew
pub async fn renew<'a>(
    token: Token,
    lifetime: Option<Duration>,
    keys: &'a KeyRing,
    stores: Option<&Stores>,
) -> Result<(Token, &'a MasterKey), IssueError> {
    refuse_sign_in(&token)?;
    let old = token.verify(keys)?;
    let key = keys.iter().nth(old.key_index()).unwrap_or(keys.current());
    let renewed = old.renew(key, lifetime, system::unix_seconds())?;
    if let Some(stores) = stores {
        // The new token is stopped too if another renewal of the old one was revoked.
        for token in [old.token(), &renewed] {
            if let Some(reason) = stores.stops(token).await? {
                return Err(IssueError::Stopped(reason));
            }
        }
    }
    Ok((renewed, key))
}

fn refuse_sign_in(token: &Token) -> Result<(), IssueError> {
    match token.header().signed_in_with() {
        Some(_) => Err(IssueError::SignIn),
        None => Ok(()),
    }
}
