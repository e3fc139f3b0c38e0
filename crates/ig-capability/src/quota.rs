use core::fmt;

use ig_core::crypto::OUTPUT_LEN;

use crate::lineage::PrefixIds;
use crate::{Caveat, CaveatKind, Token};

/// The limits in a token that only a counter can enforce, oldest first.
///
/// A call is charged to all of them or to none.
#[derive(Clone, Copy, Debug)]
#[must_use = "the call is allowed only once every quota has been charged"]
pub struct Quotas<'a> {
    token: &'a Token,
}

/// One limit, and the counter that it is kept in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Quota {
    /// The position of its caveat in the token.
    pub index: usize,
    /// What is counted.
    pub kind: QuotaKind,
    /// The most that may be spent. Zero allows nothing.
    pub limit: u64,
    /// The counter's name, which is the caveat's id in the token's [`lineage`](Token::lineage).
    ///
    /// Every token that starts with the same caveats shares this counter: all descendants, and
    /// siblings that differ only in later caveats. The name is not secret.
    pub counter: [u8; OUTPUT_LEN],
    /// The Unix second at which every token that uses the counter has expired, if there is one.
    pub expires_at: Option<i64>,
}

/// What a [`Quota`] counts. Matching is exhaustive, so that no kind can go unenforced by oversight.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[expect(clippy::exhaustive_enums, reason = "a new kind must not go unenforced")]
pub enum QuotaKind {
    /// `max_calls`: calls over the token's life.
    Calls,
    /// `rate_limit`: calls a minute.
    CallsPerMinute,
    /// `max_cost`: cents a minute.
    CentsPerMinute,
}

impl Token {
    /// Returns the token's quotas, for display. To charge a call, use those that its check returns.
    pub fn quotas(&self) -> impl Iterator<Item = Quota> {
        Quotas::new(self).iter()
    }
}

impl<'a> Quotas<'a> {
    pub(crate) fn new(token: &'a Token) -> Self {
        Self { token }
    }

    /// Whether there is nothing to charge.
    pub fn is_empty(&self) -> bool {
        self.token.caveats.iter().all(|caveat| counted_limit(caveat).is_none())
    }

    /// The quotas.
    pub fn iter(&self) -> impl Iterator<Item = Quota> + use<'a> {
        let mut ids = PrefixIds::new(&self.token.transcript);
        // Only expiries before the caveat bound its counter's life. The holder of an ancestor can
        // build a token without the later ones.
        let mut expires_at: Option<i64> = None;
        self.token.caveats.iter().enumerate().filter_map(move |(index, caveat)| {
            if caveat.kind == CaveatKind::Expiry {
                expires_at = Some(expires_at.map_or(caveat.exp, |exp| exp.min(caveat.exp)));
            }
            let (kind, limit) = counted_limit(caveat)?;
            let counter = ids.of_first(index + 1);
            Some(Quota { index, kind, limit: limit.try_into().unwrap_or(0), counter, expires_at })
        })
    }
}

fn counted_limit(caveat: &Caveat) -> Option<(QuotaKind, i64)> {
    match caveat.kind {
        CaveatKind::MaxCalls => Some((QuotaKind::Calls, caveat.max_calls)),
        CaveatKind::RateLimit => Some((QuotaKind::CallsPerMinute, caveat.rate_per_min)),
        CaveatKind::MaxCost => Some((QuotaKind::CentsPerMinute, caveat.max_cents)),
        _ => None,
    }
}

impl fmt::Display for Quota {
    /// Formats the caveat in the same way as a [`Refusal`](crate::Refusal).
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let kind = match self.kind {
            QuotaKind::Calls => CaveatKind::MaxCalls,
            QuotaKind::CallsPerMinute => CaveatKind::RateLimit,
            QuotaKind::CentsPerMinute => CaveatKind::MaxCost,
        };
        write!(f, "caveat {} ({kind})", self.index)
    }
}
