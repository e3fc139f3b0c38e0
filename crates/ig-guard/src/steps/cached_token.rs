//! A genuine token, and the checks that it goes through on every request.

use std::sync::{Arc, OnceLock};

use ig_capability::{Context, Quota, Refusal, VerifiedToken};
use ig_store_traits::{RevocationStore, UnixMillis};

use super::bill::{self, Bill};
use super::revocation;
use crate::error::Error;

/// A token whose signature is genuine. Its caveats and its revocation are still to be checked.
#[derive(Debug)]
pub struct CachedToken<T = ()> {
    token: VerifiedToken,
    revocation_ids: Vec<String>,
    /// Computed on the first request that the caveats allow, because each quota costs a hash.
    quotas: OnceLock<Arc<[Quota]>>,
    derived: T,
}

/// What a request asks to use.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Operation<'a> {
    /// The tool of this name.
    Tool(&'a str),
    /// Something that is [guarded like a tool](Context::feature), such as `resources/read`.
    Feature(&'a str),
}

impl<'a> Operation<'a> {
    /// The name that caveats know it by.
    pub fn name(self) -> &'a str {
        match self {
            Self::Tool(name) | Self::Feature(name) => name,
        }
    }

    fn context(self, now: UnixMillis) -> Context<'a> {
        let now = now.to_seconds().0;
        match self {
            Self::Tool(name) => Context::tool_call(name, now),
            Self::Feature(name) => Context::feature(name, now),
        }
    }
}

impl<T> CachedToken<T> {
    pub(super) fn new(token: VerifiedToken, derived: T) -> Self {
        let revocation_ids = revocation::revocation_ids(token.token());
        Self { token, revocation_ids, quotas: OnceLock::new(), derived }
    }

    /// The token.
    pub fn token(&self) -> &VerifiedToken {
        &self.token
    }

    /// What the host [derived](super::TokenCache::deriving) from it.
    pub fn derived(&self) -> &T {
        &self.derived
    }

    /// Checks that no revocation or kill switch applies to the token.
    ///
    /// # Errors
    ///
    /// It is revoked or halted, or the store gave no answer.
    pub async fn check_standing(&self, store: &dyn RevocationStore) -> Result<(), Error> {
        let header = self.token.header();
        revocation::check_standing(store, &header.tenant, &header.subject, &self.revocation_ids)
            .await
    }

    /// Runs the caveats that apply to every request, even one that uses no tool.
    ///
    /// # Errors
    ///
    /// The token is [unusable](Error::Unusable).
    pub fn check_usable(&self, now: UnixMillis) -> Result<(), Error> {
        match self.token.check(&Context::without_tool(now.to_seconds().0)) {
            Ok(_) => Ok(()),
            Err(refusal) => Err(Error::Unusable(refusal)),
        }
    }

    /// Checks every caveat except those on arguments, and returns the charges for the operation.
    ///
    /// # Errors
    ///
    /// A caveat refuses, or one limits the cost and there is no price.
    pub fn permit(
        &self,
        operation: Operation<'_>,
        price_cents: Option<u64>,
        now: UnixMillis,
    ) -> Result<Bill, Error> {
        match self.quotas_for(operation, now) {
            Ok(quotas) => Bill::new(quotas, operation.name(), price_cents),
            Err(refusal) if self.check_usable(now).is_ok() => Err(Error::Refused(refusal)),
            Err(refusal) => Err(Error::Unusable(refusal)),
        }
    }

    /// Whether the operation could pass with the right arguments and unspent budgets. This decides
    /// whether a list shows it.
    pub fn allows(
        &self,
        operation: Operation<'_>,
        price_cents: Option<u64>,
        now: UnixMillis,
    ) -> bool {
        let can_pay =
            |quota: &Quota| bill::amount(quota, price_cents).is_some_and(|it| it <= quota.limit);
        self.quotas_for(operation, now).is_ok_and(|quotas| quotas.iter().all(can_pay))
    }

    fn quotas_for(
        &self,
        operation: Operation<'_>,
        now: UnixMillis,
    ) -> Result<&Arc<[Quota]>, Refusal> {
        let quotas = self.token.check(&operation.context(now).before_arguments())?;
        Ok(self.quotas.get_or_init(|| quotas.iter().collect()))
    }
}
