//! Token renewal, and the id that a token shares with its renewals.

use alloc::vec::Vec;
use core::time::Duration;

use ig_core::crypto::OUTPUT_LEN;
use ig_core::{MasterKey, UnixSeconds, seconds_rounded_up};

use crate::lineage::PrefixIds;
use crate::wire::Transcript;
use crate::{BuildError, Caveat, CaveatKind, Header, Token, VerifiedToken};

/// The longest default lifetime, in seconds, for the renewal of a token whose expiry a holder set.
///
/// A token does not record when it was attenuated, so the lifetime that the holder chose is
/// unknown.
const LONGEST_GUESSED_LIFETIME: i64 = 3600;

impl VerifiedToken {
    /// Issues the token again with the same limits and `jti`, valid for `lifetime` from the Unix
    /// second `now`. With `None`, it gets this token's lifetime.
    ///
    /// The token may have expired. Its `step_up` caveats are dropped, and its budgets are reset.
    /// Check first that it is not revoked. Pass the key that minted it, because its memory signing
    /// key is derived from that key.
    ///
    /// # Errors
    ///
    /// Fails if `lifetime` is zero or too large, or is `None` for a token that never expires.
    pub fn renew(
        &self,
        key: &MasterKey,
        lifetime: Option<Duration>,
        now: impl Into<UnixSeconds>,
    ) -> Result<Token, BuildError> {
        let now = now.into().get();
        let old = self.token();
        let too_large = BuildError::TooLarge(CaveatKind::Expiry);
        let seconds = match lifetime {
            Some(lifetime) => seconds_rounded_up(lifetime).try_into().unwrap_or(i64::MAX),
            None => old.lifetime().ok_or(BuildError::NoLifetime)?,
        };
        if seconds <= 0 {
            return Err(BuildError::NoLifetime);
        }
        let exp = now.checked_add(seconds).ok_or(too_large)?;

        let mut caveats = with_expiry(&old.caveats, exp);
        if !caveats.iter().any(is_expiry) {
            caveats.push(Caveat { exp, ..Caveat::new(CaveatKind::Expiry) });
        }
        let mut header = Header { issued_at: now, ..old.header.clone() };
        if header.not_before == 0 {
            // An `nbf` in the past restricts nothing. It is set only to mark the token as a
            // renewal.
            header.not_before = old.header.issued_at.min(now);
        }
        header.validate()?;
        Ok(Token::sign(key, header, caveats))
    }
}

impl Token {
    /// An id that this token shares with its [renewals](VerifiedToken::renew): its
    /// [`fingerprint`](Self::fingerprint), without its times and its `step_up` caveats.
    pub fn renewal_id(&self) -> [u8; OUTPUT_LEN] {
        let caveats = with_expiry(&self.caveats, 0);
        PrefixIds::new(&self.timeless_transcript(&caveats)).of_first(caveats.len())
    }

    /// Returns the [`renewal_id`](Self::renewal_id) of each token that this token, or an ancestor
    /// of it, may be a renewal of. Revoking any of them should revoke this token too.
    ///
    /// The list is empty unless the header has an `nbf`, which every renewal has.
    pub fn renewed_from(&self) -> Vec<[u8; OUTPUT_LEN]> {
        if self.header.not_before == 0 {
            return Vec::new();
        }
        // A renewal makes all expiries equal, so a different one was added later by a holder.
        let renewed_until = self.caveats.iter().find(|it| is_expiry(it)).map(|it| it.exp);
        let is_renewed = |it: &&Caveat| !is_expiry(it) || Some(it.exp) == renewed_until;
        let caveats = with_expiry(self.caveats.iter().take_while(is_renewed), 0);

        let transcript = self.timeless_transcript(&caveats);
        let mut ids = PrefixIds::new(&transcript);
        (1..=caveats.len()).map(|count| ids.of_first(count)).collect()
    }

    fn timeless_transcript(&self, caveats: &[Caveat]) -> Transcript {
        let header = Header { issued_at: 0, not_before: 0, ..self.header.clone() };
        Transcript::new(&header, caveats)
    }

    /// How many seconds it was meant to last, if it expires.
    fn lifetime(&self) -> Option<i64> {
        let expiry = self.expires_at()?;
        let since_issue = expiry.saturating_sub(self.header.issued_at);
        // An issuer puts its expiry straight after the agent lock, and a renewal sets them all.
        let is_set_by_issuer = self.caveats.get(1).is_some_and(|it| it.exp == expiry);
        let is_set_by_renewal = self.header.not_before != 0
            && self.caveats.iter().all(|it| !is_expiry(it) || it.exp == expiry);
        if is_set_by_issuer || is_set_by_renewal {
            Some(since_issue)
        } else {
            Some(since_issue.min(LONGEST_GUESSED_LIFETIME))
        }
    }
}

/// `caveats` with every expiry set to `exp`, and with no step-up.
fn with_expiry<'a>(caveats: impl IntoIterator<Item = &'a Caveat>, exp: i64) -> Vec<Caveat> {
    let kept = caveats.into_iter().filter(|caveat| caveat.kind != CaveatKind::StepUp);
    let mut kept: Vec<_> = kept.cloned().collect();
    for caveat in kept.iter_mut().filter(|caveat| is_expiry(caveat)) {
        caveat.exp = exp;
    }
    kept
}

fn is_expiry(caveat: &Caveat) -> bool {
    caveat.kind == CaveatKind::Expiry
}
