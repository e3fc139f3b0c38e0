//! Whether the scopes in a credential are still in force.

mod live_scope;
mod memo;
mod verdict;

use std::sync::Arc;

use foldhash::HashMap;
use ig_gate_traits::EntitlementQuery;

use crate::EntitledPrincipal;
pub use live_scope::LiveScope;
pub use memo::EntitlementMemo;
pub use verdict::EntitlementVerdict;

/// Defines which scopes are checked live. Clones share their caches, so keep one for purging.
///
/// ```
/// use ig_gate::{AgentServiceBuilder, EntitlementResolver, Entitlements, LiveScope};
///
/// # fn run(billing: impl EntitlementResolver + 'static) {
/// let entitlements = Entitlements::default().live("premium", LiveScope::new(billing));
/// let builder = AgentServiceBuilder::new().entitlements(entitlements.clone());
/// // Later, when a subscription ends:
/// entitlements.purge("ann");
/// # }
/// ```
#[derive(Clone, Debug, Default)]
pub struct Entitlements {
    live: HashMap<String, Arc<LiveScope>>,
}

impl Entitlements {
    /// Checks `scope` with a resolver, after the credential has shown that it carries it.
    #[must_use]
    pub fn live(mut self, scope: impl Into<String>, check: LiveScope) -> Self {
        self.live.insert(scope.into(), Arc::new(check));
        self
    }

    /// Decides `scope` by the credential alone, which is the default for unregistered scopes.
    #[must_use]
    pub fn token_only(mut self, scope: &str) -> Self {
        self.live.remove(scope);
        self
    }

    /// Whether `principal` holds `scope` now. Ask only once its credential has passed for `scope`.
    ///
    /// With a `memo`, the resolver runs at most once per memo, however many checks are made.
    pub async fn check(
        &self,
        scope: &str,
        principal: EntitledPrincipal<'_>,
        memo: Option<&EntitlementMemo>,
        url: Option<&str>,
    ) -> EntitlementVerdict {
        let Some(live) = self.live.get(scope) else { return EntitlementVerdict::Granted };
        let query =
            EntitlementQuery { scope, subject: principal.subject, claims: principal.claims, url };
        match memo {
            Some(memo) => *memo.slot(live, query.subject).get_or_init(|| live.check(query)).await,
            None => live.check(query).await,
        }
    }

    /// Clears the cached results for `subject`. Checks in progress will not cache theirs.
    pub fn purge(&self, subject: &str) {
        for live in self.live.values() {
            live.purge(subject);
        }
    }
}
