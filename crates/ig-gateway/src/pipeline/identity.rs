//! Who is calling: the holder of a genuine token that was not revoked.

use ig_capability::{Token, VerifiedToken};
use ig_core::MasterKey;
use ig_core::header::{NotBearer, bearer_token};

use super::{Evidence, Pipeline, capability::refuse};
use crate::verdict::Denial;

pub(super) struct Caller<'a> {
    token: VerifiedToken,
    key: &'a MasterKey,
}

impl Caller<'_> {
    pub(super) fn token(&self) -> &VerifiedToken {
        &self.token
    }

    /// The key that minted the token, which after a rotation is not the current one.
    pub(super) fn minting_key(&self) -> &MasterKey {
        self.key
    }
}

pub(super) async fn establish<'a>(
    pipeline: &'a Pipeline,
    evidence: &Evidence<'_>,
) -> Result<Caller<'a>, Denial> {
    let authorization = str::from_utf8(evidence.authorization.unwrap_or_default());
    let text = authorization.map_err(|_| NotBearer).and_then(bearer_token).map_err(refuse)?;
    if text.is_empty() {
        return Err(refuse("capability token required"));
    }
    let token = Token::decode_within(text, pipeline.limits.token())
        .and_then(|token| token.verify(&pipeline.keys))
        .map_err(refuse)?;

    if pipeline.stores.revocations.any_revoked(&token.header().revocation_ids()).await? {
        return Err(refuse("token revoked"));
    }
    let key = pipeline.keys.iter().nth(token.key_index()).unwrap_or(pipeline.keys.current());
    Ok(Caller { token, key })
}
